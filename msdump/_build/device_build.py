"""Turns preprocessed sources into the shared object that the simulated runtime loads."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msdump._build import reachable
from msdump._build.compilation import compile_text
from msdump._build.diagnostics import Refused
from msdump._build.entries import keyword_edits, require_code
from msdump._build.exports import Part, Side, sides_of
from msdump._build.launches import without_launches
from msdump._build.leaked_names import supply_leaked_names
from msdump._build.linking import LINK_FLAGS, hooks_library, link
from msdump._build.narrowing import conversion_edits
from msdump._build.tiling_keys import without_declarations
from msdump._build.tiling_types import TilingOrigin, supply_tiling
from msdump._build.toolchain import Compiler
from msdump._build.trampolines import auto_sync_definition, trampolines
from msdump._cache import cached
from msdump._errors import MsdumpError

# The compiler then reports raw accesses and signed overflows, to sim/instrumentation/hooks.cpp.
_INSTRUMENTATION = "-fsanitize=thread,signed-integer-overflow"
# By default g++ clears an instruction's description with a string operation, which takes longer than the instruction.
_TUNING = ("-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign",) * (os.uname().machine == "x86_64")
# With the whole program known, g++ drops unused code, and one source can be linked in once for each key.
_GCC_FLAGS = (*_TUNING, "-g", "-fwhole-program")
# gdb does not read location views, and they take time to assemble.
_NO_VIEWS = "-gno-variable-location-views"
# No check needs a call at each function's start and end.
_NO_FUNCTION_HOOKS = "--param=tsan-instrument-func-entry-exit=0"
_CLANG_FLAGS = (
    *("-gdwarf-4", "-ffunction-sections", "-fdata-sections", "-fno-addrsig", "-fno-sanitize-thread-func-entry-exit"),
    *("-mllvm", "-tsan-instrument-read-before-write"),
    # Each call must keep its frame and its own line.
    *("-fno-optimize-sibling-calls", "-mllvm", "-enable-tail-merge=false", "-mno-omit-leaf-frame-pointer"),
    *("-mllvm", "-simplifycfg-sink-common=false", "-mllvm", "-simplifycfg-hoist-common=false"),
)


class _Job:
    """One side, with the texts that can stand for it."""

    def __init__(self, side: Side, tiling: TilingOrigin, ending: str) -> None:
        self.side, unit, first = side, side.unit, side.exports[0][0]
        self._before, edits = supply_tiling(unit, first.entry, first.key, tiling)
        leaked, renamings = supply_leaked_names(unit)
        self._before, edits = leaked + self._before, edits + renamings
        self._after = trampolines(side) + ending
        mentioned = re.findall(r"\w+", " ".join([self._after, *(edit.text for edit in edits)]))
        self._selection = reachable.select(unit, [*mentioned, *(export.entry.name for export, _ in side.exports)])
        self._edits = [*edits, *keyword_edits(unit), *without_launches(unit), *without_declarations(unit)]
        self._marks = conversion_edits(unit, self._selection.dropped)
        self.flags = _flags_for(unit.compiler) + ["-fexceptions"] * bool({"try", "throw"} & self._selection.words)
        self.text = self._text(marked=True, lean=self._selection.needs_no_headers)

    def compile(self, more_flags: Sequence[str], output: Path) -> None:
        """Falls back to a plainer text if one fails.

        The marks and the cuts are placed without a parser, and neither a check nor speed is worth a failed build.
        """
        errors: list[Refused] = []
        unit = self.side.unit
        for text, is_whole in self._texts():
            try:
                return compile_text(unit, [*self.flags, *more_flags], text, output)
            except Refused as error:
                # The errors of host code must not crowd out the kernel's.
                if not (is_whole and error.count >= errors[-1].count):
                    errors.append(error)
                if error.is_final or (
                    error.undeclared and not self._selection.may_have_dropped(unit, error.undeclared)
                ):
                    break
        # Of equals, the last has the fewest changes of ours.
        raise min(reversed(errors), key=lambda error: error.count)

    def _texts(self) -> Iterator[tuple[str, bool]]:
        """Yields each text, and whether it keeps the declarations that seem unused."""
        yield self.text, False
        if self._selection.needs_no_headers:
            yield self._text(marked=True), False
        if self._marks:
            yield self._text(marked=False), False
        # The error may come from a declaration that was taken for unused.
        if self._selection.dropped and not self.side.unit.lacks_frameworks:
            yield self.side.unit.rewritten(self._edits, self._before, self._after), True

    def _text(self, *, marked: bool, lean: bool = False) -> str:
        edits = [*self._selection.edits, *self._edits, *(self._marks if marked else ())]
        return self.side.unit.rewritten(edits, self._before, self._after, without_host_headers=lean)


def build_image(
    parts: Sequence[Part], tiling: TilingOrigin, sync_turned_off_by: str | None = None, *, for_debugger: bool = False
) -> bytes:
    for part in parts:
        for export in part.exports:
            require_code(part.unit, export.entry)
    # Every side says so, since any of them may be left out.
    ending = auto_sync_definition(sync_turned_off_by) if sync_turned_off_by else ""
    jobs = [_Job(side, tiling, ending) for part in parts for side in sides_of(part)]
    compiler = parts[0].unit.compiler
    if for_debugger:
        # Even -Og drops a variable after its last use. Unused code must still be dropped, and some links only then.
        with suppress(MsdumpError):
            return _build(jobs, ["-O0"] + ["-ftoplevel-reorder"] * (not compiler.is_clang))
    return _build(jobs, [])


def _flags_for(compiler: Compiler) -> list[str]:
    newer = [flag for flag, since in ((_NO_VIEWS, 8), (_NO_FUNCTION_HOOKS, 11)) if compiler.major_version >= since]
    own = _CLANG_FLAGS if compiler.is_clang else (*_GCC_FLAGS, *newer)
    return [*compiler.device_flags, _INSTRUMENTATION, *own]


def _compile_all(jobs: Sequence[_Job], more_flags: Sequence[str], objects: Sequence[Path]) -> None:
    if len(jobs) == 1:
        return jobs[0].compile(more_flags, objects[0])
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda job, path: job.compile(more_flags, path), jobs, objects))
    return None


def _build(jobs: Sequence[_Job], more_flags: Sequence[str]) -> bytes:
    """A failure is cached too, so that a source that needs clang is not given to g++ each time."""

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
            objects = [Path(scratch, f"{number}.o") for number in range(len(jobs))]
            try:
                _compile_all(jobs, more_flags, objects)
            except Refused as error:
                return json.dumps([str(error), error.count, error.is_final]).encode()
            return link([job.side for job in jobs], objects, Path(scratch))

    ingredients = [hashlib.sha256(hooks_library().read_bytes()).hexdigest(), *LINK_FLAGS, *more_flags]
    for job in jobs:
        # The whole text counts, since a later attempt may compile what the first left out.
        ingredients += [job.side.unit.compiler.identity, *job.flags, job.side.unit.text, job.text]
    built = cached(ingredients, build)
    if built.startswith(b"["):
        raise Refused(*json.loads(built))
    return built

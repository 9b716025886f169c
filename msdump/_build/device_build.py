"""Turns preprocessed sources into the shared object that the simulated runtime loads."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from msdump._build import toolchain
from msdump._build.auto_sync import section_definition
from msdump._build.cache import cached
from msdump._build.core_types import CUBE_MACRO, MIX, Cores, declared_cores, uses_cube_unit, uses_vector_unit
from msdump._build.entries import Entry, find_entries, keyword_edits
from msdump._build.launches import without_launches, without_main
from msdump._build.narrowing import conversion_edits
from msdump._build.tiling_keys import without_declarations
from msdump._build.tiling_types import TilingOrigin, supply_tiling
from msdump._build.unit import Edit, Unit
from msdump._errors import MsdumpError
from msdump._paths import sim_home

# The sections in which the runtime finds the offset and size of each parameter.
PARAMETERS_PREFIX = ".msdump.params."
# MSDUMP_ENTRY_PREFIX in kernel_abi.h.
_ENTRY_PREFIX = "msdump_entry_"

# The cube side of a mix kernel, which its vector side calls.
_CUBE_PREFIX = "msdump_cube_"
# It becomes the entry if there is no vector side.
_ALONE_PREFIX = "msdump_alone_"

# The compiler then reports raw accesses and signed overflows, to sim/instrumentation/hooks.cpp.
_INSTRUMENTATION = "-fsanitize=thread,signed-integer-overflow"
# By default g++ clears an instruction's description with a string operation, which takes longer than the instruction.
_TUNING = ("-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign",) * (os.uname().machine == "x86_64")
# With the whole program known, g++ drops host code unseen, and one source can be linked in once for each key.
_COMPILE_FLAGS = (*toolchain.DEVICE_FLAGS, *_TUNING, _INSTRUMENTATION, "-g", "-fwhole-program", "-pipe", "-c")
# Even -Og drops a variable after its last use. Unused host code must still be dropped.
_DEBUGGER_FLAGS = ("-O0", "-ftoplevel-reorder")
_LINK_FLAGS = ("-shared", "-Wl,--as-needed", "-Wl,-z,defs", "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset")


@dataclass(frozen=True)
class Export:
    """One function of the object."""

    name: str
    entry: Entry
    # Of a template, with their brackets.
    arguments: str = ""
    key: int | None = None
    # The parameter that the operator framework's wrapper moves past the system's part of the workspace.
    workspace: int | None = None

    @property
    def function(self) -> str:
        return self.entry.qualified_name + self.arguments


@dataclass(frozen=True)
class Part:
    """What one reading of a source gives."""

    # As the vector core sees it.
    unit: Unit
    exports: Sequence[Export]
    # Reads the source again, with more macros.
    read_with: Callable[[Sequence[str]], Unit]


@dataclass(frozen=True)
class _Side:
    """What one run of the compiler builds."""

    unit: Unit
    is_cube: bool
    # None stands for cores that only the compiled code can tell. Such an export has two sides to itself.
    exports: Sequence[tuple[Export, Cores | None]]

    @property
    def is_open(self) -> bool:
        return self.exports[0][1] is None


def build_image(
    parts: Sequence[Part], tiling: TilingOrigin, sync_turned_off_by: str | None = None, *, for_debugger: bool = False
) -> bytes:
    sides = [side for part in parts for side in _sides_of(part)]
    edits = [_needed_edits(side, tiling) for side in sides]

    def texts_with(marks: Sequence[Sequence[Edit]]) -> list[str]:
        texts = [
            side.unit.rewritten([*needed, *more], definitions, _trampolines(side))
            for side, (definitions, needed), more in zip(sides, edits, marks, strict=True)
        ]
        # Only a vector core has automatic synchronisation.
        if sync_turned_off_by and (first := [number for number, side in enumerate(sides) if not side.is_cube]):
            texts[first[0]] += section_definition(sync_turned_off_by)
        return texts

    marks = [conversion_edits(side.unit) for side in sides]
    texts = texts_with(marks)
    flags = (*_COMPILE_FLAGS, *_DEBUGGER_FLAGS) if for_debugger else _COMPILE_FLAGS

    def build() -> bytes:
        # The marks are placed without a parser, and code may link only when it is optimised. Neither a check nor a
        # variable in gdb is worth a failed build.
        if any(marks) or for_debugger:
            with suppress(MsdumpError):
                return _compile_and_link(sides, texts, flags)
        return _compile_and_link(sides, texts_with([()] * len(sides)), _COMPILE_FLAGS)

    hooks = hashlib.sha256(_hooks_library().read_bytes()).hexdigest()
    return cached([toolchain.compiler_identity(), hooks, *flags, *_LINK_FLAGS, *texts], build)


def workspace_parameter(entry: Entry) -> int | None:
    """The framework passes it just before the tiling, or last where there is none."""
    names = [(parameter.name or "").replace("_", "").lower() for parameter in entry.parameters]
    for index in range(len(names))[-2:]:
        if entry.parameters[index].is_pointer and ("workspace" in names[index] or names[index] == "ws"):
            return index
    return None


def _hooks_library() -> Path:
    return sim_home() / "lib64" / "libmsdump_hooks.a"


def _sides_of(part: Part) -> Iterator[_Side]:
    """An open export's cube side comes just before its vector side."""
    exports = [(each, declared_cores(part.unit, each.entry, each.key)) for each in part.exports]
    if on_vector := [(export, cores) for export, cores in exports if cores and cores.vector]:
        yield _Side(part.unit, False, on_vector)
    if all(cores and not cores.cube for _, cores in exports):
        return
    cube_unit = part.read_with([CUBE_MACRO])
    entries = {entry.name: entry for entry in find_entries(cube_unit)}
    on_cube = []
    for export, cores in exports:
        if (entry := entries.get(export.entry.name)) and cores is None:
            yield _Side(cube_unit, True, [(replace(export, entry=entry), None)])
            yield _Side(part.unit, False, [(export, None)])
        elif cores is None:
            yield _Side(part.unit, False, [(export, Cores(0, 1))])
        elif cores.cube:
            if entry is None:
                raise MsdumpError(f"{part.unit.source} has no entry {export.entry.name} for the cube core")
            on_cube.append((replace(export, entry=entry), cores))
    if on_cube:
        yield _Side(cube_unit, True, on_cube)


def _needed_edits(side: _Side, tiling: TilingOrigin) -> tuple[str, list[Edit]]:
    """With the definitions that go before the user's text."""
    unit, first = side.unit, side.exports[0][0]
    definitions, edits = supply_tiling(unit, first.entry, first.key, tiling)
    edits += [*keyword_edits(unit), *without_launches(unit), *without_main(unit), *without_declarations(unit)]
    return definitions, edits


def _trampolines(side: _Side) -> str:
    has_thread_locals = not {"thread_local", "__thread"}.isdisjoint(side.unit.tokens)
    return "".join(_trampoline(export, cores or MIX, side.is_cube, has_thread_locals) for export, cores in side.exports)


def _trampoline(export: Export, cores: Cores, is_cube: bool, has_thread_locals: bool) -> str:
    """The weak symbols let either side be linked with or without the other."""
    workspace = -1 if export.workspace is None else export.workspace
    wrapper = f"{export.key or 0}ULL, {workspace}, {str(has_thread_locals).lower()}, {cores.vector}"
    cube_side = _CUBE_PREFIX + export.name
    cube_head = f"void {cube_side}(const MsdumpKernelLaunch* launch, const msdump_sim::Kernel* vector_side)"
    head = f"void {_ENTRY_PREFIX}{export.name}(const MsdumpKernelLaunch* launch)"
    run = f"msdump_sim::run_entry(&{export.function}, *launch,"
    shown = 'extern "C" __attribute__((visibility("default"), externally_visible'
    if is_cube:
        text = f"{shown})) {cube_head} {{ {run} {{{wrapper}, nullptr, vector_side}}); }}\n"
        text += f"{shown})) {head.replace(_ENTRY_PREFIX, _ALONE_PREFIX, 1)} {{ {cube_side}(launch, nullptr); }}\n"
    else:
        text = f'extern "C" __attribute__((weak, visibility("hidden"))) {cube_head};\n'
        text += f"{shown})) {head} {{ {run} {{{wrapper}, {cube_side}}}); }}\n"
    return (
        f'{text}__attribute__((used, section("{PARAMETERS_PREFIX}{export.name}"))) static constexpr auto '
        f"msdump_layout_{export.name} = msdump_sim::layout_of(&{export.function});\n"
    )


def _compile(options: Sequence[str], source: Path, text: str) -> None:
    try:
        toolchain.run(options, source, text)
    except MsdumpError as error:
        if "neither declared" not in str(error):
            raise
        # The vendor's compiler finds `ReduceSum<float>(...)` through its arguments' namespace; g++ does so from C++20.
        try:
            toolchain.run([*options, "-std=c++2a"], source, text)
        except MsdumpError:
            raise error from None


def _needed_objects(sides: Sequence[_Side], objects: Sequence[Path]) -> Iterator[tuple[_Side, Path]]:
    """An open export keeps the sides whose units it uses, and runs on vector cores if it uses neither."""
    has_cube_side = False
    for side, path in zip(sides, objects, strict=True):
        if side.is_open and side.is_cube:
            is_needed = has_cube_side = uses_cube_unit(path.read_bytes())
        else:
            is_needed = not (side.is_open and has_cube_side) or uses_vector_unit(path.read_bytes())
        if is_needed:
            yield side, path


def _compile_and_link(sides: Sequence[_Side], texts: Sequence[str], flags: Sequence[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        objects = [Path(scratch, f"{number}.o") for number in range(len(sides))]

        def compile_side(side: _Side, text: str, output: Path) -> None:
            for_host_code = ["-fexceptions"] if {"try", "throw"} & set(side.unit.tokens) else []
            options = [*flags, *for_host_code, *toolchain.PREPROCESSED_INPUT, "-o", str(output)]
            _compile(options, side.unit.source, text)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(compile_side, sides, texts, objects))
        built, script = Path(scratch, "kernel.so"), Path(scratch, "exports.map")
        script.write_text(f"{{ global: {_ENTRY_PREFIX}*; local: *; }};\n")
        needed = list(_needed_objects(sides, objects))
        link = [*_LINK_FLAGS, "-Xlinker", f"--version-script={script}", *(str(path) for _, path in needed)]
        names = [export.name for side, _ in needed if not side.is_cube for export, _ in side.exports]
        alone = [export.name for side, _ in needed for export, _ in side.exports if export.name not in names]
        link += [f'-Wl,--defsym="{_ENTRY_PREFIX}{name}"="{_ALONE_PREFIX}{name}"' for name in alone]
        link += [str(_hooks_library()), "-o", str(built)]
        toolchain.run(link, sides[0].unit.source)
        return built.read_bytes()

"""Turns preprocessed sources into the shared object that the simulated runtime loads."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msdump._build import toolchain
from msdump._build.auto_sync import section_definition
from msdump._build.cache import cached
from msdump._build.entries import Entry, keyword_edits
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
    """What one run of the compiler builds."""

    unit: Unit
    exports: Sequence[Export]


def build_image(
    parts: Sequence[Part], tiling: TilingOrigin, sync_turned_off_by: str | None = None, *, for_debugger: bool = False
) -> bytes:
    edits = [_needed_edits(part, tiling) for part in parts]

    def texts_with(marks: Sequence[Sequence[Edit]]) -> list[str]:
        texts = [
            part.unit.rewritten([*needed, *more], definitions, _trampolines(part))
            for part, (definitions, needed), more in zip(parts, edits, marks, strict=True)
        ]
        texts[0] += section_definition(sync_turned_off_by) if sync_turned_off_by else ""
        return texts

    marks = [conversion_edits(part.unit) for part in parts]
    texts = texts_with(marks)
    flags = (*_COMPILE_FLAGS, *_DEBUGGER_FLAGS) if for_debugger else _COMPILE_FLAGS

    def build() -> bytes:
        # The marks are placed without a parser, and code may link only when it is optimised. Neither a check nor a
        # variable in gdb is worth a failed build.
        if any(marks) or for_debugger:
            with suppress(MsdumpError):
                return _compile_and_link(parts, texts, flags)
        return _compile_and_link(parts, texts_with([()] * len(parts)), _COMPILE_FLAGS)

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


def _needed_edits(part: Part, tiling: TilingOrigin) -> tuple[str, list[Edit]]:
    """With the definitions that go before the user's text."""
    unit, first = part.unit, part.exports[0]
    definitions, edits = supply_tiling(unit, first.entry, first.key, tiling)
    edits += [*keyword_edits(unit), *without_launches(unit), *without_main(unit), *without_declarations(unit)]
    return definitions, edits


def _trampolines(part: Part) -> str:
    has_thread_locals = not {"thread_local", "__thread"}.isdisjoint(part.unit.tokens)
    return "".join(_trampoline(each, has_thread_locals) for each in part.exports)


def _trampoline(export: Export, has_thread_locals: bool) -> str:
    workspace = -1 if export.workspace is None else export.workspace
    wrapper = f"{{{export.key or 0}ULL, {workspace}, {str(has_thread_locals).lower()}}}"
    return (
        f'extern "C" __attribute__((visibility("default"), externally_visible)) void {_ENTRY_PREFIX}{export.name}'
        f"(const MsdumpKernelLaunch* launch) {{ msdump_sim::run_entry(&{export.function}, *launch, {wrapper}); }}\n"
        f'__attribute__((used, section("{PARAMETERS_PREFIX}{export.name}"))) static constexpr auto '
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


def _compile_and_link(parts: Sequence[Part], texts: Sequence[str], flags: Sequence[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        objects = [str(Path(scratch, f"{number}.o")) for number in range(len(parts))]
        for part, text, output in zip(parts, texts, objects, strict=True):
            for_host_code = ["-fexceptions"] if {"try", "throw"} & set(part.unit.tokens) else []
            options = [*flags, *for_host_code, *toolchain.PREPROCESSED_INPUT, "-o", output]
            _compile(options, part.unit.source, text)
        built, script = Path(scratch, "kernel.so"), Path(scratch, "exports.map")
        script.write_text(f"{{ global: {_ENTRY_PREFIX}*; local: *; }};\n")
        link = [*_LINK_FLAGS, "-Xlinker", f"--version-script={script}", *objects, str(_hooks_library())]
        link += ["-o", str(built)]
        toolchain.run(link, parts[0].unit.source)
        return built.read_bytes()

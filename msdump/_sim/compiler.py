"""Compiles Ascend C into a shared object that the simulated runtime loads."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._sim import trust
from msdump._sim.entries import Entry, find_entries

# MSDUMP_ENTRY_PREFIX in kernel_abi.h.
_ENTRY_PREFIX = "msdump_entry_"
# The sections in which the runtime finds the offset and size of each parameter.
_PARAMETERS_PREFIX = ".msdump.params."

_FLAGS = (
    "-std=c++17",
    "-g",
    "-shared",
    "-fPIC",
    # Kernels reinterpret memory freely.
    "-fno-strict-aliasing",
    # The same results on x86-64 and aarch64.
    "-ffp-contract=off",
    "-fsigned-char",
    # Each loaded kernel keeps its own state and can be unloaded.
    "-fno-gnu-unique",
    "-fvisibility=hidden",
    # Device code has neither feature, and without them the object does not need libstdc++.
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-Wl,--as-needed",
    # Output is shown only on failure, where warnings would crowd out the errors.
    "-w",
)

_MAX_OUTPUT_LINES = 40
_MAX_OUTPUT_COLUMNS = 400

# What to add when the compiler's output holds a certain text.
_HINTS = {
    "<<<": "Host code that launches with <<<>>> is not supported: move it out of the kernel's file.",
    "undefined reference": "A kernel must define all that it uses: #include the missing definitions.",
    "No such file or directory": "Give the folders that hold the kernel's headers with -I.",
    "AscendC": "Only a part of Ascend C is simulated: docs/kernels.md lists it.",
}


def compile_kernel(
    source: Path,
    output: Path,
    *,
    defines: Sequence[str] = (),
    include_dirs: Sequence[Path] = (),
    trusted: bool = True,
) -> list[str]:
    """Build `source` into `output` and return the names of its entries.

    Each of `defines` is NAME or NAME=VALUE. With `trusted`, replay will run the result without asking.
    """
    _check_paths(source, output)
    command = [*_compiler(), *_FLAGS, *_preprocessor_options(defines, include_dirs), "-x", "c++"]
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        # The trampolines must name the entries, so a quick first build finds out what they are.
        probe = Path(scratch, "probe.so")
        _run([*command, "-O0", str(source.absolute()), "-o", str(probe)], source)
        entries = find_entries(probe)
        _check_entries(entries, source)

        built = Path(scratch, "kernel.so")
        exports = Path(scratch, "exports.map")
        exports.write_text(f"{{ global: {_ENTRY_PREFIX}*; local: *; }};\n")
        link = ["-Wl,-z,defs", "-Xlinker", f"--version-script={exports}", "-o", str(built)]
        # An #include line could not spell every path, and standard input keeps scratch paths out of DWARF.
        inputs = ["-include", str(source.absolute()), "-"]
        _run([*command, "-O1", *inputs, *link], source, standard_input=_trampolines(entries))

        _install(built, output)
        if trusted:
            # Replay will then ask for --trust, which is no reason to fail a build.
            with contextlib.suppress(OSError):
                trust.remember(built.read_bytes())
    return [entry.name for entry in entries]


def _check_paths(source: Path, output: Path) -> None:
    try:
        if not source.is_file():
            raise MsdumpError(f"{source} is not a file: give the path of the kernel's source")
        if output.exists() and not output.is_file():
            raise MsdumpError(f"{output} is not a regular file: give a file name for the output")
        if output.exists() and output.samefile(source):
            raise MsdumpError(f"the output would overwrite the source {source}: give it another name")
    except OSError as error:
        raise MsdumpError(f"cannot use {error.filename}: {error.strerror}") from error


def _compiler() -> list[str]:
    try:
        command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    except ValueError as error:
        raise MsdumpError(f"CXX is not a valid command ({error}): set it to g++ 9 or later") from error
    if shutil.which(command[0]) is None:
        raise MsdumpError(
            f"the C++ compiler {command[0]} was not found: install g++ 9 or later, or set CXX to its path"
        )
    return command


def _preprocessor_options(defines: Sequence[str], include_dirs: Sequence[Path]) -> list[str]:
    for define in defines:
        if not re.match(r"[A-Za-z_]\w*($|[=(])", define):
            raise MsdumpError(f"{define!r} does not define a macro: write -DNAME or -DNAME=VALUE")
    headers = sim_home() / "include"
    return [
        # First, in case the user's folders include those of an installed CANN.
        f"-I{headers}",
        *(f"-I{folder.absolute()}" for folder in include_dirs),
        *(f"-D{define}" for define in defines),
        # The device compiler knows __global__ and half with no #include. Coming first also keeps the
        # kernel's macros out of these headers.
        *("-include", str(headers / "kernel_operator.h")),
        *("-include", str(headers / "ascendc" / "entry.h")),
    ]


def _check_entries(entries: Sequence[Entry], source: Path) -> None:
    if not entries:
        raise MsdumpError(
            f"{source} defines no kernel entry: it needs a function that is not a template, such as "
            '`extern "C" __global__ __aicore__ void add(GM_ADDR x)`'
        )
    names = [entry.name for entry in entries]
    for name in names:
        if names.count(name) > 1:
            raise MsdumpError(f"{source} has more than one entry called {name}: give each its own name")


def _trampolines(entries: Sequence[Entry]) -> str:
    return "".join(
        f'extern "C" __attribute__((visibility("default"))) void {_ENTRY_PREFIX}{entry.name}'
        f"(const MsdumpKernelLaunch* launch) {{ msdump_sim::run_entry(&{entry.qualified_name}, launch); }}\n"
        f'__attribute__((used, section("{_PARAMETERS_PREFIX}{entry.name}"))) static constexpr auto '
        f"msdump_layout_{entry.name} = msdump_sim::layout_of(&{entry.qualified_name});\n"
        for entry in entries
    )


def _run(command: Sequence[str], source: Path, standard_input: str = "") -> None:
    try:
        result = subprocess.run(
            command,
            input=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # The hints match English messages.
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise MsdumpError(f"cannot run {command[0]}: {error.strerror}; set CXX to g++ 9 or later") from error
    if result.returncode != 0:
        details = _explain(result.stdout) or f"{command[0]} ended with status {result.returncode}"
        raise MsdumpError(f"cannot compile {source}:\n{details}")


def _explain(compiler_output: str) -> str:
    lines = compiler_output.splitlines()
    shown = [line[:_MAX_OUTPUT_COLUMNS] for line in lines[:_MAX_OUTPUT_LINES]]
    if len(lines) > len(shown):
        shown.append(f"... and {len(lines) - len(shown)} more lines")
    hints = [hint for text, hint in _HINTS.items() if text in compiler_output]
    return "\n".join(shown + hints[:1])


def _install(built: Path, output: Path) -> None:
    """By renaming: the old object must survive a full disk, and a process may have it loaded."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".msdump-cc-", dir=output.parent) as staging:
            Path(shutil.copy(built, staging)).replace(output)
    except OSError as error:
        raise MsdumpError(f"cannot write {output}: {error.strerror}; choose another output path") from error

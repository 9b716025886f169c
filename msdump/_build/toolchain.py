"""Runs the user's g++."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msdump._build.diagnostics import explain
from msdump._cxx import compiler
from msdump._errors import MsdumpError

LANGUAGE_FLAGS = (
    "-std=c++17",
    "-fPIC",
    # Kernels reinterpret memory freely.
    "-fno-strict-aliasing",
    # The same results on x86-64 and aarch64.
    "-ffp-contract=off",
    "-fsigned-char",
    # The device compiler is a clang, which takes some code that g++ would not.
    "-fpermissive",
    "-Wno-narrowing",
    # Output is shown only on failure, where warnings would crowd out the errors.
    "-w",
    "-fno-diagnostics-show-caret",
    "-fmax-errors=50",
)
DEVICE_FLAGS = (
    *LANGUAGE_FLAGS,
    # The engine does the heavy work, so a kernel is built for the debugger.
    "-Og",
    # The checks find a call's line through them.
    "-fno-omit-frame-pointer",
    # Each loaded kernel keeps its own state and can be unloaded.
    "-fno-gnu-unique",
    "-fvisibility=hidden",
    # Device code has neither feature, and without them the object does not need libstdc++.
    "-fno-exceptions",
    "-fno-threadsafe-statics",
)
HOST_FLAGS = (*LANGUAGE_FLAGS, "-DMSDUMP_HOST_PASS")
PREPROCESSED_INPUT = ("-x", "c++-cpp-output", "-")


def compiler_identity() -> str:
    return f"{compiler()} {os.uname().machine} {attempt(['--version']).stdout}"


def attempt(options: Sequence[str], standard_input: str = "") -> subprocess.CompletedProcess[str]:
    command = compiler()
    try:
        return subprocess.run(
            [*command, *options],
            input=standard_input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            # The diagnostics are matched in English.
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        raise MsdumpError(f"cannot run {command[0]}: {error.strerror}; set CXX to g++ 9 or later") from error


def failure(result: subprocess.CompletedProcess[str], source: Path) -> MsdumpError:
    if not result.stderr.strip():
        return MsdumpError(f"cannot compile {source}: {result.args[0]} ended with status {result.returncode}")
    return MsdumpError(explain(result.stderr.encode(errors="replace").decode(), source))


def run(options: Sequence[str], source: Path, standard_input: str = "") -> str:
    """`source` is blamed if it fails."""
    result = attempt(options, standard_input)
    if result.returncode != 0:
        raise failure(result, source)
    return result.stdout

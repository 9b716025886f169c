"""Runs the user's g++ or clang."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msdump import _cxx
from msdump._build.diagnostics import Refused, explain
from msdump._errors import MsdumpError

_Built = TypeVar("_Built")

_OLDEST_CLANG = 14
_LANGUAGE_FLAGS = (
    "-std=c++17",
    "-fPIC",
    # Kernels reinterpret memory freely.
    "-fno-strict-aliasing",
    # The same results on x86-64 and aarch64.
    "-ffp-contract=off",
    "-fsigned-char",
    # Output is shown only on failure, where warnings would crowd out the errors.
    "-w",
)
# The device compiler is a clang, which takes some code that g++ would not.
LANGUAGE_FLAGS = (*_LANGUAGE_FLAGS, "-fpermissive", "-Wno-narrowing", "-fno-diagnostics-show-caret", "-fmax-errors=50")
_CLANG_LANGUAGE_FLAGS = (
    *_LANGUAGE_FLAGS,
    "-Wno-everything",
    "-fno-caret-diagnostics",
    "-fno-spell-checking",
    "-ferror-limit=50",
    # A template that nothing uses may then name what the simulator lacks, such as the calls of another chip.
    "-fdelayed-template-parsing",
)
_DEVICE_FLAGS = (
    # The engine does the heavy work, so a kernel is built for the debugger.
    "-Og",
    # The checks find a call's line through them.
    "-fno-omit-frame-pointer",
    "-fvisibility=hidden",
    # Device code has neither feature, and without them the object does not need libstdc++.
    "-fno-exceptions",
    "-fno-threadsafe-statics",
)

_stand_in: ContextVar[str | None] = ContextVar("stand_in", default=None)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]

    @functools.cached_property
    def identity(self) -> str:
        return f"{self.command} {os.uname().machine} {self.attempt(['--version']).stdout}"

    @property
    def is_clang(self) -> bool:
        return "clang version" in self.identity

    @property
    def major_version(self) -> int:
        """The compiler's major version, or 0 if it does not say."""
        match = re.search(r"(?:\)|version) (\d+)\.", self.identity)
        return int(match[1]) if match else 0

    @property
    def host_flags(self) -> tuple[str, ...]:
        return _CLANG_LANGUAGE_FLAGS if self.is_clang else LANGUAGE_FLAGS

    @property
    def device_flags(self) -> tuple[str, ...]:
        # Without unique symbols, each loaded kernel keeps its own state and can be unloaded.
        return (*self.host_flags, *_DEVICE_FLAGS, *(() if self.is_clang else ("-fno-gnu-unique",)))

    def attempt(self, options: Sequence[str], standard_input: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return run_tool([*self.command, *options], standard_input)
        except OSError as error:
            raise MsdumpError(f"cannot run {self.command[0]}: {error.strerror}; {_cxx.ADVICE}") from error

    def run(self, options: Sequence[str], source: Path, standard_input: str = "") -> str:
        """If the compiler fails, the error names `source`."""
        result = self.attempt(options, standard_input)
        if result.returncode != 0:
            raise failure(result, source)
        return result.stdout


def current() -> Compiler:
    return _compiler_for((stand_in,) if (stand_in := _stand_in.get()) else tuple(_cxx.compiler()))


def with_either_compiler(build: Callable[[], _Built]) -> _Built:
    """Tries clang on a source that g++ refuses, unless CXX names a compiler."""
    try:
        return build()
    except Refused as first:
        if first.is_final or os.environ.get("CXX") or current().is_clang or not _is_clang_usable():
            raise
        previous = _stand_in.set(_cxx.CLANG)
        try:
            return build()
        except Refused as second:
            # The one with fewer complaints is nearer to the real obstacle.
            raise (second if second.count < first.count else first) from None
        finally:
            _stand_in.reset(previous)


def _is_clang_usable() -> bool:
    """An error from a clang that is too old, or has no C++ library, would hide the real error in the source."""
    if not shutil.which(_cxx.CLANG):
        return False
    clang = _compiler_for((_cxx.CLANG,))
    is_recent = clang.major_version >= _OLDEST_CLANG
    return is_recent and clang.attempt(["-x", "c++", "-", "-E"], "#include <cstdint>\n").returncode == 0


def run_tool(command: Sequence[str], standard_input: str = "") -> subprocess.CompletedProcess[str]:
    # The diagnostics are matched in English.
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(
        command, input=standard_input, capture_output=True, encoding="utf-8", errors="surrogateescape", env=environment
    )


def failure(result: subprocess.CompletedProcess[str], source: Path) -> MsdumpError:
    if not result.stderr.strip():
        return MsdumpError(f"cannot compile {source}: {result.args[0]} ended with status {result.returncode}")
    return MsdumpError(explain(result.stderr, source))


@functools.cache
def _compiler_for(command: tuple[str, ...]) -> Compiler:
    return Compiler(command)

"""Turns the recorder's account of a call stack into frames that name functions and lines."""

import functools
import os
import re
import subprocess
from pathlib import Path

_NATIVE = re.compile(r"([0-9a-f]+) (\S+) (.*)")
_PYTHON = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")
_INTERPRETER_LOOP = "_PyEval_EvalFrameDefault"
_SECONDS_TO_RESOLVE = 10


def frames_of(account: bytes, pid: int) -> list[str]:
    """Innermost first. Python's frames stand in for those of the interpreter that runs them."""
    lines = os.fsdecode(account).splitlines()
    python = [_unescaped(f"{m[3]} at {m[1]}:{m[2]}") for m in map(_PYTHON.fullmatch, lines) if m]
    native = []
    for match in filter(None, map(_NATIVE.fullmatch, lines)):
        if python and match[2] == _INTERPRETER_LOOP:
            break
        # The loader gives the program itself no name.
        module = match[3] or os.path.realpath(f"/proc/{pid}/exe")
        native.append(_native_frame(module, match[1], match[2]))
    return [os.fsencode(frame).decode(errors="backslashreplace") for frame in native + python]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[0][2:], 16)), text)


@functools.lru_cache(maxsize=4096)
def _native_frame(module: str, offset: str, symbol: str) -> str:
    place = f"{Path(module).name}+0x{offset}"
    try:
        command = ["addr2line", "--functions", "--demangle", "--exe", module, offset]
        function, line = subprocess.run(
            command, capture_output=True, errors="replace", timeout=_SECONDS_TO_RESOLVE, check=True
        ).stdout.splitlines()[:2]
    except (OSError, ValueError, subprocess.SubprocessError):
        function, line = "??", "??"
    line = line.partition(" (discriminator")[0]
    return f"{symbol if function == '??' else function} at {place if line.endswith(('?', ':0')) else line}"

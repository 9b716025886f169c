"""Calls into libascendcl.so."""

from __future__ import annotations

import ctypes
from numbers import Integral
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).resolve().parents[3] / "lib64" / "libascendcl.so"))
_library.aclGetRecentErrMsg.restype = ctypes.c_char_p
_library.aclrtGetSocName.restype = ctypes.c_char_p
_library.aclrtCreateBinary.restype = ctypes.c_size_t


def call(name: str, *arguments: object) -> int:
    # Left alone, ctypes would cut an integer to 32 bits. On x86-64 and aarch64 a narrower parameter reads the
    # low part of the same register or stack word.
    words = [ctypes.c_uint64(int(value)) if isinstance(value, Integral) else value for value in arguments]
    result: int = getattr(_library, name)(*words)
    return result


def call_for_text(name: str) -> str | None:
    text: bytes | None = getattr(_library, name)()
    return None if text is None else text.decode(errors="replace")


def fetch(name: str, *arguments: object, at: int = -1) -> tuple[int, int]:
    """Make a call whose parameter number `at`, by default the last, receives an unsigned result."""
    result = ctypes.c_uint64()
    position = len(arguments) if at == -1 else at
    status = call(name, *arguments[:position], ctypes.byref(result), *arguments[position:])
    return result.value, status

"""`acl.util`: between Python objects and host addresses. The caller keeps the object alive."""

from __future__ import annotations

import ctypes
from typing import Any


def bytes_to_ptr(data: bytes) -> int:
    if not isinstance(data, bytes):
        raise TypeError(f"expected bytes, not {type(data).__name__}")
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def ptr_to_bytes(ptr: int, size: int) -> bytes:
    if ptr == 0 or size < 0:
        raise ValueError(f"cannot read {size} bytes at address {ptr:#x}")
    # Unlike ctypes.string_at, this is not limited to 2 GiB.
    return bytes((ctypes.c_char * size).from_address(ptr))


def numpy_to_ptr(array: Any) -> int:
    if not array.flags["C_CONTIGUOUS"]:
        raise ValueError("the array is not contiguous: pass numpy.ascontiguousarray(array) and keep it alive")
    return int(array.ctypes.data)

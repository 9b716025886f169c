"""Load options and launch attributes, which share one layout."""

from __future__ import annotations

from ctypes import POINTER, Structure, byref, c_size_t, c_uint32


class _Setting(Structure):
    _fields_ = (("kind", c_uint32), ("value", c_uint32), ("rest_of_union", c_uint32 * 3))


class _Settings(Structure):
    _fields_ = (("items", POINTER(_Setting)), ("count", c_size_t))


def settings(items: object, kind_key: str) -> object:
    """Turn a list of `{kind_key: ..., "value": ...}` into a C argument; an empty one is a null pointer."""
    if not isinstance(items, list):
        raise ValueError(f"expected a list of dictionaries, not {type(items).__name__}")
    if not items:
        return None
    array = (_Setting * len(items))()
    for index, item in enumerate(items):
        if not isinstance(item, dict):
            raise TypeError(f"expected a dictionary, not {type(item).__name__}")
        array[index] = _Setting(item.get(kind_key, 0), item.get("value", 0))
    return byref(_Settings(array, len(items)))

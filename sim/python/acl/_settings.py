"""The structures that pyACL takes as lists and dictionaries."""

from __future__ import annotations

import struct
from ctypes import POINTER, Structure, byref, c_char_p, c_size_t, c_uint32
from typing import Any


# Load options and launch attributes share this layout.
class _Setting(Structure):
    _fields_ = (("kind", c_uint32), ("value", c_uint32), ("rest_of_union", c_uint32 * 3))


class _Settings(Structure):
    _fields_ = (("items", POINTER(_Setting)), ("count", c_size_t))


class _MallocConfig(Structure):
    _fields_ = (("attributes", c_char_p), ("count", c_size_t))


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


def _dictionary(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"expected a dictionary, not {type(value).__name__}")
    return value


def malloc_config(config: object) -> object:
    """An empty dictionary is a null pointer."""
    if not _dictionary(config):
        return None
    packed = [
        struct.pack("<II4x", item["attr"], item["value"].get("moduleId", item["value"].get("deviceId", 0)))
        for item in _dictionary(config)["attrs"]
    ]
    return byref(_MallocConfig(b"".join(packed), len(packed)))


def physical_properties(properties: object) -> bytes:
    fields = _dictionary(properties)
    kinds = (fields[key] for key in ("handleType", "allocationType", "memAttr"))
    return struct.pack("<5I4xQ", *kinds, fields["location"]["id"], fields["location"]["type"], fields["reserve"])

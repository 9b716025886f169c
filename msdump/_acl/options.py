"""Launch attributes and load options: arrays of a 4-byte id and a 16-byte union."""

import struct
from collections.abc import Iterable

from msdump._format import Option

CPU_KERNEL_MODE = 3

_ENTRY = struct.Struct("<I16s")
# The union's bytes past a value's width may be junk.
_ATTRIBUTES = {
    1: ("schem_mode", 1),
    2: ("dyn_ubuf_size", 4),
    3: ("engine_type", 4),
    4: ("blockdim_offset", 4),
    5: ("block_task_prefetch", 1),
    6: ("data_dump", 1),
    7: ("timeout", 2),
    8: ("timeout_us", 8),
    9: ("enable_profiling", 1),
}


def _attribute(number: int) -> tuple[str, int]:
    return _ATTRIBUTES.get(number, (f"attribute_{number}", 8))


def attribute_name(number: int) -> str:
    return _attribute(number)[0]


def decode_attributes(array: bytes) -> list[Option]:
    return [
        Option(number, int.from_bytes(value[: _attribute(number)[1]], "little"))
        for number, value in _ENTRY.iter_unpack(array)
    ]


def decode_load_options(array: bytes) -> list[Option]:
    return [Option(number, int.from_bytes(value[:4], "little")) for number, value in _ENTRY.iter_unpack(array)]


def encode_options(options: Iterable[Option]) -> bytes:
    return b"".join(_ENTRY.pack(option.id, option.value.to_bytes(16, "little")) for option in options)

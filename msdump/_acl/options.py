"""Launch attributes and load options: arrays of a 4-byte id and a 16-byte union."""

import struct
from collections.abc import Iterable

from msdump._format import Option

MAGIC = 2
CPU_KERNEL_MODE = 3
# AI Core, vector and cube: the magics that a load option can give.
AI_CORE_MAGICS = (0x43554245, 0x41415246, 0x41494343)
# By aclrtKernelType: AI Core, cube, vector and mixed.
MAGIC_OF_KERNEL_TYPE = {0: AI_CORE_MAGICS[0], 1: AI_CORE_MAGICS[2], 2: AI_CORE_MAGICS[1], 3: AI_CORE_MAGICS[0]}

_ENTRY = struct.Struct("<I16s")
_TASK_CONFIG = struct.Struct("<2xBxIB3xI")
_DUMP_FLAG = 2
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


def task_attributes(config: bytes, flags: int | None) -> list[Option]:
    """Converts an rtTaskCfgInfo_t and a call's flags to the launch attributes that have the same effect."""
    if not (config or flags):
        return []
    mode, offset, dump, memory = _TASK_CONFIG.unpack(config) if config else (0, 0, 0, 0)
    wants_dump = (dump if flags is None else flags) & _DUMP_FLAG
    values = {1: int(mode == 1), 2: memory, 4: offset, 6: int(bool(wants_dump))}
    return [Option(number, value) for number, value in values.items() if value]


def decode_load_options(array: bytes) -> list[Option]:
    return [Option(number, int.from_bytes(value[:4], "little")) for number, value in _ENTRY.iter_unpack(array)]


def encode_options(options: Iterable[Option]) -> bytes:
    return b"".join(_ENTRY.pack(option.id, option.value.to_bytes(16, "little")) for option in options)

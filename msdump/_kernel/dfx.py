"""The DFX argument records of an entry: big-endian, with lengths that count 8-byte words."""

import struct
from collections.abc import Sequence

from msdump._kernel.slots import Slot, SlotRole

_ARGUMENT = 5
_UNKNOWN = (1 << 64) - 1
_ROLES: dict[int, SlotRole] = {
    1: "tensor",
    2: "input",
    3: "output",
    4: "workspace",
    6: "mc2",
    7: "tiling",
    10: "overflow",
    11: "ffts",
    12: "shapes",
}
_POINTER_TABLE = 2
_LIST_WITH_SHAPES = 3


def read_slots(payload: bytes, *, elements_in_bits: bool) -> tuple[Slot, ...]:
    """Returns nothing if the records are damaged, because a partial list could be mistaken for the complete list."""
    records = []
    offset = 0
    while offset + 4 <= len(payload):
        kind, count = struct.unpack_from(">HH", payload, offset)
        if offset + 4 + 8 * count > len(payload) or (kind == _ARGUMENT and not count):
            return ()
        if kind == _ARGUMENT:
            records.append(struct.unpack_from(f">{count}Q", payload, offset + 4))
        offset += 4 + 8 * count
    # As the runtime does: where there is tiling data, the sizes of tensors are dummies.
    static = not any(_role(words[0]) == "tiling" for words in records)
    return tuple(_slot(words, static, elements_in_bits) for words in records)


def _role(word: int) -> SlotRole:
    return _ROLES.get(word & 0xFFFF, "other")


def _slot(words: Sequence[int], static: bool, elements_in_bits: bool) -> Slot:
    role, pointer_kind, details = _role(words[0]), words[0] >> 16 & 0xFFFF, words[1:]
    size = details[0] if details and details[0] != _UNKNOWN else None
    if role == "tiling" or (role == "workspace" and static):
        return Slot(role, size=size)
    if role not in ("tensor", "input", "output", "shapes"):
        return Slot(role)
    if pointer_kind == _POINTER_TABLE:
        return Slot(role, "table")
    if pointer_kind == _LIST_WITH_SHAPES:
        element = details[1] if len(details) > 1 and details[1] != _UNKNOWN else 0
        return Slot(role, "list", element_bits=element * (1 if elements_in_bits else 8) or None)
    if not static or size is None or len(details) < 2 or details[1] != len(details) - 2:
        return Slot(role)
    return Slot(role, size=size, shape=tuple(details[2:]))

"""Argument blocks that the program laid out itself."""

from collections.abc import Mapping, Sequence

from msdump._arguments.block import WORD, word_at
from msdump._format import ArgBlock, Param, SystemSlot, SystemSlotKind
from msdump._kernel.slots import Slot


def raw_block(args: bytes, pairs: Sequence[tuple[int, int]] = ()) -> ArgBlock:
    """`pairs` are (slot offset, data offset). They carry no length: a payload ends where the next begins."""
    data = bytearray(args)
    payload_of = {slot: start for slot, start in pairs if slot + WORD <= len(data) and start < len(data)}
    starts = sorted(set(payload_of.values()))
    payload_end = dict(zip(starts, [*starts[1:], len(data)], strict=False))
    slots_end = next((start for start in starts if start > min(payload_of)), len(data))

    params: list[Param] = []
    cursor = 0
    for slot, start in sorted(payload_of.items()):
        if cursor < min(slot, slots_end):
            params.append(Param(cursor, min(slot, slots_end) - cursor))
        data[slot : slot + WORD] = start.to_bytes(WORD, "little")
        params.append(Param(slot, WORD, placeholder=True, data_offset=start, data_size=payload_end[start] - start))
        cursor = slot + WORD
    if cursor < slots_end:
        params.append(Param(cursor, slots_end - cursor))
    return ArgBlock(bytes(data), params)


def with_system_slots(block: ArgBlock, addresses: Mapping[int, SystemSlotKind], slots: Sequence[Slot]) -> ArgBlock:
    """Takes out of the params each word that holds one of the process's own addresses, or that metadata says does."""
    declared: dict[int, SystemSlotKind] = {WORD * n: "ffts" for n, slot in enumerate(slots) if slot.role == "ffts"}
    if not (addresses or declared):
        return block
    data, found = bytearray(block.data), []
    params: list[Param] = []
    for param in block.params:
        start, end = param.offset, param.offset + param.size
        for offset in () if param.placeholder else range(start, end - WORD + 1, WORD):
            word = word_at(block.data, offset)
            if kind := addresses.get(word) or (word and declared.get(offset)):
                found.append(SystemSlot(offset, kind))
                data[offset : offset + WORD] = bytes(WORD)
                params += [Param(start, offset - start)] * (offset > start)
                start = offset + WORD
        if start < end:
            params.append(param if start == param.offset else Param(start, end - start))
    return ArgBlock(bytes(data), params, [*block.system_slots, *found], block.delimited) if found else block

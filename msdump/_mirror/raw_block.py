"""Argument blocks that the program laid out itself."""

from collections.abc import Sequence

from msdump._arguments.block import WORD
from msdump._format import ArgBlock, Param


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

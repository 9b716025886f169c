"""The words of a block that belong to the process, and not to the launch."""

from collections.abc import Mapping, Sequence

from msdump._arguments.block import WORD, word_at
from msdump._format import ArgBlock, Param, SystemSlot, SystemSlotKind
from msdump._kernel.slots import Slot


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

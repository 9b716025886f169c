"""Pointers inside an argument's own bytes: a struct, tiling data, or a tensor list's descriptor."""

import struct
from collections.abc import Iterator
from itertools import islice

from msdump._arguments.block import WORD, FindAllocation, pointer_at, word_at
from msdump._format import MAX_RANK, ArgRecord

# Of one launch. The functions here stop at one more, so that their caller can tell that some are left out.
MAX_MEMBERS = 65_536


def words_of(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) // WORD * WORD].cast("Q")


def pointer_offsets(data: bytes, find: FindAllocation) -> Iterator[int]:
    """Yields the offset of every aligned word that points into a live allocation."""
    return (WORD * number for number, word in enumerate(words_of(data)) if word and find(word))


def scanned_pointers(data: bytes, find: FindAllocation) -> list[ArgRecord]:
    return [pointer_at(data, offset, find) for offset in islice(pointer_offsets(data, find), MAX_MEMBERS + 1)]


def list_members(data: bytes, find: FindAllocation, declared: bool) -> list[ArgRecord] | None:
    """The tensors of a descriptor, with their shapes; None if it is not one.

    Unless metadata has `declared` it a list, each address must be null or known, and one must be known.
    """
    table = word_at(data, 0)
    if table % WORD or not WORD <= table <= len(data):
        return None
    members = []
    for number, shape in enumerate(islice(_shapes(data[:table]), MAX_MEMBERS + 1)):
        offset = table + WORD * number
        if shape is None or offset + WORD > len(data):
            return None
        members.append(pointer_at(data, offset, find))
        members[-1].shape = list(shape) if members[-1].data_at else None
    sources = {member.size_source for member in members}
    return members if declared or ("allocation" in sources and "unknown" not in sources) else None


def _shapes(groups: bytes) -> Iterator[tuple[int, ...] | None]:
    """One shape per tensor, or None where the groups make no sense."""
    offset = WORD
    while offset < len(groups):
        rank, count = struct.unpack_from("<II", groups, offset)
        if not (rank or count):
            return
        offset += WORD * (1 + rank)
        if not count or rank > MAX_RANK or offset > len(groups):
            yield None
            return
        shape = struct.unpack_from(f"<{rank}q", groups, offset - WORD * rank)
        for _ in range(count):
            yield shape if min(shape, default=0) >= 0 else None

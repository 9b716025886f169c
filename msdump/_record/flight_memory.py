"""The memory that one process's snapshots land in. msdump holds it, so it outlasts the process."""

import bisect
import mmap
import os
import secrets
from dataclasses import dataclass

_ALIGNMENT = 64
# A slot starts with two words, which the stream overwrites when it has made the copies and when the kernel has ended.
LANDED, FINISHED = 0, 32
HEADER_BYTES = 64


def aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


@dataclass(order=True)
class Slot:
    start: int
    end: int


class FlightMemory:
    def __init__(self, size: int) -> None:
        self.size = size
        self.descriptor = os.memfd_create("msdump-flight")
        os.ftruncate(self.descriptor, size)
        self.view = memoryview(mmap.mmap(self.descriptor, size))
        self._gaps = [Slot(0, size)]
        self._unmarked = secrets.token_bytes(8)

    def take(self, size: int) -> Slot | None:
        """The first gap that fits, so that a stalled stream holds up only its own slots."""
        gap = next((gap for gap in self._gaps if gap.end - gap.start >= size), None)
        if gap is None:
            return None
        slot = Slot(gap.start, gap.start + size)
        gap.start = slot.end
        if gap.start == gap.end:
            self._gaps.remove(gap)
        for mark in (LANDED, FINISHED):
            self._word(slot, mark)[:] = self._unmarked
        return slot

    def give_back(self, slot: Slot) -> None:
        """Only once no queued copy can write to it."""
        gaps = self._gaps
        index = bisect.bisect(gaps, slot)
        gaps.insert(index, Slot(slot.start, slot.end))
        for left in (index, index - 1):
            if 0 <= left < len(gaps) - 1 and gaps[left].end == gaps[left + 1].start:
                gaps[left].end = gaps.pop(left + 1).end

    def is_marked(self, slot: Slot, mark: int) -> bool:
        return self._word(slot, mark) != self._unmarked

    def _word(self, slot: Slot, mark: int) -> memoryview:
        return self.view[slot.start + mark :][: len(self._unmarked)]

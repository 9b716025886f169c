"""The memory that one process's snapshots land in. msdump holds it, so it outlasts the process.

The recorder lays it out, and may reuse a finished launch's slot at any moment.
"""

import mmap
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msdump._arguments.block import WORD
from msdump._arguments.regions import Span
from msdump._journal.protocol import SLOT_ALIGNMENT, SLOT_PLACE_BITS, FlightWord, SlotWord


def _aligned(size: int) -> int:
    return size + -size % SLOT_ALIGNMENT


def _offset_of(slot: int) -> int:
    return slot % (1 << SLOT_PLACE_BITS) * SLOT_ALIGNMENT


def slot_size(spans: Sequence[Span]) -> int:
    return SLOT_ALIGNMENT + sum(_aligned(span.size) for span in spans)


class FlightMemory:
    def __init__(self, budget: int) -> None:
        self.size = SLOT_ALIGNMENT + budget - budget % SLOT_ALIGNMENT
        # Whoever hands it to the process closes it.
        self.descriptor = os.memfd_create("msdump-flight")
        os.ftruncate(self.descriptor, self.size)
        self._bytes = memoryview(mmap.mmap(self.descriptor, self.size))
        self._words = self._bytes.cast("Q")
        self._unmarked = self._words[FlightWord.UNMARKED] = secrets.randbits(64)

    @property
    def has_unjournalled_launches(self) -> bool:
        return bool(self._words[FlightWord.LAUNCHING])

    @property
    def awaits_relay(self) -> bool:
        """Whether copies or marks may lie in the program's own pinned memory, which dies with it."""
        return bool(self._words[FlightWord.RELAYING])

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """A launch that is already under way may still evict a slot."""
        self._words[FlightWord.SAVING] = 1
        try:
            yield
        finally:
            self._words[FlightWord.SAVING] = 0

    def holds(self, slot: int) -> bool:
        """Ask after reading from the slot, to know that what was read was its own."""
        return self.word(slot, SlotWord.SEALED_NAME) == slot ^ self._unmarked

    def word(self, slot: int, which: SlotWord) -> int:
        return self._words[_offset_of(slot) // WORD + which]

    def has_passed(self, slot: int, mark: SlotWord) -> bool:
        return self.word(slot, mark) != self._unmarked or not self.holds(slot)

    def copies(self, slot: int, spans: Sequence[Span]) -> Iterator[tuple[int, memoryview]]:
        """Each with its device address."""
        offset = _offset_of(slot) + SLOT_ALIGNMENT
        for span in spans:
            yield span.address, self._bytes[offset : offset + span.size]
            offset += _aligned(span.size)

"""A set of device allocations, searched by address."""

from collections.abc import Iterable, Iterator, Sequence

from msdump._arguments.block import WORD, word_at
from msdump._arguments.sorted_addresses import SortedAddresses
from msdump._format import Allocation


class Allocations:
    """One tensor may span several mappings that touch, so those that join their neighbours form runs."""

    def __init__(self, allocations: Iterable[Allocation] = ()) -> None:
        self._at = {allocation.address: allocation for allocation in allocations}
        self._starts = SortedAddresses(self._at)
        # Of every address that an allocation has held. Nearly all share one value.
        self._sixth_bytes: set[int] = set()
        for allocation in self._at.values():
            self._note_sixth_bytes(allocation.address, allocation.end)
        self._joining_starts: set[int] = set()
        self._joining_ends: set[int] = set()
        # Those of the joining ends that are no joining start.
        self._run_ends = SortedAddresses()

    def copy(self) -> "Allocations":
        twin = Allocations(self)
        twin._joining_starts, twin._joining_ends = set(self._joining_starts), set(self._joining_ends)
        twin._run_ends = SortedAddresses(self._run_ends)
        return twin

    def joins_neighbours(self, address: int) -> bool:
        return address in self._joining_starts

    def __iter__(self) -> Iterator[Allocation]:
        return map(self._at.__getitem__, self._starts)

    def lowest_address(self) -> int:
        """Returns a value above every address if there is no allocation."""
        lowest = self._starts.at_or_above(0)
        return 1 << 64 if lowest is None else lowest

    def add(self, allocation: Allocation, joins_neighbours: bool = False) -> None:
        """Removes the allocations that it overlaps, because a device reset frees memory without a call for each."""
        start, end = allocation.address, allocation.end
        while (other := self._starts.at_or_below(max(start, end - 1))) is not None:
            if other < start and self._at[other].end <= start:
                break
            self.remove(other)
        self._at[start] = allocation
        self._starts.add(start)
        self._note_sixth_bytes(start, end)
        if joins_neighbours and start < end:
            self._joining_starts.add(start)
            self._joining_ends.add(end)
            if start in self._joining_ends:
                self._run_ends.remove(start)
            if end not in self._joining_starts:
                self._run_ends.add(end)

    def _note_sixth_bytes(self, start: int, end: int) -> None:
        for high in range(start >> 40, (end >> 40) + 1)[:0x100]:
            self._sixth_bytes.add(high & 0xFF)

    def has_start_in(self, data: bytes) -> bool:
        """Whether an aligned word is an allocation's address."""
        return bool(self._at) and not self._at.keys().isdisjoint(self._likely_words(data))

    def has_pointer_in(self, data: bytes) -> bool:
        """Whether an aligned word points into an allocation."""
        return bool(self._at) and any(map(self.find, self._likely_words(data)))

    def _likely_words(self, data: bytes) -> Iterator[int]:
        """Comparing one byte of each word is far quicker than searching for each word."""
        sixth_bytes = data[5 : len(data) // WORD * WORD : WORD]
        for value in self._sixth_bytes:
            at = -1
            while (at := sixth_bytes.find(value, at + 1)) >= 0:
                if word := word_at(data, at * WORD):
                    yield word

    def holding(self, words: Sequence[int]) -> list[tuple[int, int, bool]]:
        """The fields of all that `find` gives for these words, which come in rising order."""
        found = []
        run_end = 0
        for start, word in reversed(self._starts.below_each(words).items()):
            # The mappings of a run share its end, so only the first that is met needs a search.
            if word < run_end:
                found.append((start, run_end - start, self._at[start].pool))
            elif allocation := self.find(word):
                found.append((start, allocation.size, allocation.pool))
                run_end = allocation.end
        return found

    def starting_at(self, address: int) -> Allocation | None:
        return self._at.get(address)

    def remove(self, address: int) -> Allocation | None:
        if (allocation := self._at.pop(address, None)) is None:
            return None
        self._starts.remove(address)
        if address in self._joining_starts:
            end = allocation.end
            self._joining_starts.remove(address)
            self._joining_ends.remove(end)
            if address in self._joining_ends:
                self._run_ends.add(address)
            if end not in self._joining_starts:
                self._run_ends.remove(end)
        return allocation

    def find(self, address: int) -> Allocation | None:
        """A pointer just past the end counts: it may mark an empty tensor or the end of a loop.

        A mapping comes with the rest of its run.
        """
        start = self._starts.at_or_below(address)
        if start is None or address > (allocation := self._at[start]).end:
            return None
        if start in self._joining_starts and (end := self._run_ends.at_or_above(start + 1)):
            return Allocation(start, end - start, allocation.pool)
        return allocation

"""A set of device allocations, searched by address."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice

from msdump._format import Allocation


class Allocations:
    def __init__(self, allocations: Iterable[Allocation] = ()) -> None:
        self._sorted = sorted(allocations, key=lambda allocation: allocation.address)
        self._starts = [allocation.address for allocation in self._sorted]
        self._start_set: frozenset[int] | None = None
        self._joining: set[int] = set()

    def copy(self) -> "Allocations":
        twin = Allocations(self._sorted)
        twin._joining = set(self._joining)
        return twin

    def joins_neighbours(self, address: int) -> bool:
        return address in self._joining

    def __iter__(self) -> Iterator[Allocation]:
        return iter(self._sorted)

    def lowest_address(self) -> int:
        """Past every address if there is no allocation."""
        return self._starts[0] if self._starts else 1 << 64

    def add(self, allocation: Allocation, joins_neighbours: bool = False) -> None:
        """Drops what it overlaps: a device reset frees memory with no call per allocation."""
        first = bisect_left(self._starts, allocation.address)
        if first and self._sorted[first - 1].end > allocation.address:
            first -= 1
        last = bisect_left(self._starts, allocation.end)
        self._joining.difference_update(self._starts[first:last])
        if joins_neighbours:
            self._joining.add(allocation.address)
        self._sorted[first:last] = [allocation]
        self._starts[first:last] = [allocation.address]
        self._start_set = None

    def has_start_among(self, words: Iterable[int]) -> bool:
        if self._start_set is None:
            self._start_set = frozenset(self._starts)
        return not self._start_set.isdisjoint(words)

    def starting_at(self, address: int) -> Allocation | None:
        index = bisect_left(self._starts, address)
        return self._sorted[index] if self._starts[index : index + 1] == [address] else None

    def remove(self, address: int) -> Allocation | None:
        if allocation := self.starting_at(address):
            index = bisect_left(self._starts, address)
            self._joining.discard(address)
            del self._starts[index], self._sorted[index]
            self._start_set = None
        return allocation

    def find(self, address: int) -> Allocation | None:
        """A pointer just past the end counts: it may mark an empty tensor or the end of a loop."""
        index = bisect_right(self._starts, address)
        if index and address <= (allocation := self._sorted[index - 1]).end:
            return self._with_following(index - 1) if allocation.address in self._joining else allocation
        return None

    def _with_following(self, index: int) -> Allocation:
        """One tensor may span several mappings that touch."""
        first = last = self._sorted[index]
        for following in islice(self._sorted, index + 1, None):
            if following.address != last.end or following.address not in self._joining:
                break
            last = following
        return Allocation(first.address, last.end - first.address, first.pool)

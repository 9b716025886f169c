"""The launches of all processes, in the order of their times."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, overload

from msdump._errors import MsdumpError
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.process import Process

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Each keeps two files open while it is merged.
_MAX_MERGED_PROCESSES = 256
_LAUNCHES_PER_BATCH = 1024

# A process's number and a launch's.
Place = tuple[int, int]


class Launches(Sequence[StoredLaunch]):
    def __init__(self, processes: dict[int, Process]) -> None:
        self._by_number = processes
        self._processes = list(processes.values())
        self._count = sum(process.count for process in self._processes)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[StoredLaunch]:
        return self.walk(None)

    def __reversed__(self) -> Iterator[StoredLaunch]:
        return self.walk(None, reverse=True)

    @overload
    def __getitem__(self, index: int) -> StoredLaunch: ...
    @overload
    def __getitem__(self, index: slice) -> list[StoredLaunch]: ...
    def __getitem__(self, index: int | slice) -> StoredLaunch | list[StoredLaunch]:
        if isinstance(index, slice):
            return list(self.at(map(self._place, range(len(self))[index]), None))
        process, number = self._place(range(len(self))[index])
        return self._by_number[process].launch(number)

    def walk(self, losses: Losses | None, *, reverse: bool = False) -> Iterator[StoredLaunch]:
        """Damaged launches are noted in `losses` and left out. With None, the first one raises."""
        if not reverse and len(self._processes) <= _MAX_MERGED_PROCESSES:
            each = [process.launches(0, losses) for process in self._processes]
            return each[0] if len(each) == 1 else iter(heapq.merge(*each, key=attrgetter("time_ns")))
        for process in self._processes:
            process.lose_cut_off(losses)
        if len(self._processes) == 1:
            (only,) = self._processes
            return only.pick(itertools.chain(*map(reversed, reversed(only.stored))), losses)
        positions = range(len(self._order))
        return self.at(map(self._place, reversed(positions) if reverse else positions), losses)

    def at(self, places: Iterable[Place], losses: Losses | None) -> Iterator[StoredLaunch]:
        """Yields the launches in the order given. Each batch opens a process's files once."""
        places = iter(places)
        while batch := list(itertools.islice(places, _LAUNCHES_PER_BATCH)):
            numbers = defaultdict(list)
            for process, number in sorted(batch):
                numbers[process].append(number)
            found = {
                (process, launch.head.number): launch
                for process, wanted in numbers.items()
                for launch in self._by_number[process].pick(wanted, losses)
            }
            yield from (found[place] for place in batch if place in found)

    @cached_property
    def _firsts(self) -> "NDArray[np.intp]":
        import numpy as np

        return np.cumsum([0, *(sum(map(len, process.stored)) for process in self._processes)])

    @cached_property
    def _order(self) -> "NDArray[np.intp]":
        import numpy as np

        times = np.zeros(self._firsts[-1], np.uint64)
        for process, first, end in zip(self._processes, self._firsts, self._firsts[1:], strict=False):
            try:
                times[first:end] = process.times()
            except MsdumpError:
                continue  # reading its launches says what is wrong
        return np.argsort(times, kind="stable")

    def _place(self, position: int) -> Place:
        if len(self._processes) == 1:
            return self._processes[0].number, position
        if position >= len(self._order):
            for process in self._processes:
                process.lose_cut_off(None)
        position = int(self._order[position])
        which = int(self._firsts.searchsorted(position, side="right")) - 1
        process, position = self._processes[which], position - int(self._firsts[which])
        indexed, running = process.stored
        return process.number, position if position < len(indexed) else running[position - len(indexed)]

"""The executions of graphs in a flight window. Their kernels get records only when the window is saved."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msdump._journal.protocol import EntryWord
from msdump._record.culprits import Failure
from msdump._record.graph_tasks import Execution, GraphTask
from msdump._snapshot.ring import Ring
from msdump._snapshot.shadows import Shadowed, shadowed


class StartedKernel(NamedTuple):
    execution: Execution
    task: GraphTask
    copies: Shadowed
    # Of the entry.
    name: int


class FlightExecutions:
    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        # By the names of their entries, the oldest first.
        self._held: dict[int, Execution] = {}
        # The entry that is next to finish, and since when. The time is infinite once it has been reported.
        self._running = (0, 0.0)

    def add(self, execution: Execution, name: int) -> None:
        self._held[name] = execution

    def trim(self) -> None:
        for name in [name for name in self._held if not self._ring.holds(name)]:
            self._held.pop(name).let_go()

    def newly_hanging(self, seconds: float) -> Execution | None:
        started = (name for name in self._held if self._ring.has_mark(name, EntryWord.LANDED))
        if (name := next((name for name in started if not self._ring.is_over(name)), None)) is None:
            return None
        if self._running[0] != name:
            self._running = (name, time.monotonic())
        if time.monotonic() - self._running[1] < seconds:
            return None
        self._running = (name, math.inf)
        return self._held[name]

    def read_stamps(self, failure: Failure) -> bool:
        """Reads the stamps of the executions that may contain the failure.

        Returns whether all their copies have arrived.
        """
        names = [name for name, each in self._held.items() if each.fields["serial"] in failure.unsettled]
        for name in names:
            self._started_kernels(name)
        return all(self._held[name].is_copied or self._ring.word(name, EntryWord.IS_DROPPED) for name in names)

    def drop_after(self, execution: Execution | None, position: int | None) -> None:
        """Drops the executions after `execution`. If that is None, it drops those after the record at `position`."""
        if execution:
            serial = execution.fields["serial"]
            self._held = {name: each for name, each in self._held.items() if each.fields["serial"] <= serial}
        elif position is not None:
            self._held = {name: each for name, each in self._held.items() if each.position <= position}

    def take_latest(self, count: int) -> Iterator[StartedKernel]:
        """Returns the latest kernels, the oldest first. Every execution that has ended leaves the window."""
        ended = [name for name in self._held if self._ring.is_over(name)]
        latest = list(islice((each for name in ended[::-1] for each in self._started_kernels(name)[::-1]), count))
        for name in ended:
            del self._held[name]
        return reversed(latest)

    def _started_kernels(self, name: int) -> list[StartedKernel]:
        execution = self._held[name]
        execution.is_copied = self._ring.has_outputs(name)
        chunks, found = self._ring.copies(name)[1], []
        for task in execution.sources if execution.is_copied else ():
            if task.shadow and (copies := shadowed(self._ring, name, chunks, task.shadow)).has_started:
                found.append(StartedKernel(execution, task, copies, name))
        execution.interrupted = [each.task for each in found if not each.copies.has_ended]
        return found

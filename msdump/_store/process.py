"""The launches of one captured process.

Where a method takes `losses`, it notes damaged launches there and goes on. With None, it raises at the first.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from msdump import _format as fmt
from msdump._arguments.signature import Signature, find_signature
from msdump._errors import MsdumpError
from msdump._store.blobs import Blobs
from msdump._store.files import open_inside, read_record
from msdump._store.launch import StoredLaunch
from msdump._store.lines import CUT_SHORT, LEAST_BYTES_PER_LAUNCH, Models, open_lines, shrunk, size_of
from msdump._store.losses import Losses
from msdump._store.records import flaw_in
from msdump._store.templates import ListedLaunch
from msdump._store.timings import Timings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ENTRIES_PER_READ = 1 << 16


class Process:
    def __init__(self, blobs: Blobs, number: int, signatures: Mapping[str, Signature]) -> None:
        self.number = number
        self._root = blobs.root
        self._blobs = blobs
        self.folder = self._root / fmt.PROCESSES / str(number)
        self._signatures = signatures
        self._signature_of: dict[tuple[str, str | None], Signature | None] = {}
        self._models = Models()
        # In this order: the index takes running launches over when they finish, and follows their lines.
        running = self._read_running()
        self._indexed = size_of(self.folder / fmt.INDEX_FILE) // fmt.INDEX_ENTRY.size
        # The lines file has no room for more, whatever the index claims. One more is tried, to learn the cause.
        self._possible = min(self._indexed, size_of(self.folder / fmt.LAUNCHES_FILE) // LEAST_BYTES_PER_LAUNCH + 1)
        self._running = [running] if isinstance(running, str) else self._following_index(running)
        self.count = self._indexed + len(self._running)
        self.timings = Timings(self._root, self.folder, self._possible + len(self._running))

    def _read_running(self) -> list[fmt.LaunchRecord] | str:
        try:
            return read_record(self._root, self.folder / fmt.RUNNING_FILE, list[fmt.LaunchRecord])
        except MsdumpError as error:
            return [] if isinstance(error.__cause__, FileNotFoundError) else str(error)

    def _following_index(self, running: list[fmt.LaunchRecord]) -> list[fmt.LaunchRecord | str]:
        records: list[fmt.LaunchRecord | str] = []
        for number, record in enumerate((each for each in running if each.number >= self._indexed), self._indexed):
            flaw = flaw_in(record) if record.number == number else "its launches do not follow those of the index"
            record.template = None
            records.append(f"{self.folder / fmt.RUNNING_FILE} is damaged: {flaw}" if flaw else record)
        return records

    @cached_property
    def record(self) -> fmt.ProcessRecord:
        return read_record(self._root, self.folder / fmt.PROCESS_FILE, fmt.ProcessRecord)

    @cached_property
    def has_executions(self) -> bool:
        """Whether a record's position may differ from its launch number."""
        try:
            return self.record.graphs
        except MsdumpError:
            return False

    @property
    def prefix(self) -> str:
        """The prefix that marks a record's position, which is shown when its launch number is not known."""
        return "#" * self.has_executions

    @property
    def stored(self) -> tuple[range, range]:
        """The numbers of all launches, except those that `lose_cut_off` reports as lost."""
        return range(self._possible), range(self._indexed, self.count)

    def times(self) -> "NDArray[np.uint64]":
        """Returns the times of the stored launches.

        They never decrease, so merging processes keeps each one's order.
        """
        import numpy as np

        times = np.zeros(sum(map(len, self.stored)), np.uint64)
        if self._possible:
            with open_inside(self._root, self.folder / fmt.INDEX_FILE) as index:
                for first in range(0, self._possible, _ENTRIES_PER_READ):
                    count = min(_ENTRIES_PER_READ, self._possible - first)
                    if len(entries := index.read(count * fmt.INDEX_ENTRY.size)) < count * fmt.INDEX_ENTRY.size:
                        raise MsdumpError(shrunk(self.folder))
                    times[first : first + count] = np.frombuffer(entries, "<u8")[2::3]
        times[self._possible :] = [0 if isinstance(each, str) else each.time_ns % (1 << 64) for each in self._running]
        return np.maximum.accumulate(times, out=times)

    def launch(self, number: int) -> StoredLaunch:
        return next(self.pick([number]))

    def launches(self, first: int = 0, losses: Losses | None = None) -> Iterator[StoredLaunch]:
        yield from self.pick(range(first, self._possible), losses)
        self.lose_cut_off(losses, first)
        yield from self.pick(range(max(first, self._indexed), self.count), losses)

    def lose_cut_off(self, losses: Losses | None, first: int = 0) -> None:
        """Notes all launches that were cut off in one step, because a damaged index can claim billions."""
        if numbers := range(max(first, self._possible), self._indexed):
            try:
                with open_lines(self._root, self.folder, self._models):
                    problem = f"{self.folder / fmt.LAUNCHES_FILE} is damaged: {CUT_SHORT}"
            except MsdumpError as error:
                problem = str(error)
            self._lose(problem, numbers, losses)

    def pick(self, numbers: Iterable[int], losses: Losses | None = None) -> Iterator[StoredLaunch]:
        """Yields the launches with these numbers. Reading is fastest when the numbers increase."""
        for is_indexed, group in itertools.groupby(numbers, self._indexed.__gt__):
            with ExitStack() as files:
                try:
                    process, read = self.record, self._running_record
                    if is_indexed:
                        read = files.enter_context(open_lines(self._root, self.folder, self._models)).record
                except MsdumpError as error:
                    for number in group:
                        self._lose(str(error), range(number, number + 1), losses)
                    continue
                for number in group:
                    if isinstance(record := read(number), str):
                        self._lose(record, range(number, number + 1), losses)
                        continue
                    head = record.head if isinstance(record, ListedLaunch) else record
                    signature = self._signature(head.kernel, head.operator) if self._signatures else None
                    yield StoredLaunch(self.number, process, record, self._blobs, signature, self.timings)

    def _running_record(self, number: int) -> fmt.LaunchRecord | ListedLaunch | str:
        return self._running[number - self._indexed]

    def _signature(self, kernel: str, operator: str | None) -> Signature | None:
        if (kernel, operator) not in self._signature_of:
            self._signature_of[kernel, operator] = find_signature(self._signatures, kernel, operator)
        return self._signature_of[kernel, operator]

    def _lose(self, problem: str, numbers: range, losses: Losses | None) -> None:
        if losses is None:
            raise MsdumpError(
                f"launch {self.number}:{self.prefix}{numbers[0]} is lost: {problem}. `msdump check` lists the good ones"
            )
        losses.add(problem, self.number, numbers, prefix=self.prefix)

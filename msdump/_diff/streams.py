"""Splits captures into streams, and pairs the streams without using pids or handles."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice

from msdump._arguments.block import inline_bytes
from msdump._kernel.names import operator_of
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.process import Process

# How far apart in order of first use two streams may be, and still be paired for their likeness.
MAX_REORDERING = 32
# Reading past this many launches costs about as much as opening the files again.
_MAX_SKIPPED = 16


@dataclass
class Stream:
    """The launches of one stream. It does not keep their records in memory, because there may be millions."""

    process: Process | None = None
    device: int | None = None
    opening: int = 0
    numbers: "array[int]" = field(default_factory=lambda: array("q"))
    # An operator keeps its name when its build or its tiling key changes.
    operators: list[str] = field(default_factory=list)
    _launches: Iterator[StoredLaunch] | None = None
    _next: int = 0

    def __len__(self) -> int:
        return len(self.numbers)

    def launch(self, position: int) -> StoredLaunch:
        """Reads one launch. Reading is fastest when the positions increase."""
        assert self.process is not None
        if self._launches is None or not 0 <= position - self._next <= _MAX_SKIPPED:
            self._launches, self._next = self.process.pick(memoryview(self.numbers)[position:]), position
        launch = next(islice(self._launches, position - self._next, None))
        self._next = position + 1
        return launch

    def close(self) -> None:
        self._launches = None

    @cached_property
    def census(self) -> Counter[str]:
        return Counter(self.operators)


def paired_streams(a: StoredCapture, b: StoredCapture) -> Iterator[tuple[Stream, Stream]]:
    """Pairs the streams of two captures. A stream that has no match is paired with an empty stream."""
    ranks_a, ranks_b = _streams_by_rank(a), _streams_by_rank(b)
    for rank in sorted({*ranks_a, *ranks_b}):
        yield from _pair(ranks_a[rank], ranks_b[rank])


def takes_part(launch: StoredLaunch) -> bool:
    """Whether a launch is compared.

    Under --graphs, the executions are compared instead of the launches that only built or updated a graph.
    """
    return not (launch.process.graphs and launch.head.not_run)


def _streams_by_rank(capture: StoredCapture) -> defaultdict[int, list[Stream]]:
    ranks = defaultdict(list)
    for process in capture.processes.values():
        streams: dict[tuple[int | None, int], Stream] = {}
        for launch in filter(takes_part, process.launches()):
            if (stream := streams.get((launch.device, launch.stream))) is None:
                stream = streams[launch.device, launch.stream] = Stream(process, launch.device, _digest(launch))
                ranks[launch.rank or 0].append(stream)
            stream.numbers.append(launch.head.number)
            stream.operators.append(_operator(launch.kernel, launch.head.operator))
    return ranks


@lru_cache(maxsize=4096)
def _operator(kernel: str, listed: str | None) -> str:
    return sys.intern(listed or operator_of(kernel) or kernel)


def _digest(launch: StoredLaunch) -> int:
    """Returns a value that distinguishes streams that run the same kernels on different data."""
    record = launch.record
    values = [inline_bytes(arg, record.block) for arg in record.args if record.block and arg.kind == "value"]
    hashes = [arg.before.hash for arg in record.args if arg.before]
    blobs = [name for region in (record.dump.regions if record.dump else ()) for name in region.before.blobs]
    return hash((*values, *hashes, *sorted(blobs)))


def _pair(ours: list[Stream], theirs: list[Stream]) -> Iterator[tuple[Stream, Stream]]:
    """Threads and processes start in any order, so similarity matters more than order."""
    candidates = sorted(
        (_unlikeness(stream, theirs[j]), abs(i - j), i, j)
        for i, stream in enumerate(ours)
        for j in range(max(0, i - MAX_REORDERING), min(len(theirs), i + MAX_REORDERING + 1))
    )
    free_ours, free_theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    for *_, i, j in candidates:
        if i in free_ours and j in free_theirs:
            yield free_ours.pop(i), free_theirs.pop(j)
    yield from ((stream, Stream()) for stream in free_ours.values())
    yield from ((Stream(), stream) for stream in free_theirs.values())


def _unlikeness(a: Stream, b: Stream) -> tuple[bool, bool, bool, float]:
    shared = (a.census & b.census).total()
    return not shared, a.device != b.device, a.opening != b.opening, -shared / max(len(a), len(b))

"""One row of figures for each group of launches."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from msdump import _format as fmt
from msdump._arguments.block import with_members
from msdump._arguments.regions import is_tensor
from msdump._store.gaps import argument_gaps, has_run
from msdump._store.launch import StoredLaunch

Grouping = Literal["tiling-key", "shape", "rank", "stream", "operator", "api-name"]
# What a row stands for.
Unit = Literal["kernel", "operator", "api-name"]
Clock = Literal["device", "cpu"]
GroupValue = int | str | None

_MAX_REMEMBERED = 1024


@dataclass(frozen=True)
class Row:
    # The name of its unit. It is empty for the launches that have no such name.
    kernel: str
    group: dict[str, GroupValue]
    count: int
    # How many of them were timed. The times are None when none was.
    timed: int
    clock: Clock | None
    total_ns: int | None
    mean_ns: float | None
    median_ns: float | None
    p99_ns: int | None
    # Of all the launches; None when their arguments are unknown.
    bytes: int | None
    # Some size is a guess, so the bytes may be too many.
    bytes_guessed: bool
    bytes_per_second: float | None
    # Calls that only put the kernel into a graph or a model. They are in the count, but moved no bytes.
    not_run: int
    # Launches whose tensors were seen only in part, so the bytes may be too few.
    seen_in_part: int
    # The aclnn calls that its launches were made in.
    calls: int


def clock_of(launch: StoredLaunch) -> Clock:
    return "cpu" if launch.process.simulated else "device"


def group_key(grouping: Grouping | Unit) -> str:
    return grouping.replace("-", "_")


def kernel_table(launches: Iterable[StoredLaunch], by: Sequence[Grouping] = (), unit: Unit = "kernel") -> list[Row]:
    """Sorts the rows by total time, longest first. Rows without times are sorted by their number of launches."""
    groups: dict[tuple[str, Clock, tuple[GroupValue, ...]], _Sums] = {}
    # By the id of a record's arguments, which the launches that repeat it share, and which the entry keeps alive.
    known: dict[int, tuple[list[fmt.ArgRecord], _Tensors | None]] = {}
    name_of = attrgetter(group_key(unit))
    for launch in launches:
        args = launch.arg_records()
        if id(args) not in known:
            if len(known) == _MAX_REMEMBERED:
                known.clear()
            known[id(args)] = args, None if launch.arg_block is None else _Tensors(args)
        tensors = known[id(args)][1]
        key = (name_of(launch) or "", clock_of(launch), tuple([_GROUP_VALUE[name](launch, tensors) for name in by]))
        if key not in groups:
            groups[key] = _Sums()
        if launch.head.call is not None:
            groups[key].add_call(launch)
        if has_run(launch.record):
            groups[key].add(launch.duration_ns, tensors)
        else:
            groups[key].add_not_run()
    names = list(map(group_key, by))
    rows = (
        sums.row(kernel, clock, dict(zip(names, values, strict=True)))
        for (kernel, clock, values), sums in groups.items()
    )
    return sorted(rows, key=lambda row: (-(row.total_ns or 0), -row.count, row.kernel))


class _Tensors:
    def __init__(self, args: list[fmt.ArgRecord]) -> None:
        self.args = [arg for arg in with_members(args) if is_tensor(arg) and arg.role is None]
        self.size = sum(arg.data_size for arg in self.args)
        self.is_guessed = any(arg.size_source in ("allocation", "unknown") for arg in self.args)
        self.is_partial = any(gap.code in ("cut", "unfollowed-pointers") for gap in argument_gaps(args))


def _shapes(_: StoredLaunch, tensors: _Tensors | None) -> str | None:
    return ", ".join(map(_shape, tensors.args)) if tensors and tensors.args else None


def _shape(arg: fmt.ArgRecord) -> str:
    return f"{arg.data_size} B" if arg.shape is None else "x".join(map(str, arg.shape)) or "scalar"


def _stream(launch: StoredLaunch, _: _Tensors | None) -> str:
    """A stream handle is unique only within its process, and the null handle is a different stream on each device."""
    device = "" if launch.stream or launch.device is None else f" on device {launch.device}"
    return f"{launch.process_number}:{launch.stream:#x}{device}"


_GROUP_VALUE: dict[Grouping, Callable[[StoredLaunch, _Tensors | None], GroupValue]] = {
    "tiling-key": lambda launch, _: launch.tiling_key,
    "shape": _shapes,
    "rank": lambda launch, _: launch.rank,
    "stream": _stream,
    "operator": lambda launch, _: launch.operator,
    "api-name": lambda launch, _: launch.api_name,
}


@dataclass
class _Sums:
    count: int = 0
    durations: "array[int]" = field(default_factory=lambda: array("Q"))
    bytes: int | None = None
    guessed: bool = False
    not_run: int = 0
    seen_in_part: int = 0
    # Over the launches that have both a time and a size.
    rated_bytes: int = 0
    rated_ns: int = 0
    calls: int = 0
    # By process and thread, since a thread makes one call after another.
    last_calls: dict[tuple[int, int], str | None] = field(default_factory=dict)

    def add_call(self, launch: StoredLaunch) -> None:
        thread = (launch.process_number, launch.thread)
        self.calls += self.last_calls.get(thread) != (call := launch.call_id)
        self.last_calls[thread] = call

    def add_not_run(self) -> None:
        self.count += 1
        self.not_run += 1

    def add(self, duration_ns: int | None, tensors: _Tensors | None) -> None:
        self.count += 1
        if duration_ns is not None:
            self.durations.append(duration_ns)
        if tensors is None:
            return
        self.bytes = (self.bytes or 0) + tensors.size
        self.guessed |= tensors.is_guessed
        self.seen_in_part += tensors.is_partial
        if duration_ns is not None:
            self.rated_bytes += tensors.size
            self.rated_ns += duration_ns

    def row(self, kernel: str, clock: Clock, group: dict[str, GroupValue]) -> Row:
        import numpy as np

        times = np.frombuffer(self.durations, np.uint64)
        timed = len(times)
        return Row(
            kernel=kernel,
            group=group,
            count=self.count,
            timed=timed,
            clock=clock if timed else None,
            total_ns=sum(self.durations) if timed else None,
            mean_ns=float(times.mean()) if timed else None,
            median_ns=float(np.median(times)) if timed else None,
            p99_ns=int(np.percentile(times, 99, method="inverted_cdf")) if timed else None,
            bytes=self.bytes,
            bytes_guessed=self.guessed,
            bytes_per_second=self.rated_bytes * 1e9 / self.rated_ns if self.rated_ns else None,
            not_run=self.not_run,
            seen_in_part=self.seen_in_part,
            calls=self.calls,
        )

"""Launches as a trace in the JSON Trace Event Format, which Perfetto and chrome://tracing open."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from msdump._errors import MsdumpError
from msdump._export.processes import ALL_DAMAGED, by_process
from msdump._export.staging import staged_file
from msdump._stats.table import clock_of
from msdump._store.capture import StoredCapture
from msdump._store.files import open_private
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._units import counted

Event = dict[str, Any]
_Clock = Literal["device", "cpu", "host"]

_LABELS: dict[_Clock, str] = {"device": "device time", "cpu": "CPU time, simulated", "host": "host launch time"}
# Above every pid of Linux.
_SPARE_PIDS = 1 << 22


def write_perfetto(
    capture: StoredCapture,
    launches: Sequence[StoredLaunch],
    path: Path,
    progress: Callable[[str], None],
    losses: Losses | None,
) -> list[str]:
    with staged_file(path) as staged, open_private(staged, "x") as file:
        # Microseconds since 1970 would lose their fractions in a double, and Perfetto drops negative times.
        starts = (_start(launch) for _, group in by_process(capture, launches, Losses()) for launch in group)
        trace = _Trace(min(starts, default=0))
        about = msgspec.json.encode({"origin_unix_ns": str(trace.origin)})
        file.write(b'{"displayTimeUnit":"ns","otherData":%b,"traceEvents":[' % about)
        separator = b"\n"
        for first, group in by_process(capture, launches, losses):
            for event in trace.events(first, group):
                file.write(separator + msgspec.json.encode(event))
                separator = b",\n"
                progress(f"{trace.clocks.total()} of {len(launches)} exported")
        if not trace.clocks:
            raise MsdumpError(ALL_DAMAGED)
        file.write(b"\n]}\n")
    remarks = []
    if untimed := trace.clocks["host"]:
        remarks.append(
            f"there is no kernel time for {counted(untimed, 'launch')}, so the trace shows only when the host made "
            "the launch call. Capture with `msdump run --profile` to time kernels"
        )
    if trace.clocks["cpu"]:
        remarks.append("times from the simulated runtime are CPU times, and say nothing about an NPU")
    return remarks


def _start(launch: StoredLaunch) -> int:
    return launch.timing.start_ns if launch.timing else launch.time_ns


class _Trace:
    def __init__(self, origin: int) -> None:
        self.origin = origin
        self.clocks: Counter[_Clock] = Counter()
        self._pids: set[int] = set()
        self._tids = itertools.count(1)

    def events(self, first: StoredLaunch, launches: Iterator[StoredLaunch]) -> Iterator[Event]:
        """Yields the trace events of one process."""
        number = first.process_number
        # Processes on different hosts may share a pid.
        pid = first.pid if 0 < first.pid < _SPARE_PIDS and first.pid not in self._pids else _SPARE_PIDS + number
        self._pids.add(pid)
        rank = "" if first.rank is None else f"rank {first.rank}, "
        yield _name("process_name", pid, 0, f"{rank}process {number} on {first.host}")

        # For each stream, its tracks and when their last slices end. Perfetto drops a slice that overlaps another.
        streams: dict[tuple[int | None, int, _Clock], dict[int, int]] = {}
        for launch in launches:
            clock: _Clock = clock_of(launch) if launch.timing else "host"
            start, duration = _start(launch), launch.duration_ns or 0
            tracks = streams.setdefault((launch.device, launch.stream, clock), {})
            tid = next((tid for tid, end in tracks.items() if end <= start or clock == "host"), None)
            if tid is None:
                tid = next(self._tids)
                device = "" if launch.device is None else f"device {launch.device} "
                name = f"{device}stream {launch.stream:#x} ({_LABELS[clock]}){', overlapping' if tracks else ''}"
                yield _name("thread_name", pid, tid, name)
            tracks[tid] = start + duration
            self.clocks[clock] += 1
            yield {
                "ph": "X",
                "name": launch.kernel_name,
                "cat": "kernel" if launch.timing else "launch",
                "pid": pid,
                "tid": tid,
                "ts": (start - self.origin) / 1000,
                "dur": duration / 1000,
                "args": _details(launch, clock),
            }


def _name(kind: str, pid: int, tid: int, name: str) -> Event:
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}}


def _details(launch: StoredLaunch, clock: _Clock) -> dict[str, object]:
    details = {
        "launch": launch.id,
        "symbol": None if launch.kernel == launch.kernel_name else launch.kernel,
        "clock": _LABELS[clock],
        "api": launch.api,
        "block_dim": launch.block_dim,
        # As text, since a key may have more digits than a double.
        "tiling_key": None if launch.tiling_key is None else str(launch.tiling_key),
        "dumped": launch.dumped,
        "graph": launch.graph,
        "error": launch.error,
    }
    return {name: value for name, value in details.items() if value is not None}

"""A schedule in the JSON Trace Event Format, which Perfetto opens: a process for each core, a thread for each pipe."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from msdump._errors import MsdumpError
from msdump._replay.inside.counting import shortfall_of
from msdump._replay.inside.rates import CAVEAT, CYCLES_PER_NS
from msdump._replay.inside.schedule import Schedule
from msdump._replay.inside.vocabulary import PIPES
from msdump._replay.places import spelled
from msdump._store.files import write_pieces

_OPENING = b'{"displayTimeUnit":"ns","otherData":{"generator":"msdump replay --trace",'
_EVENTS_AT_A_TIME = 1 << 14


def check_destination(path: Path) -> None:
    """Refuses to replace any file except an earlier trace."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_OPENING)) in (b"", _OPENING):
                    return
        if path.exists():
            raise MsdumpError(f"{path} exists and is not a trace from replay: remove it, or give --trace another file")
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}. Give --trace another file") from error


def write_trace(path: Path, schedule: Schedule, launch: str, kernel: str) -> None:
    about = {"launch": launch, "kernel": kernel, "clock": f"each time is {CAVEAT}"}
    if shortfall := shortfall_of(schedule.log):
        about["incomplete"] = shortfall
    write_trace_file(path, _pieces(schedule, about))


def write_trace_file(path: Path, pieces: Iterable[bytes]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_pieces(path, pieces)
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}. Give --trace another file") from error


def _pieces(schedule: Schedule, about: dict[str, str]) -> Iterator[bytes]:
    yield _OPENING + json.dumps(about)[1:].encode() + b',"traceEvents":[\n'
    yield ",\n".join(map(json.dumps, _names(schedule, "incomplete" in about))).encode()
    yield from _slices(schedule)
    yield b"\n]}\n"


def _ids(core: int, pipe: int) -> tuple[int, int]:
    """Perfetto keeps 0 for the idle task, and wants a thread's number to be unique."""
    pid = (core + 1) * 10
    return pid, pid + 1 + pipe


def _names(schedule: Schedule, is_incomplete: bool) -> Iterator[dict[str, object]]:
    tracks = np.unique(schedule.core * len(PIPES) + schedule.log.steps["pipe"]).tolist()
    for core in range(schedule.core_count):
        name = f"core {core} (time is {CAVEAT}{'; the launch is incomplete' * is_incomplete})"
        yield {"ph": "M", "name": "process_name", "pid": _ids(core, 0)[0], "tid": 0, "args": {"name": name}}
    for core, pipe in (divmod(track, len(PIPES)) for track in tracks):
        pid, tid = _ids(core, pipe)
        yield {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": PIPES[pipe]}}


def _slices(schedule: Schedule) -> Iterator[bytes]:
    """Builds the JSON as text, because an encoder takes several times as long for a million events."""

    @cache
    def shared(number: int, core: int, pipe: int) -> str:
        site = schedule.log.sites[number]
        file, line = site.place
        pid, tid = _ids(core, pipe)
        name = f"{site.call} {Path(file).name}:{line}" if file else site.call
        event = {"ph": "X", "name": name, "cat": "estimate", "pid": pid, "tid": tid}
        return json.dumps(event | {"args": {"source": spelled(site.place)}}, separators=(",", ":"))[:-2]

    steps = schedule.log.steps
    # Whole nanoseconds, because Perfetto drops a slice that rounding makes overlap the next.
    start, end = (np.rint(cycles / CYCLES_PER_NS) for cycles in (schedule.start, schedule.end))
    first_cube_core = schedule.log.first_cube_core or 0
    blocks = steps["block"] - first_cube_core * (steps["block"] >= first_cube_core)
    columns = (
        *(steps["site"], schedule.core, steps["pipe"], blocks, steps["bytes"], schedule.is_critical),
        *(start / 1000, (end - start) / 1000),
    )
    for first in range(0, steps.size, _EVENTS_AT_A_TIME):
        rows = zip(*(column[first : first + _EVENTS_AT_A_TIME].tolist() for column in columns), strict=True)
        yield "".join(
            f',\n{shared(site, core, pipe)},"block":{block},"bytes":{size},'
            f'"critical":{"true" if is_critical else "false"}}},"ts":{ts:.3f},"dur":{dur:.3f}}}'
            for site, core, pipe, block, size, is_critical, ts, dur in rows
        ).encode()

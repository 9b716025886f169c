"""A schedule reduced to what a page can draw, whatever the size of the launch."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from msdump._replay.inside.rates import CYCLES_PER_NS
from msdump._replay.inside.schedule import Schedule
from msdump._replay.inside.vocabulary import PIPES
from msdump._store.arrays import Array

_MAX_CORES = 8
_MAX_BARS = 600

_Whole = Annotated[int, Meta(ge=0, le=1 << 53)]
_Time = Annotated[float, Meta(ge=0, le=1e18)]
# Start and end in estimated ns, the label's number, how many instructions, and whether one is on the critical path.
Bar = tuple[_Time, _Time, _Whole, _Whole, bool]


@dataclass(frozen=True)
class Row:
    core: _Whole
    pipe: str
    bars: Annotated[list[Bar], Meta(max_length=_MAX_BARS)]


@dataclass(frozen=True)
class PipeChart:
    rows: Annotated[list[Row], Meta(max_length=_MAX_CORES * len(PIPES))]
    # A call with its line.
    labels: list[str]
    cores_left_out: _Whole


def chart_of(schedule: Schedule) -> PipeChart:
    steps, ends = schedule.log.steps, schedule.end
    # The core that ends last bounds the launch, so it is always among them.
    last = schedule.core[ends.argmax()].item() if steps.size else 0
    busy = np.unique(schedule.core).tolist()
    cores = sorted(sorted(busy, key=lambda core: core != last)[:_MAX_CORES])
    labels: dict[str, int] = {}
    rows = []
    for core in cores:
        on_core = np.flatnonzero(schedule.core == core)
        for pipe in np.unique(steps["pipe"][on_core]).tolist():
            bars: list[Bar] = []
            for members in _groups(schedule, on_core[steps["pipe"][on_core] == pipe]):
                site = schedule.log.sites[int(np.bincount(steps["site"][members], schedule.cycles[members]).argmax())]
                text = f"{site.call} at {site.place[0]}:{site.place[1]}" if site.place[0] else site.call
                label = labels.setdefault(text, len(labels))
                start, end = (
                    round(int(at) / CYCLES_PER_NS, 1) for at in (schedule.start[members[0]], ends[members[-1]])
                )
                bars.append((start, end, label, members.size, bool(schedule.is_critical[members].any())))
            rows.append(Row(core, PIPES[pipe], bars))
    return PipeChart(rows, list(labels), len(busy) - len(cores))


def _groups(schedule: Schedule, members: Array) -> list[Array]:
    """Where a pipe has too many instructions, those that start in one stretch of time share a bar."""
    if members.size <= _MAX_BARS:
        return np.split(members, members.size)
    stretch = schedule.start[members] * _MAX_BARS // schedule.length
    return np.split(members, np.flatnonzero(np.diff(stretch)) + 1)

"""Walks a capture once, and decides what fits into the page."""

import base64
import json
import shlex
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from msdump._errors import MsdumpError
from msdump._format import Culprit
from msdump._reasons import sentence
from msdump._report.comparisons import MAX_NOTICES, Comparison, Notice, Progress, shortened
from msdump._report.details import launch_details, launch_tensors, state_of
from msdump._stats.table import clock_of, kernel_table
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.upgrade import culprits_of
from msdump._store.verify import skipping_if_damaged
from msdump._units import counted

MAX_LISTED = 250_000
MAX_KERNELS = 1000
MAX_CHARTS = 32
# The page unpacks the details of this many launches at a time.
_LAUNCHES_PER_BUNDLE = 256
_COLUMNS = (
    "process",
    "number",
    "execution",
    "kernel",
    "lane",
    "state",
    "label",
    "differs",
    "launched",
    "start",
    "duration",
    "operator",
)


@dataclass
class Content:
    launches: int
    dumped: int
    kernels: int
    processes: int
    commands: list[str]
    culprits: list[Notice]
    warnings: list[str]
    comparison: Comparison
    left_out: list[str]
    # For the scripts, as `packed` gives it.
    data: dict[str, Any]


def packed(value: object) -> str:
    """Base64 cannot end a script element, whatever names are inside."""
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()


def gather(
    capture: StoredCapture,
    comparison: Comparison,
    named: Sequence[str],
    max_drawn: int,
    progress: Progress,
    losses: Losses,
) -> Content:
    asked = [capture.launch(text) for text in named]
    if bare := next((launch for launch in asked if not launch.dumped), None):
        raise MsdumpError(f"launch {bare.id} has no tensors to draw ({state_of(bare)}): leave it out of --launch")
    runs = capture.inspect(losses)
    culprits = [_culprit(each) for run in runs for each in culprits_of(run)]
    suspects = [each.launch for each in culprits if each.launch] + comparison.notable[:MAX_NOTICES]
    linked = [notice.launch for notice in comparison.notices if notice.launch]
    listing = _Listing(comparison, {*suspects, *linked, *(launch.id for launch in asked)})
    rows = kernel_table(listing.walk(capture, progress, losses))
    readable = len(capture.launches) - losses.count
    blamed = {culprit.launch for culprit in culprits}
    culprits += [failure for failure in listing.failures if failure.launch not in blamed]

    failed = [failure.launch for failure in listing.failures]
    by_interest = chain(suspects, failed, comparison.notable, listing.first_dumped.values(), listing.dumped)
    drawable = dict.fromkeys(each for each in by_interest if each in listing.dumped)
    drawn = dict.fromkeys(chain((launch.id for launch in asked), islice(drawable, max_drawn)))
    tensors = {}
    for launch in map(capture.launch, drawn):
        with skipping_if_damaged(launch, None if launch in asked else losses):
            tensors[launch.id] = packed(launch_tensors(launch, comparison, progress))
    charts = ((launch.id, comparison.chart(launch)) for launch in map(capture.launch, tensors))
    pipes = {name: packed(asdict(chart)) for name, chart in islice(filter(itemgetter(1), charts), MAX_CHARTS) if chart}

    folder = shlex.quote(str(capture.path))
    left_out = []
    if undrawn := listing.dumped_count - len(drawn):
        left_out.append(
            f"the tensors of {undrawn:,} of {listing.dumped_count:,} dumped launches. "
            "Add --launch LAUNCH for one of them, or raise --draw"
        )
    if any(chart for _, chart in charts):
        left_out.append(f"the pipes of all but {MAX_CHARTS} launches. Add --launch LAUNCH for another")
    if unlisted := readable - listing.count:
        left_out.append(
            f"{unlisted:,} launches at the ends of their processes, which only the kernel table counts. "
            f"`msdump ls {folder}` lists all, and --launch LAUNCH adds one"
        )
    if len(rows) > MAX_KERNELS:
        left_out.append(f"the last {len(rows) - MAX_KERNELS:,} rows of the kernel table. See `msdump stats {folder}`")
    damage = f"the capture is damaged, which costs {counted(losses.count, 'launch')}: see `msdump check {folder}`"
    warnings = [damage] * bool(losses)
    if not all(run.has_ended for run in runs):
        warnings.append("a run is still going or was cut short, so launches may be missing")
    warnings += [sentence(warning) for run in runs for warning in run.warnings]
    overview = {
        **listing.overview(),
        "folder": folder,
        "table": [asdict(row) for row in rows[:MAX_KERNELS]],
        "culprits": [culprit.launch for culprit in culprits if culprit.launch],
        "opening": next(chain((launch.id for launch in asked), suspects, failed, tensors), None),
    }
    return Content(
        launches=readable,
        dumped=listing.dumped_count,
        kernels=len({row.kernel for row in rows}),
        processes=len(capture.processes),
        commands=list(dict.fromkeys(shlex.join(run.command) for run in runs))[:MAX_NOTICES],
        culprits=shortened(culprits, "`msdump ls` names them"),
        warnings=[
            each.text
            for texts in (warnings, comparison.warnings)
            for each in shortened([Notice(text) for text in texts], "see `msdump ls`")
        ],
        comparison=comparison,
        left_out=left_out,
        data={"overview": packed(overview), "details": listing.bundles, "tensors": tensors, "pipes": pipes},
    )


def _culprit(culprit: Culprit) -> Notice:
    return Notice(f"({culprit.kernel}) {sentence(culprit.reason)}", culprit.launch_id)


@dataclass
class _CallSums:
    """Of the aclnn calls of one name."""

    calls: int = 0
    launches: int = 0
    total_ns: int | None = None

    def add(self, launch: StoredLaunch) -> None:
        self.calls += launch.call_id == launch.id
        self.launches += 1
        if (duration_ns := launch.duration_ns) is not None:
            self.total_ns = (self.total_ns or 0) + duration_ns


class _Listing:
    """The launches as columns, which pack and load far faster than a record for each."""

    def __init__(self, comparison: Comparison, wanted: set[str]) -> None:
        self.count = self.dumped_count = 0
        self.bundles: list[str] = []
        self.failures: list[Notice] = []
        # Of the listed launches, in order.
        self.dumped: dict[str, None] = {}
        self.first_dumped: dict[str, str] = {}
        self._comparison = comparison
        self._wanted = wanted
        self._origin_ns = 0
        self._columns: dict[str, list[int | None]] = {name: [] for name in _COLUMNS}
        self._kernels: dict[str, int] = {}
        self._states: dict[str, int] = {}
        self._labels: dict[str, int] = {}
        self._operators: dict[tuple[str | None, str | None], int] = {}
        self._calls: defaultdict[str, _CallSums] = defaultdict(_CallSums)
        self._lanes: dict[tuple[int | None, int, int | None, int, str], int] = {}
        self._details: list[dict[str, Any]] = []

    def walk(self, capture: StoredCapture, progress: Progress, losses: Losses) -> Iterator[StoredLaunch]:
        processes = sorted(capture.processes.values(), key=lambda process: process.count)
        firsts = (launch for process in processes for launch in islice(process.launches(0, Losses()), 1))
        self._origin_ns = min((launch.time_ns for launch in firsts), default=0)
        for done, process in enumerate(processes):
            # Smaller processes come first, and leave what they do not need to the others.
            share = (MAX_LISTED - self.count) // (len(processes) - done)
            for number, launch in enumerate(process.launches(0, losses)):
                if number < share or launch.id in self._wanted or launch.error is not None:
                    details = None
                    with skipping_if_damaged(launch, losses):
                        details = launch_details(launch, self._comparison)
                    if details is None:
                        continue
                    self._add(launch, details)
                if launch.api_name:
                    self._calls[launch.api_name].add(launch)
                self.dumped_count += launch.dumped
                progress(f"read {counted(number + 1, 'launch')} of process {process.number}")
                yield launch
        self._close_bundle()

    def overview(self) -> dict[str, Any]:
        ranked = sorted(self._calls.items(), key=lambda item: (-(item[1].total_ns or 0), -item[1].launches, item[0]))
        lane_fields = ("rank", "process", "device", "stream", "clock")
        return {
            "columns": self._columns,
            "kernels": list(self._kernels),
            "states": list(self._states),
            "labels": list(self._labels),
            "operators": [{"call": call, "text": text} for call, text in self._operators],
            "calls": [{"name": name, **asdict(sums)} for name, sums in ranked[:MAX_KERNELS]],
            "lanes": [dict(zip(lane_fields, lane, strict=True)) | {"stream": f"{lane[3]:#x}"} for lane in self._lanes],
            "perBundle": _LAUNCHES_PER_BUNDLE,
        }

    def _add(self, launch: StoredLaunch, details: dict[str, Any]) -> None:
        state, timing, standing = state_of(launch), launch.timing, self._comparison.standing(launch)
        lane = (launch.rank, launch.process_number, launch.device, launch.stream, clock_of(launch))
        row = (
            launch.process_number,
            launch.head.launch_number,
            launch.execution,
            self._kernels.setdefault(launch.kernel, len(self._kernels)),
            self._lanes.setdefault(lane, len(self._lanes)),
            self._states.setdefault(state, len(self._states)),
            self._labels.setdefault(standing.label, len(self._labels)),
            int(standing.differs),
            launch.time_ns - self._origin_ns,
            (timing.start_ns if timing else launch.time_ns) - self._origin_ns,
            launch.duration_ns,
            self._operators.setdefault((launch.api_name, launch.operator_label), len(self._operators)),
        )
        for column, value in zip(self._columns.values(), row, strict=True):
            column.append(value)
        self.count += 1
        if launch.error is not None:
            self.failures.append(Notice(f"{launch.kernel} {state}", launch.id))
        if launch.dumped:
            self.dumped[launch.id] = None
            self.first_dumped.setdefault(launch.kernel, launch.id)
        self._details.append(details)
        if len(self._details) == _LAUNCHES_PER_BUNDLE:
            self._close_bundle()

    def _close_bundle(self) -> None:
        self.bundles.append(packed(self._details))
        self._details = []

"""The launches as columns, which pack and load far faster than a record for each."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from msdump._kernel.demangling import readable_name
from msdump._report.comparisons import Comparison, Progress
from msdump._report.details import launch_details, state_of
from msdump._report.faults import Faults
from msdump._report.nan_search import NanSearch
from msdump._report.nan_sightings import Sighting
from msdump._report.nan_wording import label_of
from msdump._stats.table import clock_of
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.verify import skipping_if_damaged
from msdump._units import counted

MAX_LISTED = 250_000
MAX_KERNELS = 1000
# The page unpacks the details of this many launches at a time.
_LAUNCHES_PER_BUNDLE = 256
_LANE_FIELDS = ("rank", "process", "pid", "device", "stream", "clock")


def packed(value: object) -> str:
    """Base64 cannot end a script element, whatever names are inside."""
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()


@dataclass
class _CallSums:
    """The totals of the aclnn calls that have one name."""

    calls: int = 0
    launches: int = 0
    total_ns: int | None = None

    def add(self, launch: StoredLaunch) -> None:
        self.calls += launch.call_id == launch.id
        self.launches += 1
        if (duration_ns := launch.duration_ns) is not None:
            self.total_ns = (self.total_ns or 0) + duration_ns


class Listing:
    def __init__(self, comparison: Comparison, faults: Faults, wanted: set[str]) -> None:
        """The launches in `wanted` are listed even past the limit, as are faults and the first NaN."""
        self.count = self.dumped_count = 0
        self.bundles: list[str] = []
        self.nans = NanSearch()
        # Of the listed launches whose tensors can be read, in order.
        self.drawable: dict[str, None] = {}
        self.first_drawable: dict[str, str] = {}
        self._comparison = comparison
        self._faults = faults
        self._wanted = wanted
        self._columns: defaultdict[str, list[Any]] = defaultdict(list)
        # For the columns whose values recur: each value's number.
        self._numbers: defaultdict[str, dict[Any, int]] = defaultdict(dict)
        self._calls: defaultdict[str, _CallSums] = defaultdict(_CallSums)
        self._details: list[dict[str, Any]] = []

    def walk(self, capture: StoredCapture, progress: Progress, losses: Losses) -> Iterator[StoredLaunch]:
        """Yields every launch that can be read, listed or not."""
        processes = sorted(capture.processes.values(), key=lambda process: process.count)
        for done, process in enumerate(processes):
            # Smaller processes come first, and leave what they do not need to the others.
            share = (MAX_LISTED - self.count) // (len(processes) - done)
            for number, launch in enumerate(process.launches(0, losses)):
                if not self._take(launch, losses, has_room=number < share):
                    continue
                if launch.api_name:
                    self._calls[launch.api_name].add(launch)
                self.dumped_count += launch.dumped
                progress(f"read {counted(number + 1, 'launch')} of process {process.number}")
                yield launch
        self._close_bundle()

    def overview(self) -> dict[str, Any]:
        ranked = sorted(self._calls.items(), key=lambda item: (-(item[1].total_ns or 0), -item[1].launches, item[0]))
        columns, values = self._columns, self._numbers
        # A kernel's start is on the device's clock, by which it can lie a little before the first launch call.
        origin = min(columns["launched"] + columns["start"], default=0)
        return {
            "columns": columns | {name: [time - origin for time in columns[name]] for name in ("launched", "start")},
            "symbols": list(values["kernel"]),
            "kernels": list(map(readable_name, values["kernel"])),
            "states": [{"text": text, "isDumped": is_dumped} for text, is_dumped in values["state"]],
            "marks": [[{"flag": flag, "text": text} for flag, text in marks] for marks in values["mark"]],
            "operators": [{"call": call, "text": text} for call, text in values["operator"]],
            "lanes": [dict(zip(_LANE_FIELDS, lane, strict=True)) for lane in values["lane"]],
            "calls": [{"name": name, **asdict(sums)} for name, sums in ranked[:MAX_KERNELS]],
            "perBundle": _LAUNCHES_PER_BUNDLE,
        }

    def _take(self, launch: StoredLaunch, losses: Losses, *, has_room: bool) -> bool:
        """Returns False for a launch that is too damaged to list. One with damaged tensors is still listed."""
        lost, sighting, is_milestone, details = losses.count, None, False, None
        with skipping_if_damaged(launch, losses):
            sighting, is_milestone = self.nans.look_at(launch)
        is_sound = losses.count == lost
        fault = self._faults.look_at(launch)
        if not (has_room or fault or is_milestone or launch.id in self._wanted):
            return True
        with skipping_if_damaged(launch, losses if is_sound else Losses()):
            details = launch_details(launch, self._comparison, sighting)
        if details is None:
            return False
        self._add(launch, fault, sighting)
        if launch.dumped and is_sound:
            self.drawable[launch.id] = None
            self.first_drawable.setdefault(launch.kernel, launch.id)
        self._details.append(details)
        if len(self._details) == _LAUNCHES_PER_BUNDLE:
            self._close_bundle()
        return True

    def _add(self, launch: StoredLaunch, fault: str, sighting: Sighting | None) -> None:
        timing, standing = launch.timing, self._comparison.standing(launch)
        # The gravest first. A flag gives the launch its colour.
        marks = [("fault", fault)] * bool(fault)
        marks += [("nan" * sighting.is_sure, label_of(sighting))] if sighting else []
        marks += [("differs" * standing.differs, standing.label)] * bool(standing.label)
        stream = f"{launch.stream:#x}"
        recurring: dict[str, Hashable] = {
            "kernel": launch.kernel,
            "lane": (launch.rank, launch.process_number, launch.pid, launch.device, stream, clock_of(launch)),
            "state": (state_of(launch), launch.dumped),
            "mark": tuple(marks),
            "operator": (launch.api_name, launch.operator_label),
        }
        for name, value in recurring.items():
            self._columns[name].append(self._numbers[name].setdefault(value, len(self._numbers[name])))
        plain = {
            "process": launch.process_number,
            "number": launch.head.launch_number,
            "execution": launch.execution,
            "launched": launch.time_ns,
            "start": timing.start_ns if timing else launch.time_ns,
            "duration": timing.duration_ns if timing else None,
        }
        for name, number in plain.items():
            self._columns[name].append(number)
        self.count += 1

    def _close_bundle(self) -> None:
        self.bundles.append(packed(self._details))
        self._details = []

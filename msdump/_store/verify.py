"""Verifies a capture's blobs, and that its records fit them."""

import math
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from msdump import _format as fmt
from msdump._arguments.block import with_members
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.blob_scan import BlobScan
from msdump._store.blobs import Blobs
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.lines import LEAST_BYTES_PER_LAUNCH, size_of
from msdump._store.losses import Losses
from msdump._store.timings import Timings
from msdump._tiling import layout
from msdump._units import counted, format_size

_MAX_REMEMBERED = 1 << 14
_LAUNCHES_PER_PROGRESS = 1024


@dataclass
class Findings:
    losses: Losses = field(default_factory=Losses)
    warnings: list[str] = field(default_factory=list)
    # By process: the first and the last number of each stretch of good launches, in turn.
    good: dict[int, "array[int]"] = field(default_factory=dict)
    blobs: int = 0
    blob_bytes: int = 0


def verify(capture: StoredCapture, progress: Callable[[str], None]) -> Findings:
    found = Findings()
    verifier = _Verifier(capture.blobs)
    for size in verifier.scan.run():
        found.blobs += 1
        found.blob_bytes += size
        progress(f"{format_size(found.blob_bytes)} of blobs read")
    runs = capture.inspect(found.losses)
    for process in capture.processes.values():
        good = found.good[process.number] = array("q")
        for launch in process.launches(0, found.losses):
            number = launch.head.number
            if problem := verifier.problem_with(launch):
                found.losses.add_launch(problem, launch.id)
            elif good and good[-1] == number - 1:
                good[-1] = number
            else:
                good.extend((number, number))
            if number % _LAUNCHES_PER_PROGRESS == 0:
                progress(f"checking launch {launch.id}")
    for run in runs:
        _note_missing_launches(capture.blobs.root, run, found.losses)
        _note_missing_times(capture.blobs.root, run, found.losses)
    # Damage that no launch needs still tells of a bad disk or copy.
    named = {loss.problem for loss in found.losses.all}
    for problem in verifier.scan.problems:
        if problem not in named:
            found.losses.add(problem)
    if unfinished := sum(not run.has_ended for run in runs):
        found.warnings.append(
            f"the capture has {counted(unfinished, 'run')} that may still be running or may have been interrupted, so "
            "launches may be missing"
        )
    return found


def _note_missing_launches(root: Path, run: fmt.RunRecord, losses: Losses) -> None:
    """Looks at the files as they are now, since the run may have ended after the capture was opened."""
    for process, written in run.launches.items():
        index = root / fmt.PROCESSES / str(process) / fmt.INDEX_FILE
        listed = 0
        with suppress(OSError):
            listed = index.stat().st_size // fmt.INDEX_ENTRY.size
        if listed < written:
            problem = f"{index} lists {listed} of the {counted(written, 'launch')} that its run wrote"
            losses.add(problem, process, range(listed, written))


def _note_missing_times(root: Path, run: fmt.RunRecord, losses: Losses) -> None:
    """An entry that is cut off or wiped looks like that of a launch that was not timed."""
    for process, written in run.timed.items():
        folder = root / fmt.PROCESSES / str(process)
        timings = Timings(root, folder, launches := size_of(folder / fmt.LAUNCHES_FILE) // LEAST_BYTES_PER_LAUNCH)
        held = 0
        with suppress(MsdumpError):
            held = sum(timings.count(launches))
        # Without its lines a process has lost more than its times, and that is said already.
        if held < written <= launches:
            losses.add(f"{timings.path} holds {held} of the {counted(written, 'kernel time')} that its run wrote")


@contextmanager
def skipping_if_damaged(launch: StoredLaunch, losses: Losses | None) -> Iterator[None]:
    """An error inside becomes a loss if the launch is damaged. A launch that gives no error is not read twice."""
    try:
        yield
    except MsdumpError:
        if losses is None or (problem := _Verifier(launch.blobs).problem_with(launch)) is None:
            raise
        losses.add_launch(problem, launch.id)


class _Verifier:
    def __init__(self, blobs: Blobs) -> None:
        self.scan = BlobScan(blobs)
        self._blob_problem = lru_cache(_MAX_REMEMBERED)(self.scan.problem_with)
        self._layout_problems: dict[tuple[str, ...], str | None] = {}

    def problem_with(self, launch: StoredLaunch) -> str | None:
        # A row has no stored arguments that could be wrong.
        record = launch.head
        for content in _contents(record) if record.dump or record.tiling_layout else ():
            if len(content.blobs) != -(-content.size // fmt.CHUNK_BYTES):
                return "a record is damaged: a size does not fit its number of blobs"
            for position, name in enumerate(content.blobs):
                if problem := self._blob_problem(name, min(fmt.CHUNK_BYTES, content.size - position * fmt.CHUNK_BYTES)):
                    return problem
        for arg in with_members(record.args):
            if (arg.dtype or record.dump) and (flaw := _flaw_in_argument(launch, arg)):
                return f"a record is damaged: {flaw}"
        return self._layout_problem(launch, record.tiling_layout) if record.tiling_layout else None

    def _layout_problem(self, launch: StoredLaunch, content: fmt.Content) -> str | None:
        if (key := tuple(content.blobs)) not in self._layout_problems:
            self._layout_problems[key] = None
            try:
                if stored := launch.stored_layout():
                    layout.check(stored)
            except MsdumpError as error:
                self._layout_problems[key] = str(error)
        return self._layout_problems[key]


def _contents(record: fmt.LaunchRecord) -> Iterator[fmt.Content]:
    contents = [record.tiling_layout]
    if dump := record.dump:
        for region in dump.regions:
            contents += (region.before, region.after)
        if dump.binary:
            contents += (dump.binary.image, dump.binary.sidecar)
    return filter(None, contents)


def _flaw_in_argument(launch: StoredLaunch, arg: fmt.ArgRecord) -> str | None:
    if arg.dtype is not None and arg.dtype not in ITEM_SIZES:
        return f"{arg.dtype[:40]!r} is not an element type that this msdump knows"
    size = arg.data_size
    if arg.kind != "pointer":
        size = min(size, max(0, len(launch.arg_block or b"") - arg.data_at))
    elif not arg.data_at or (region := launch.region_at(arg.data_at)) is None:
        return None
    elif arg.data_at + size > region.end:
        return "a tensor reaches past its saved memory"
    # Any other shape that does not fit is not applied.
    is_applied = arg.kind != "pointer" or arg.size_source == "signature"
    if is_applied and arg.dtype and arg.shape is not None and math.prod(arg.shape) * ITEM_SIZES[arg.dtype] > size:
        return "an argument is smaller than its shape"
    return None

"""Walks a capture once, and decides what fits into the page."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from msdump._format import Reason, RunRecord
from msdump._kernel.demangling import readable_name
from msdump._reasons import sentence
from msdump._report.comparisons import MAX_NOTICES, Comparison, Notice, Progress, shortened
from msdump._report.faults import Faults
from msdump._report.listing import MAX_KERNELS, Listing, packed
from msdump._report.nan_sightings import is_birth_note
from msdump._report.nan_wording import NanAnswer, nan_answer
from msdump._report.pictures import ValuePictures
from msdump._report.tensors import launch_tensors
from msdump._stats.table import kernel_table
from msdump._store.capture import StoredCapture
from msdump._store.losses import Losses
from msdump._store.verify import skipping_if_damaged
from msdump._units import counted

MAX_CHARTS = 32


@dataclass
class Content:
    launches: int
    dumped: int
    kernels: int
    processes: int
    commands: list[str]
    faults: list[Notice]
    nan: NanAnswer
    warnings: list[str]
    comparison: Comparison
    # Each follows the words "left out".
    left_out: list[str]
    # For the scripts, as `packed` gives it.
    data: dict[str, Any]


def gather(
    capture: StoredCapture,
    comparison: Comparison,
    named: Sequence[str],
    max_drawn: int,
    progress: Progress,
    losses: Losses,
) -> Content:
    asked = {launch.id: launch for launch in map(capture.launch, named)}
    runs = capture.inspect(losses)
    faults = Faults(runs)
    suspects = faults.culprits + comparison.notable[:MAX_NOTICES]
    linked = [notice.launch for notice in comparison.notices if notice.launch]
    listing = Listing(comparison, faults, {*suspects, *linked, *asked})
    rows = kernel_table(listing.walk(capture, progress, losses))
    readable = len(capture.launches) - losses.count
    nan = nan_answer(listing.nans, runs, losses.count)

    remarkable = chain(suspects, faults.words, comparison.notable, listing.nans.firsts_of_each_process)
    by_interest = chain(remarkable, listing.first_drawable.values(), listing.drawable)
    drawable = dict.fromkeys(each for each in by_interest if each in listing.drawable)
    always = [each for each in chain(asked, nan.pins) if capture.launch(each).dumped]
    drawn = dict.fromkeys(chain(always, islice(drawable, max_drawn)))
    tensors, pictures = {}, ValuePictures()
    for launch in map(capture.launch, drawn):
        with skipping_if_damaged(launch, None if launch.id in asked else losses):
            sighting = listing.nans.sighter.sighting_in(launch)
            tensors[launch.id] = packed(launch_tensors(launch, comparison, sighting, pictures, progress))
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
    if (unlisted := readable - listing.count) > 0:
        left_out.append(
            f"{unlisted:,} launches at the ends of their processes, which only the kernel table counts. "
            f"`msdump ls {folder}` lists all, and --launch LAUNCH adds one"
        )
    if len(rows) > MAX_KERNELS:
        left_out.append(f"the last {len(rows) - MAX_KERNELS:,} rows of the kernel table. See `msdump stats {folder}`")
    overview = {
        **listing.overview(),
        "folder": folder,
        "table": [asdict(row) | {"name": readable_name(row.kernel)} for row in rows[:MAX_KERNELS]],
        "faultPins": dict(islice(faults.words.items(), MAX_NOTICES)),
        "nanPins": nan.pins,
        "isComplete": unlisted <= 0 and not losses,
        "opening": next(chain(asked, suspects, faults.words, nan.pins, tensors), None),
    }
    return Content(
        launches=readable,
        dumped=listing.dumped_count,
        kernels=len({row.kernel for row in rows}),
        processes=len(capture.processes),
        commands=list(dict.fromkeys(shlex.join(run.command) for run in runs))[:MAX_NOTICES],
        faults=shortened(faults.notices, "Run `msdump ls` to see them."),
        nan=nan,
        warnings=[
            each.text
            for texts in (_warnings(runs, losses, folder, nan), comparison.warnings)
            for each in shortened(list(map(Notice, texts)), "Run `msdump ls` to see them.")
        ],
        comparison=comparison,
        left_out=left_out,
        data={"overview": packed(overview), "details": listing.bundles, "tensors": tensors, "pipes": pipes},
    )


def _warnings(runs: Sequence[RunRecord], losses: Losses, folder: str, nan: NanAnswer) -> Iterator[str]:
    if losses:
        lost = counted(losses.count, "launch")
        yield f"the capture is damaged, and {lost} cannot be read. Run `msdump check {folder}`"
    if not all(run.has_ended for run in runs):
        yield "a run is still going or was interrupted, so launches may be missing"
    # What --nan found has a box of its own.
    warnings = (warning for run in runs for warning in run.warnings)
    yield from (sentence(warning) for warning in warnings if not (nan.notices and _tells_of_birth(warning)))


def _tells_of_birth(warning: Reason | str) -> bool:
    return isinstance(warning, Reason) and any(map(is_birth_note, warning.details))

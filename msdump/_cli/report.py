from pathlib import Path

import click

from msdump._cli.damage import going_past_damage
from msdump._cli.options import PATH, capture_argument, integer_range, signatures_option
from msdump._cli.terminal import say, spinner
from msdump._report.comparisons import Comparison
from msdump._report.content import gather
from msdump._report.page import check_destination, write_page
from msdump._report.saved_replay import SavedReplay
from msdump._report.second_capture import SecondCapture
from msdump._store.capture import StoredCapture
from msdump._units import counted, format_size


@click.command()
@capture_argument
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE.html", help="The file to write.")
@click.option("--against", type=PATH, metavar="DIR", help="Show what `msdump diff` finds between this capture and DIR.")
@click.option("--replay", type=PATH, metavar="DIR", help="Show the results that `msdump replay --save DIR` wrote.")
@click.option(
    "--launch",
    "named",
    multiple=True,
    metavar="LAUNCH",
    help="Open the page at this launch, and draw its tensors if they were saved. Can be repeated.",
)
@click.option(
    "--draw",
    type=integer_range(0),
    default=200,
    metavar="N",
    help="Draw the tensors of N launches, failures and differences first. The first NaN is always drawn "
    "[default: 200].",
)
@signatures_option
def report(
    folder: Path,
    output: Path,
    against: Path | None,
    replay: Path | None,
    named: tuple[str, ...],
    draw: int,
    config: Path | None,
) -> None:
    """Write a capture as one HTML file that works offline.

    The page starts with the launch that failed and the first NaN. It also shows the timeline, kernels and tensors.
    """
    if against and replay:
        raise click.UsageError("a report can show only one comparison. Give either --against or --replay")
    capture = StoredCapture(folder, config)
    check_destination(output)
    with going_past_damage() as losses:
        with spinner() as progress:
            comparison = Comparison()
            if against:
                comparison = SecondCapture(capture, StoredCapture(against, config), progress)
            elif replay:
                comparison = SavedReplay(capture, replay, progress)
            content = gather(capture, comparison, named, draw, progress, losses)
            size = write_page(output, str(folder), content)
        for launch in map(capture.launch, named):
            if not launch.dumped:
                say(f"the page lists launch {launch.id}, but the capture does not hold its tensors")
        for line in content.left_out:
            say(f"left out {line}")
        private = "; it holds tensor data, so share it with care" * bool(content.data["tensors"])
        say(f"wrote {output} ({counted(content.launches, 'launch')}, {format_size(size)}){private}")

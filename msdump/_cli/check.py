import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from msdump._cli.damage import describe
from msdump._cli.options import capture_argument, json_option
from msdump._cli.terminal import one_line, print_json, say, spinner
from msdump._store.capture import StoredCapture
from msdump._store.verify import Findings, verify
from msdump._units import counted, format_size

_MAX_LISTED = 20


@click.command()
@capture_argument
@json_option
def check(folder: Path, as_json: bool) -> None:
    """Check that a capture is not damaged.

    The command verifies every hash and every record, and lists the launches that are still good. It exits with 0 if the
    capture is intact, 1 if it is damaged, and 2 if it cannot be opened.
    """
    capture = StoredCapture(folder)
    with spinner() as progress:
        found = verify(capture, progress)
    for warning in found.warnings:
        say(f"warning: {warning}")
    good = sum(last - first + 1 for ends in found.good.values() for first, last in _stretches(ends))
    total = good + found.losses.count
    if as_json:
        facts = {
            "verdict": "damaged" if found.losses else "intact",
            "launches": total,
            "lost": found.losses.count,
            "blobs": found.blobs,
            "blob_bytes": found.blob_bytes,
            "good": {process: list(_stretches(ends)) for process, ends in found.good.items()},
            "problems": list(map(asdict, found.losses.all)),
            "warnings": found.warnings,
        }
        print_json(facts, indent=None)
    elif found.losses:
        _print_damage(folder, capture, found, total)
    else:
        blobs = f"{counted(found.blobs, 'blob')} ({format_size(found.blob_bytes)})"
        click.echo(one_line(f"{folder} is intact: {counted(total, 'launch')}, {blobs}"))
    click.get_current_context().exit(1 if found.losses else 0)


def _stretches(ends: Sequence[int]) -> Iterator[tuple[int, int]]:
    return zip(ends[::2], ends[1::2], strict=True)


def _print_damage(folder: Path, capture: StoredCapture, found: Findings, total: int) -> None:
    losses = found.losses.all
    for loss in losses[:_MAX_LISTED]:
        click.echo(f"{'lost ' * bool(loss.count)}{describe(loss)}")
    if rest := losses[_MAX_LISTED:]:
        click.echo(f"{len(rest)} more problems are not shown; --json lists all of them")
    stretches = (
        capture.processes[process].launch(first).id
        + f" to {capture.processes[process].launch(last).id}" * (last > first)
        for process, ends in found.good.items()
        for first, last in _stretches(ends)
    )
    if good := list(itertools.islice(stretches, _MAX_LISTED)):
        click.echo(f"good: {', '.join(good)}" + ", and more in --json" * any(stretches))
    click.echo(one_line(f"{folder} is damaged: {total - found.losses.count} of {counted(total, 'launch')} still good"))

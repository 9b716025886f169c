import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from msdump._cli.options import PATH, json_option, signatures_option
from msdump._cli.terminal import one_line, print_json, progress_lines, say
from msdump._diff.captures import compare_captures
from msdump._diff.result import Difference, Group, Report, Tolerance, Writer
from msdump._errors import MsdumpError
from msdump._store.capture import Capture
from msdump._store.launch import Launch
from msdump._units import counted

_EXIT_STATUS = {"same": 0, "different": 1, "unchecked": 2}
_MAX_LISTED = 8


@click.command()
@click.argument("folder_a", metavar="A", type=PATH)
@click.argument("folder_b", metavar="B", type=PATH)
@signatures_option
@click.option("--rtol", type=float, default=0, metavar="X", help="Relative tolerance for typed tensors [default: 0].")
@click.option("--atol", type=float, default=0, metavar="X", help="Absolute tolerance for typed tensors [default: 0].")
@json_option
def diff(folder_a: Path, folder_b: Path, config: Path | None, rtol: float, atol: float, as_json: bool) -> None:
    """Name the first launch that differs between two captures, and the cause.

    Exits with 0 if nothing differs, 1 if something does, and 2 if it could not tell.
    """
    for flag, value in (("--rtol", rtol), ("--atol", atol)):
        if not 0 <= value < math.inf:
            raise MsdumpError(f"{flag} is {value}: give a finite number, 0 or more")
    captures = Capture(folder_a, config), Capture(folder_b, config)
    for side, capture in zip("AB", captures, strict=True):
        runs = capture._inspect(None)
        for culprit in (line for run in runs for line in run.culprits):
            say(f"in {side}, {culprit}")
        if any(run.exit_status is None for run in runs):
            say(f"warning: a run in {capture.path} is still going or was cut short, so launches may be missing")
    report = compare_captures(*captures, Tolerance(rtol, atol), progress_lines())
    if as_json:
        print_json(_report_facts(report))
    else:
        for line in _report_lines(report):
            click.echo(one_line(line))
    click.get_current_context().exit(_EXIT_STATUS[report.verdict])


def _report_facts(report: Report) -> dict[str, Any]:
    differences = list(map(_difference_facts, report.differences))
    return {
        "verdict": report.verdict,
        "first": differences[0] if differences else None,
        "differences": differences,
        "pairs": report.pairs,
        "unmatched": dict(zip("ab", report.unmatched, strict=True)),
        "not_compared": [{"reason": reason, **asdict(group)} for reason, group in report.not_compared.items()],
        "ignored": [{"reason": reason, **asdict(group)} for reason, group in report.ignored.items()],
    }


def _difference_facts(difference: Difference) -> dict[str, Any]:
    clue = difference.clue
    launch = difference.a if difference.unmatched[0] else difference.b
    assert launch is not None
    writers = difference.writers and {
        side: writer.launch and {"launch": writer.launch.id, "certain": writer.certain}
        for side, writer in zip("ab", difference.writers, strict=True)
    }
    return {
        "a": difference.a and difference.a.id,
        "b": difference.b and difference.b.id,
        "cause": clue.cause,
        "kernel": launch.kernel,
        "rank": launch.rank,
        "message": clue.message,
        "arg": clue.args and clue.args[0]._path[0],
        "fields": clue.fields,
        "writer": writers,
        "notes": clue.notes,
    }


def _report_lines(report: Report) -> list[str]:
    lines = []
    for position, difference in enumerate(report.differences[:_MAX_LISTED]):
        lines += _difference_lines("Then" if position else "First difference", difference)
    if len(report.differences) > _MAX_LISTED:
        lines.append(f"{len(report.differences) - _MAX_LISTED} more are in --json")
    if report.verdict == "same":
        lines.append(f"No difference in {counted(report.pairs, 'launch')}")
    elif report.verdict == "unchecked":
        found = f"no difference in what could be compared of {counted(report.pairs, 'launch')}"
        lines.append(f"Could not tell: {found if report.pairs else 'the captures hold no launches'}")
    return lines + _group_lines("Not compared", report.not_compared) + _group_lines("Ignored", report.ignored)


def _difference_lines(title: str, difference: Difference) -> list[str]:
    clue = difference.clue
    lines = [
        f"{title}: {clue.cause}",
        f"  A  {_name(difference.a)}",
        f"  B  {_name(difference.b)}",
        f"  {clue.message}",
    ]
    if difference.writers:
        lines += [f"  in {side}, {_origin(writer)}" for side, writer in zip("AB", difference.writers, strict=True)]
    return lines + [f"  note: {note}" for note in clue.notes]


def _name(launch: Launch | None) -> str:
    if launch is None:
        return "no more launches on this stream"
    return f"{launch.id} {launch.kernel}" + ("" if launch.rank is None else f" (rank {launch.rank})")


def _origin(writer: Writer) -> str:
    if writer.launch is None:
        return "no earlier launch left these bytes there"
    if writer.certain:
        return f"these bytes were last written by {_name(writer.launch)}"
    return f"these bytes may have been written by {_name(writer.launch)}, whose outputs were not stored"


def _group_lines(title: str, groups: dict[str, Group]) -> list[str]:
    lines = [
        f"{title} in {counted(group.count, 'launch')}, first A {group.a} and B {group.b}: {reason}"
        for reason, group in groups.items()
    ]
    return lines[:_MAX_LISTED] + [f"{len(lines) - _MAX_LISTED} more are in --json"] * (len(lines) > _MAX_LISTED)

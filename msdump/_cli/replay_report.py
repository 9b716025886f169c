"""Replay reports as text."""

from collections.abc import Sequence

import click

from msdump._cli.terminal import one_line, print_table, printable
from msdump._replay.suite import ReplayReport
from msdump._replay.wording import details

_COLOURS = {"identical": "green", "close": "green", "different": "red", "failed": "red", "unchecked": "yellow"}


def print_report(report: ReplayReport, earlier: ReplayReport | None) -> None:
    verdict = click.style(report.verdict, fg=_COLOURS[report.verdict], bold=True)
    click.echo(f"{report.launch}  {one_line(report.kernel)}  {verdict}")
    is_repeat = earlier and not report.ran and report.reason == earlier.reason
    for line in ["for the same reason"] if is_repeat else details(report):
        click.echo(f"  {printable(line)}")


def print_sweep(reports: Sequence[ReplayReport], engine: str) -> None:
    clock = "DEVICE MS" if engine == "acl" else "CPU MS"
    rows = (
        (
            each.launch,
            *each.swept.values(),
            each.verdict,
            each.device_ms and f"{each.device_ms:.3g}",
            _first_detail(each),
        )
        for each in reports
    )
    print_table(("LAUNCH", *map(one_line, reports[0].swept), "VERDICT", clock, "DETAIL"), rows)


def _first_detail(report: ReplayReport) -> str:
    first, *rest = list(details(report)) or [""]
    return first + f" (and {len(rest)} more)" * bool(rest)

"""Replay reports as text."""

from collections.abc import Sequence

import click

from msdump._cli.terminal import one_line, print_table, printable
from msdump._replay.inside.rates import CAVEAT
from msdump._replay.report import ReplayReport
from msdump._replay.wording import details, details_by_topic
from msdump._units import format_duration, format_size

_COLOURS = {"identical": "green", "close": "green", "different": "red", "failed": "red", "unchecked": "yellow"}


def print_report(report: ReplayReport, earlier: ReplayReport | None) -> None:
    verdict = click.style(report.verdict, fg=_COLOURS[report.verdict], bold=True)
    click.echo(f"{report.launch}  {one_line(report.kernel_name)}  {verdict}")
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


def print_ranking(reports: Sequence[ReplayReport]) -> None:
    rows = (
        (each.launch, *each.swept.values(), each.verdict, each.sweep_rank, *_cost_cells(each), _first_detail(each))
        for each in reports
    )
    names = map(one_line, reports[0].swept)
    print_table(("LAUNCH", *names, "VERDICT", "RANK", "ESTIMATE", "BOUND BY", "PEAK UB", "DETAIL"), rows)
    click.echo(f"Each time is {CAVEAT}. Only correct results that have no error are ranked.")


def _cost_cells(report: ReplayReport) -> tuple[str | None, ...]:
    if (costs := report.costs) is None or costs.reason or costs.unchecked_estimate_ns is None:
        return None, None, None
    return format_duration(costs.unchecked_estimate_ns), costs.bound_by, format_size(costs.peak_ub_bytes)


def _first_detail(report: ReplayReport) -> str:
    lines = [line for topic, line in details_by_topic(report) if topic != "costs"]
    first, *rest = lines + ([report.costs.reason] if report.costs and report.costs.reason else []) or [""]
    return first + f" (and {len(rest)} more)" * bool(rest)

"""Replay reports as text."""

from collections.abc import Iterator, Sequence

import click

from msdump._cli.terminal import number, one_line, print_table, printable
from msdump._replay.result import Finding, Mismatch
from msdump._replay.suite import ReplayReport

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


def details(report: ReplayReport) -> Iterator[str]:
    reason = report.reason or ""
    yield from reason.splitlines()
    yield from map(_mismatch_line, report.mismatches)
    if any(mismatch.dtype is None for mismatch in report.mismatches):
        yield "bytes have no tolerance: a signature (-c) gives the tensors their types"
    yield from (_finding_line(finding) for finding in report.findings if finding.message not in reason)
    if report.deterministic:
        yield "deterministic: every repeat gave the same bytes"


def _finding_line(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}: " if finding.file else ""
    return f"{place}{finding.kind}: {finding.message}"


def _mismatch_line(mismatch: Mismatch) -> str:
    label = (mismatch.name or f"argument {mismatch.arg}") + "".join(f"[{index}]" for index in mismatch.member)
    beyond = f" ({mismatch.beyond_tolerance} beyond tolerance)" * (mismatch.beyond_tolerance != mismatch.count)
    return (
        f"{label}: {mismatch.count} of {mismatch.total} {'elements' if mismatch.dtype else 'bytes'} differ{beyond}; "
        f"first at {list(mismatch.first_index)}: expected {number(mismatch.expected)}, "
        f"replayed {number(mismatch.actual)}; largest error {number(mismatch.max_error)}"
    )

"""A replay's results as sentences. The command and the report both use these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from msdump._replay.findings import SEVERITIES, Finding, Severity, twins_in
from msdump._replay.inside.costs import cost_lines
from msdump._replay.inside.explanation import explanation_lines
from msdump._replay.inside.parting import parting_lines
from msdump._replay.result import source_line
from msdump._text import on_one_line
from msdump._units import counted

if TYPE_CHECKING:
    from msdump._replay.report import ReplayReport
    from msdump._replay.saved import SavedResult

# What a line is about. A finding's line has the finding's severity.
Topic = Literal["verdict", "why", "parting", "remark", "costs"] | Severity

# For mismatches, and for findings of one kind. A list can have thousands of tensors.
_MAX_LINES = 20


def totals(results: Sequence[ReplayReport | SavedResult]) -> str:
    verdicts = Counter(result.verdict for result in results)
    findings = sum(len(shown_findings(result)) for result in results)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    return counts + f"; {counted(findings, 'finding')}" * bool(findings)


def shown_findings(result: ReplayReport | SavedResult) -> list[Finding]:
    """Returns the findings to show, the most severe first."""
    twins = twins_in(result.findings)
    findings = (finding for finding in result.findings if finding not in twins)
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def full_text(report: ReplayReport) -> str:
    """What `msdump replay` prints for one launch."""
    swept = [f"{name}={value}" for name, value in report.swept.items()]
    heading = "  ".join([report.launch, report.kernel_name, *swept, report.verdict])
    return "\n  ".join(map(on_one_line, [heading, *details(report)]))


def details(result: ReplayReport | SavedResult) -> Iterator[str]:
    return (line for _, line in details_by_topic(result))


def details_by_topic(result: ReplayReport | SavedResult) -> Iterator[tuple[Topic, str]]:
    yield from (("verdict", line) for line in _verdict_lines(result))
    yield from _finding_lines(each for each in shown_findings(result) if each.message not in (result.reason or ""))
    if result.why:
        yield from (("why", line) for line in explanation_lines(result.why))
    if result.parting:
        yield from (("parting", line) for line in parting_lines(result.parting))
    yield from (("remark", line) for line in _remarks(result))
    if result.costs:
        yield from (("costs", line) for line in cost_lines(result.costs))


def _verdict_lines(result: ReplayReport | SavedResult) -> Iterator[str]:
    yield from (result.reason or "").splitlines()
    # The worst must not hide behind many that are within tolerance.
    is_long = len(result.mismatches) > _MAX_LINES
    mismatches = sorted(result.mismatches, key=lambda each: is_long and not each.beyond_tolerance)
    yield from map(str, mismatches[:_MAX_LINES])
    if is_long:
        yield f"and {counted(len(mismatches) - _MAX_LINES, 'more tensor')} with differences; --json lists all"
    if any(mismatch.dtype is None for mismatch in result.mismatches):
        has_names = any(mismatch.name for mismatch in result.mismatches)
        unknown = (
            "of unknown type"
            if not any(each.by_source for each in result.mismatches)
            else "whose type the capture lacks"
        )
        yield (
            f"tensors {unknown} are compared byte by byte, with no tolerance: give their types in a signature (-c)"
        ) + ". `msdump config init DIR --source FILE` writes one from the kernel's source" * (not has_names)


def _remarks(result: ReplayReport | SavedResult) -> Iterator[str]:
    if result.missing_checks:
        yield (
            "this kernel binary was not built by this version of `msdump sim cc`, so it is not checked for accesses "
            f"through raw pointers, or for {', '.join(result.missing_checks)}: give its source with --source"
        )
    if result.deterministic:
        yield "deterministic: every repeat gave the same bytes"
    if result.source and result.source_match:
        yield source_line(result.source, result.source_match)


def _finding_lines(findings: Iterable[Finding]) -> Iterator[tuple[Topic, str]]:
    kinds: Counter[str] = Counter()
    for finding in findings:
        kinds[finding.kind] += 1
        if kinds[finding.kind] <= _MAX_LINES:
            yield finding.severity, str(finding)
    for kind, count in kinds.items():
        if count > _MAX_LINES:
            yield "remark", f"and {counted(count - _MAX_LINES, 'more finding')} of the kind {kind}; --json lists all"

"""The results of `msdump try` as text and as JSON."""

import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from msdump._replay.findings import Finding, any_fails
from msdump._replay.wording import details, shown_findings
from msdump._text import on_one_line
from msdump._try.case import value_text
from msdump._try.outcome import Status
from msdump._try.search import Results, Trial
from msdump._try.weakness import Weakness
from msdump._units import counted

_MAX_REFUSALS = 3
_MAX_FINDINGS = 10
_WEAKNESSES: dict[Weakness, str] = {
    "empty": "its outputs are empty, so nothing was compared",
    "nan": "all its expected values are NaN",
    "unchanged": "its outputs held the expected values before the launch",
    "tolerance": "an output of zeros would be within the tolerance too. Use larger values, or a smaller atol and rtol",
}


def result_lines(results: Results) -> Iterator[str]:
    return map(on_one_line, _lines(results))


def summary_line(results: Results) -> str:
    counts = results.counts
    warned = f" ({count} with warnings)" if (count := len(with_warnings(results))) else ""
    parts = [f"{counts['passed']} passed{warned}", f"{counts['failed']} failed", f"{counts['refused']} refused"]
    parts += [f"{counts['unchecked']} unchecked"] * bool(counts["unchecked"])
    line = f"{counted(counts.total(), 'case')}: {', '.join(parts)}"
    extra = len(results.trials) - counts.total()
    return line + f". {extra} more ran to find smaller failures" * bool(extra)


def with_warnings(results: Results) -> list[Trial]:
    return [trial for trial in results.passes if any_fails(trial.outcome.report.findings, "warning")]


def as_json(results: Results) -> dict[str, Any]:
    counts = results.counts
    summary = {"cases": counts.total(), **{status: counts[status] for status in get_args(Status)}}
    return {
        "results": [_trial_json(trial, results) for trial in results.trials],
        "summary": summary | {"shrinking": len(results.trials) - counts.total(), "cut_short": results.is_cut_short},
        "capture": results.capture,
    }


def _lines(results: Results) -> Iterator[str]:
    for trial in results.shown:
        yield from _trial_lines(trial, results)
    if results.is_search:
        yield from _refusal_lines(results)
    yield from _finding_lines(results)
    yield from _weakness_lines(results)
    if results.is_cut_short:
        yield "The search stopped early, because several cases ran out of time."
    if results.counts["refused"] == results.counts.total():
        yield "The operator refused every case, so the kernel never ran."
    yield summary_line(results)
    if results.capture:
        yield f"The capture is in {results.capture}. To run it again after you edit the kernel:"
        yield f"  msdump {shlex.join(results.replay_command)}"


def _trial_lines(trial: Trial, results: Results) -> Iterator[str]:
    outcome, report = trial.outcome, trial.outcome.report
    word = report.verdict if report.verdict == "different" else outcome.status
    facts = [counted(outcome.blocks, "block")] if outcome.blocks else []
    facts += [f"tiling key {outcome.key}"] * (outcome.key is not None)
    facts += [f"launch {report.launch}"] * bool(report.launch)
    yield f"{trial.label}  {word}" + f"  ({', '.join(facts)})" * bool(facts)
    yield from (f"  {line}" for line in details(report))
    if results.is_search and outcome.fault:
        fault = (outcome.stage, outcome.fault)
        alike = sum((each.outcome.stage, each.outcome.fault) == fault for each in results.trials)
        if alike > 1:
            yield f"  This is the smallest of {alike} cases that failed in this way."


def _refusal_lines(results: Results) -> Iterator[str]:
    """Shows one case for each reason. Reasons that differ only in their numbers count as the same reason."""
    firsts: dict[str, Trial] = {}
    for trial in results.trials:
        if trial.outcome.status == "refused" and not trial.is_shrinking:
            firsts.setdefault(re.sub(r"\d+", "", trial.outcome.report.reason or ""), trial)
    for trial in list(firsts.values())[:_MAX_REFUSALS]:
        yield from _trial_lines(trial, results)


def _finding_lines(results: Results) -> Iterator[str]:
    """Shows the findings of the cases that passed, once for each kind and place."""
    firsts: dict[object, tuple[Trial, Finding]] = {}
    for trial in results.trials:
        for finding in shown_findings(trial.outcome.report) if trial.outcome.status == "passed" else ():
            firsts.setdefault((finding.kind, finding.file, finding.line), (trial, finding))
    for trial, pairs in itertools.groupby(list(firsts.values())[:_MAX_FINDINGS], key=lambda pair: pair[0]):
        yield f"{trial.label}  passed, with findings"
        yield from (f"  {finding}" for _, finding in pairs)
    if len(firsts) > _MAX_FINDINGS:
        yield f"The cases that passed have {counted(len(firsts) - _MAX_FINDINGS, 'more finding')}. --json lists all."


def _weakness_lines(results: Results) -> Iterator[str]:
    for weakness, text in _WEAKNESSES.items():
        trials = [trial for trial in results.passes if trial.outcome.weakness == weakness]
        # Every search meets some of these.
        is_usual = weakness in ("empty", "unchanged")
        if trials and not (is_usual and results.has_proof):
            others = f" (and {counted(len(trials) - 1, 'other case')})" * (len(trials) > 1)
            yield f"{trials[0].label}{others}  passed, but {text}"
    if results.passes and not results.has_proof and not results.counts["failed"]:
        yield "No case shows that the kernel computes the right result."


def _trial_json(trial: Trial, results: Results) -> dict[str, Any]:
    outcome = trial.outcome
    return asdict(outcome.report) | {
        "launch": outcome.report.launch or None,
        "status": outcome.status,
        "stage": outcome.stage,
        "fault": outcome.fault and outcome.fault[0],
        "weakness": outcome.weakness,
        "sizes": {name: _plain(value) for name, value in trial.sizes.items()},
        "case": trial.number,
        "block_dim": outcome.blocks,
        "tiling_key": outcome.key,
        "shrinking": trial.is_shrinking,
        "shown": trial in results.shown,
    }


def _plain(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str | None) else value_text(value)

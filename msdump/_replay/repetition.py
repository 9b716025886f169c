"""Runs a launch several times, to see whether it always gives the same result."""

import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from msdump._compare.tensors import same_bytes
from msdump._replay.execution import Execution, Executor, Variation
from msdump._replay.findings import Finding
from msdump._replay.result import ReplayOutcome
from msdump._store.launch import StoredLaunch

_BEST_FIRST = ("identical", "close", "unchecked", "different", "failed")


def repeated(
    first: ReplayOutcome,
    repeat: int,
    executor: Executor,
    judged: Callable[[Execution], ReplayOutcome],
    progress: Callable[[str], None],
) -> ReplayOutcome:
    """Returns the worst result. Only a run that differs from the first run has to be judged."""
    worst, odd_runs, times = first, 0, [first.device_ms]
    for number in range(2, repeat + 1):
        progress(f"run {number} of {repeat}")
        place = Path(tempfile.mkdtemp(dir=first.folder.name))
        run = executor.run(place, Variation())
        times.append(run.device_ms)
        if not _same_outcome(first.launch, first.execution, run):
            odd_runs += 1
            worst = max(worst, judged(run), key=lambda result: _BEST_FIRST.index(result.verdict))
        if worst.execution is not run:
            shutil.rmtree(place)
    worst.deterministic = not odd_runs
    worst.device_ms = statistics.median(known) if (known := [ms for ms in times if ms is not None]) else None
    if odd_runs:
        worst.findings = [finding for finding in worst.findings if finding.kind != "nondeterministic"]
        worst.findings.append(Finding("nondeterministic", f"{odd_runs} of {repeat} runs differ from the first"))
    return worst


def _same_outcome(launch: StoredLaunch, first: Execution, other: Execution) -> bool:
    if first.failure is not None or other.failure is not None:
        return (first.failure is None) == (other.failure is None)
    outputs = (arg for arg in launch.tensors if arg.may_be_output)
    return all(same_bytes(first.pieces(arg) or (), other.pieces(arg) or ()) for arg in outputs)

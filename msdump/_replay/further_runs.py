"""What a replay learns from further runs once it has its verdict: why, at what cost, and against another version."""

from pathlib import Path

from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import NEEDING_THE_ENGINE
from msdump._replay.inside.against import find_parting
from msdump._replay.inside.chart import chart_of
from msdump._replay.inside.costs import Costs
from msdump._replay.inside.counting import costs_of
from msdump._replay.inside.elements import Element, first_mismatch
from msdump._replay.inside.explanation import Explanation
from msdump._replay.inside.log import LOST_LOG, NO_LOG, read_log
from msdump._replay.inside.parting import Parting
from msdump._replay.inside.schedule import schedule_of
from msdump._replay.inside.trace import write_trace
from msdump._replay.inside.why import explain
from msdump._replay.result import ReplayOutcome


def missing_checks(run: Execution) -> list[str]:
    # A launch that fails before its first block shows nothing of what the object can do.
    if (seen := run.observations) is None or seen.is_from_engine or (run.failure is not None and not seen.all):
        return []
    return list(NEEDING_THE_ENGINE)


def explanation(result: ReplayOutcome, asked: Element | None, another_run: AnotherRun) -> Explanation | None:
    if asked and result.missing_checks:
        return Explanation(str(asked), NO_LOG)
    if asked and result.execution.failure is not None:
        return Explanation(str(asked), "the kernel does not finish")
    if asked:
        return explain(asked, another_run, is_brief=False)
    if result.verdict != "different" or result.missing_checks or result.execution.observations is None:
        return None
    mismatch = next(mismatch for mismatch in result.mismatches if mismatch.beyond_tolerance)
    return explain(first_mismatch(result.launch, mismatch), another_run, is_brief=True)


def add_costs(result: ReplayOutcome, another_run: AnotherRun, trace: Path | None) -> None:
    if result.missing_checks:
        result.costs = Costs(NO_LOG)
        return
    with another_run("counting the instructions", Variation(logs_instructions=True)) as run:
        log = read_log(run)
    if log.is_lost:
        result.costs = Costs(LOST_LOG)
        return
    schedule = schedule_of(log)
    result.costs, result.chart = costs_of(schedule), chart_of(schedule)
    if trace:
        another_run.progress(f"writing {trace}")
        write_trace(trace, schedule, result.launch.id, result.launch.kernel)


def parting(result: ReplayOutcome, ours: AnotherRun, theirs: AnotherRun, against: Path) -> Parting:
    if result.missing_checks:
        return Parting(str(against), "unpaired", remarks=[NO_LOG])
    return find_parting(result.launch, result.execution, ours, theirs, str(against))

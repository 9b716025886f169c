"""Many replays: a capture as a regression suite, or one launch under many settings."""

import inspect
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msdump._compare.mismatch import Mismatch
from msdump._errors import MsdumpError
from msdump._replay.findings import Finding, any_fails
from msdump._replay.inside.costs import Costs
from msdump._replay.inside.explanation import Explanation
from msdump._replay.inside.parting import Parting
from msdump._replay.options import check_options
from msdump._replay.replayer import replay_launch
from msdump._replay.result import Verdict
from msdump._replay.saved import save_not_run, save_replay
from msdump._replay.sweep import combinations_of, options_for, with_macro_hint
from msdump._sources.found import Match
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value

# Submitted ahead of the result being waited for; enough to keep a cluster busy.
_MAX_IN_FLIGHT = 1024


@dataclass(frozen=True)
class ReplayReport:
    """A replay's outcome without its tensors, so that it can come back from another process."""

    launch: str
    kernel: str
    verdict: Verdict
    reason: str | None = None
    mismatches: list[Mismatch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # The values that a sweep chose.
    swept: dict[str, Value] = field(default_factory=dict)
    deterministic: bool | None = None
    device_ms: float | None = None
    # False if the launch could not be run at all.
    ran: bool = True
    saved: list[str] = field(default_factory=list)
    source: str | None = None
    source_match: Match | None = None
    # The verdict is `identical` or `close`, and no finding is as grave as `fail_on`.
    ok: bool = False
    missing_checks: list[str] = field(default_factory=list)
    why: Explanation | None = None
    parting: Parting | None = None
    costs: Costs | None = None
    # In a sweep with costs, 1 for the launch's right variant with the lowest estimate. None for any that is not right.
    sweep_rank: int | None = None

    def __post_init__(self) -> None:
        # A reason may have several lines, so a line break in the kernel's name would pass for one of them.
        if self.reason and not self.kernel.isprintable():
            object.__setattr__(self, "reason", self.reason.replace(self.kernel, repr(self.kernel)[1:-1]))


def replay_each(
    launches: Iterable[StoredLaunch],
    *,
    executor: Executor | None = None,
    distinct: bool = False,
    sweep: Mapping[str, Sequence[Value]] | None = None,
    save: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Iterator[ReplayReport]:
    inspect.signature(replay_launch).bind(None, **options)
    check_options(**options)
    combinations = combinations_of(sweep or {})
    if options.get("trace") is not None:
        launches = list(itertools.islice(one_of_each(launches) if distinct else launches, 2))
        if len(launches) > 1 or sweep:
            raise MsdumpError("--trace shows one launch: name it, and leave out --sweep")
    tasks = (
        (launch, swept, save and Path(save, launch.id.replace(":", "-") + f"-{number}" * bool(sweep)), options)
        for launch in (one_of_each(launches) if distinct else launches)
        for number, swept in enumerate(combinations)
    )
    reports = itertools.starmap(_report, tasks) if executor is None else _in_order(executor, tasks)
    return _ranked(reports, len(combinations)) if sweep and options.get("costs") else reports


def one_of_each(launches: Iterable[StoredLaunch]) -> Iterator[StoredLaunch]:
    """The first launch of each kernel, tiling and set of shapes."""
    seen = set()
    for launch in launches:
        try:
            args = [each for arg in launch.args for each in arg.with_members()]
            shapes = tuple(a.raw if a.kind == "value" else (a.dtype, a.shape, a.nbytes) for a in args)
            key: object = (launch.kernel, launch.block_dim, launch.tiling and launch.tiling.raw, shapes)
        except MsdumpError:
            key = launch.id  # its own replay will say what is wrong
        if key not in seen:
            seen.add(key)
            yield launch


def _ranked(reports: Iterator[ReplayReport], per_launch: int) -> Iterator[ReplayReport]:
    while variants := sorted(itertools.islice(reports, per_launch), key=_standing):
        for rank, report in enumerate(variants, 1):
            is_wrong, is_unknown, *_ = _standing(report)
            yield report if is_wrong or is_unknown else replace(report, sweep_rank=rank)


def _standing(report: ReplayReport) -> tuple[bool, bool, bool, float]:
    """The best is the least. Dropping work or a flag makes a kernel faster, so being right comes first."""
    is_right = report.verdict in ("identical", "close") and not any_fails(report.findings, "error")
    # The estimate for a part of a launch is too low.
    estimate = report.costs.unchecked_estimate_ns if report.costs and not report.costs.reason else None
    return not is_right, estimate is None, not report.ok, estimate or 0


def _in_order(executor: Executor, tasks: Iterable[tuple[Any, ...]]) -> Iterator[ReplayReport]:
    waiting: deque[tuple[StoredLaunch, dict[str, Value], Path | None, Future[ReplayReport]]] = deque()

    def oldest() -> ReplayReport:
        launch, swept, save, future = waiting.popleft()
        try:
            return future.result()
        except Exception as error:
            return _not_run(launch, swept, save, f"the executor failed: {error!r}")

    try:
        for task in tasks:
            waiting.append((task[0], task[1], task[2], executor.submit(_report, *task)))
            if len(waiting) > _MAX_IN_FLIGHT:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for *_, future in waiting:
            future.cancel()


def _report(launch: StoredLaunch, swept: dict[str, Value], save: Any, options: dict[str, Any]) -> ReplayReport:
    try:
        result = replay_launch(launch, **options_for(swept, options))
        saved = [str(path) for path in save_replay(result, Path(save))] if save else []
    except MsdumpError as error:
        return _not_run(launch, swept, save, with_macro_hint(str(error), swept))
    outcome = (result.verdict, result.reason, result.mismatches, result.findings)
    report = ReplayReport(
        launch.id, launch.kernel, *outcome, swept, result.deterministic, result.device_ms, True, saved
    )
    return replace(report, ok=result.ok, **result.extras)


def _not_run(launch: StoredLaunch, swept: dict[str, Value], save: Path | None, reason: str) -> ReplayReport:
    try:
        if save:
            save_not_run(launch, reason, save)
    except MsdumpError as error:
        reason = "\n".join(dict.fromkeys((reason, str(error))))
    return ReplayReport(launch.id, launch.kernel, "unchecked", reason, swept=swept, ran=False)

"""Many replays: a capture as a regression suite, or one launch under many settings."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay.findings import any_fails
from msdump._replay.options import ReplayOptions
from msdump._replay.report import ReplayReport
from msdump._replay.sweep import combinations_of, options_for
from msdump._replay.variant import Variant
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value

# So many are submitted ahead of the result that is being waited for.
_MAX_IN_FLIGHT = 1024

# It gives the reports in the order of the variants.
Runner = Callable[[Iterable[Variant]], Iterator[ReplayReport]]


def replay_each(
    launches: Iterable[StoredLaunch],
    options: ReplayOptions,
    *,
    runner: Runner | None = None,
    distinct: bool = False,
    sweep: Mapping[str, Sequence[Value]] | None = None,
    save: str | os.PathLike[str] | None = None,
) -> Iterator[ReplayReport]:
    options.check()
    combinations = combinations_of(sweep or {})
    if options.trace is not None:
        launches = list(itertools.islice(one_of_each(launches) if distinct else launches, 2))
        if len(launches) > 1 or sweep:
            raise MsdumpError("--trace shows one launch: name it, and leave out --sweep")

    def folder_of(launch: StoredLaunch, number: int) -> Path | None:
        return Path(save, launch.id.replace(":", "-") + f"-{number}" * bool(sweep)) if save else None

    variants = (
        Variant(launch, options_for(swept, options), swept, folder_of(launch, number))
        for launch in (one_of_each(launches) if distinct else launches)
        for number, swept in enumerate(combinations)
    )
    reports = runner(variants) if runner else map(Variant.replay, variants)
    return _ranked(reports, len(combinations)) if sweep and options.costs else reports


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
    """Returns a sort key, smallest for the best. Omitting work or a flag is faster, so correctness comes first."""
    is_right = report.verdict in ("identical", "close") and not any_fails(report.findings, "error")
    # The estimate for a part of a launch is too low.
    estimate = report.costs.unchecked_estimate_ns if report.costs and not report.costs.reason else None
    return not is_right, estimate is None, not report.ok, estimate or 0


def on_executor(executor: Executor, variants: Iterable[Variant]) -> Iterator[ReplayReport]:
    waiting: deque[tuple[Variant, Future[ReplayReport]]] = deque()

    def oldest() -> ReplayReport:
        variant, future = waiting.popleft()
        try:
            return future.result()
        except Exception as error:
            return variant.not_run(f"the executor failed: {error!r}")

    try:
        for variant in variants:
            waiting.append((variant, executor.submit(Variant.replay, variant)))
            if len(waiting) > _MAX_IN_FLIGHT:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for _, future in waiting:
            future.cancel()

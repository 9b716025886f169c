"""`msdump.replay` and `msdump.replay_all`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msdump._api.capture import AnyCapture, Capture, opened
from msdump._api.launch import ArgsHandleContext, Argument, Launch
from msdump._api.launches import Launches
from msdump._cluster.runner import cluster_runner
from msdump._errors import MsdumpError
from msdump._replay.choice import choose
from msdump._replay.options import ReplayOptions, with_keywords_of
from msdump._replay.replayer import run_choice
from msdump._replay.report import ReplayReport, report_of
from msdump._replay.result import ReplayOutcome
from msdump._replay.saved import save_replay
from msdump._replay.suite import Runner, on_executor, replay_each
from msdump._store.arrays import Array
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value

if TYPE_CHECKING:
    from distributed import Client


class ReplayResult:
    """What a replay found. Printing it gives the text of `msdump replay`, and `ok` says whether all is well.

    Its tensors stay on disk for as long as this object lives.
    """

    def __init__(self, launch: Launch, stored: ReplayOutcome) -> None:
        self.launch = launch
        self.verdict = stored.verdict
        self.reason = stored.reason
        self.mismatches = stored.mismatches
        self.findings = stored.findings
        self.ok = stored.ok
        self.missing_checks = stored.missing_checks
        self.why = stored.why
        self.parting = stored.parting
        self.costs = stored.costs
        self.deterministic = stored.deterministic
        self.device_ms = stored.device_ms
        self.source = stored.source
        self.source_match = stored.source_match
        self._stored = stored

    def __repr__(self) -> str:
        return f"<ReplayResult {self}>"

    def __str__(self) -> str:
        return str(report_of(self._stored))

    def after(self, arg: int | str | Argument) -> Array | None:
        """Returns a tensor after the replay, by index, name or Argument.

        It returns None for an argument that is not a tensor, or if the kernel failed.
        """
        argument = self._argument(arg)._stored
        with self._stored.reading_tensors():
            return argument.array(self._stored.execution.pieces(argument))

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes each tensor after the replay to `arg<INDEX>.npy`, without holding it in memory, and returns those
        files. The result goes beside them, for `msdump report --replay`.
        """
        with self._stored.reading_tensors():
            return save_replay(self._stored, Path(folder))

    def _argument(self, arg: int | str | Argument) -> Argument:
        if isinstance(arg, Argument):
            return arg
        if not isinstance(arg, str) and not -len(self.launch.args) <= arg < len(self.launch.args):
            raise MsdumpError(f"there is no argument {arg}: the launch has {len(self.launch.args)}")
        return self.launch.args[arg]


@with_keywords_of(ReplayOptions)
def replay(launch: Launch | ArgsHandleContext | AnyCapture, options: ReplayOptions) -> ReplayResult:
    """Runs a dumped launch again and compares its outputs with the captured ones, or with those of `reference`.

    `launch` may also be an ArgsHandleContext, or a capture (or its folder) that has one dumped launch.
    The captured binary runs unless `source` (an Ascend C file), `binary` or `model` is given. A model or a
    reference is a function, or "FILE.py:FUNCTION". Raises MsdumpError if the launch cannot be run at all.
    If the binary cannot run, or `checkouts` names source trees, the operator's source is looked for and runs instead.
    The result is `ok` if the outputs agree and no finding is as severe as `fail_on`.
    `why`, `costs` and `against_source` fill the result's `why`, `costs` and `parting`; `trace` names a file to write.
    """
    if not isinstance(launch, Launch | ArgsHandleContext):
        launch = opened(launch).launch()
    outcome = run_choice(choose(launch._stored, options), options)
    if isinstance(launch, Launch) and outcome.launch is launch._stored:
        return ReplayResult(launch, outcome)
    return ReplayResult(Launch(outcome.launch), outcome)


def replay_all(
    launches: Launch | Iterable[Launch] | AnyCapture,
    *,
    executor: Executor | None = None,
    scheduler: "str | Client | None" = None,
    distinct: bool = False,
    sweep: Mapping[str, Sequence[Value]] | None = None,
    save: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Iterator[ReplayReport]:
    """Replays each launch, once for each combination of `sweep`, and yields the reports in order.

    A capture, or its folder, stands for all its dumped launches.
    A name such as "-DTILE" in `sweep` varies a macro. With `costs`, each launch's variants come best first.
    `options` are those of `replay`. A launch that cannot be run is reported as unchecked.
    `scheduler` is the address of a Dask scheduler, or a `distributed.Client`. Its workers need only msdump.
    `executor` is for a pool of threads or processes that can read this machine's files.
    """
    chosen = ReplayOptions(**options)
    if executor is not None and scheduler is not None:
        raise MsdumpError("give either an executor or a scheduler, not both")
    if isinstance(launches, Capture | str | os.PathLike):
        capture = opened(launches)
        # An empty result would look like a success.
        if not (launches := capture.launches.filter(dumped=True)):
            raise MsdumpError(f"{capture.path} has no dumped launch to replay: `msdump ls` gives the reasons")
    if isinstance(launches, Launches) and launches._tests and not launches:
        raise MsdumpError("the filter matches no launch, so there is nothing to replay")
    if isinstance(launches, Launch):
        launches = [launches]
    runner: Runner | None = partial(on_executor, executor) if executor else None
    if scheduler is not None:
        runner = cluster_runner(scheduler, chosen)
    stored = map(_stored_launch, launches)
    return replay_each(stored, chosen, runner=runner, distinct=distinct, sweep=sweep, save=save)


def _stored_launch(launch: Launch | ArgsHandleContext) -> StoredLaunch:
    if isinstance(launch, ArgsHandleContext):
        raise MsdumpError("replay_all takes only launches: give a context to `replay`, or the launch that it saves")
    if not isinstance(launch, Launch):
        raise MsdumpError(f'{launch!r} is not a launch: find one with capture.launch("0:3")')
    return launch._stored

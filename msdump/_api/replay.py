"""`msdump.replay` and `msdump.replay_all`."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from msdump._api.launch import ArgsHandleContext, Argument, Launch
from msdump._errors import MsdumpError
from msdump._replay.findings import Severity
from msdump._replay.model import Model
from msdump._replay.options import DEFAULT_TIMEOUT, AnyPath
from msdump._replay.replayer import replay_launch
from msdump._replay.result import ReplayOutcome
from msdump._replay.saved import save_replay
from msdump._replay.suite import ReplayReport, replay_each
from msdump._store.arrays import Array
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value


class ReplayResult:
    """The tensors stay on disk for as long as this object lives."""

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
        return f"<ReplayResult {self.launch.id}: {self.verdict}>"

    def after(self, arg: int | str | Argument) -> Array | None:
        """A tensor after the replay, by index, name or Argument. None for other arguments, or if the kernel failed."""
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
        if not isinstance(arg, str):
            if not -len(self.launch.args) <= arg < len(self.launch.args):
                raise MsdumpError(f"there is no argument {arg}: the launch has {len(self.launch.args)}")
            return self.launch.args[arg]
        named = {argument.name: argument for argument in self.launch.args if argument.name}
        if arg not in named:
            raise MsdumpError(f"no argument is named {arg!r}; the names are: {', '.join(named) or 'none'}")
        return named[arg]


def replay(
    launch: Launch | ArgsHandleContext,
    engine: str = "sim",
    *,
    source: AnyPath | None = None,
    include_dirs: Sequence[AnyPath] = (),
    defines: Sequence[str] = (),
    entry: str | None = None,
    checkouts: Sequence[AnyPath] = (),
    binary: AnyPath | None = None,
    model: str | Model | None = None,
    reference: str | Model | None = None,
    changes: Mapping[str | int, Value] | None = None,
    repeat: int = 1,
    rtol: float | None = None,
    atol: float | None = None,
    fail_on: Severity = "error",
    ignore: Collection[str] = (),
    auto_sync: bool | None = None,
    why: str | None = None,
    costs: bool = False,
    trace: AnyPath | None = None,
    against_source: AnyPath | None = None,
    device: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    debug: bool = False,
    trust: bool = False,
    progress: Callable[[str], None] = lambda _step: None,
) -> ReplayResult:
    """Runs a dumped launch again and compares its outputs with the captured ones, or with those of `reference`.

    The captured binary runs unless `source` (an Ascend C file), `binary` or `model` is given. A model or a
    reference is a function, or "FILE.py:FUNCTION". Raises MsdumpError if the launch cannot be run at all.
    If the binary cannot run, or `checkouts` names source trees, the operator's source is looked for and runs instead.
    The result is `ok` if the outputs agree and no finding, apart from the kinds in `ignore`, is as grave as `fail_on`.
    `why`, `costs` and `against_source` fill the result's `why`, `costs` and `parting`; `trace` names a file to write.
    Given an ArgsHandleContext, it runs the launch with the arguments of that context.
    """
    outcome = replay_launch(
        launch._stored,
        engine,
        source=source,
        include_dirs=include_dirs,
        defines=defines,
        entry=entry,
        checkouts=checkouts,
        binary=binary,
        model=model,
        reference=reference,
        changes=changes,
        repeat=repeat,
        rtol=rtol,
        atol=atol,
        fail_on=fail_on,
        ignore=ignore,
        auto_sync=auto_sync,
        why=why,
        costs=costs,
        trace=trace,
        against_source=against_source,
        device=device,
        timeout=timeout,
        debug=debug,
        trust=trust,
        progress=progress,
    )
    if isinstance(launch, Launch) and outcome.launch is launch._stored:
        return ReplayResult(launch, outcome)
    return ReplayResult(Launch(outcome.launch), outcome)


def replay_all(
    launches: Iterable[Launch],
    *,
    executor: Executor | None = None,
    distinct: bool = False,
    sweep: Mapping[str, Sequence[Value]] | None = None,
    save: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Iterator[ReplayReport]:
    """Replays each launch, once per combination of `sweep`, and yields the reports in order.

    A name such as "-DTILE" in `sweep` varies a macro. With `costs`, each launch's variants come best first.
    `options` are those of `replay`. A launch that cannot be run is reported as unchecked. An executor on other
    machines needs msdump there, and the capture and the sources at the same paths.
    """
    stored = map(_stored_launch, launches)
    return replay_each(stored, executor=executor, distinct=distinct, sweep=sweep, save=save, **options)


def _stored_launch(launch: Launch | ArgsHandleContext) -> StoredLaunch:
    if isinstance(launch, ArgsHandleContext):
        raise MsdumpError("replay_all takes only launches: give a context to `replay`, or the launch that it saves")
    return launch._stored

"""Replays one launch."""

import math
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from msdump import _reasons as reasons
from msdump._compare.tensors import same_bytes
from msdump._config.values import MAX_SECONDS
from msdump._errors import CannotReplay, MsdumpError
from msdump._inside.elements import Element, first_mismatch, named_element, split_element
from msdump._inside.explanation import Explanation
from msdump._inside.why import explain
from msdump._replay import neighbours
from msdump._replay.binary_choice import kernel_from_binary
from msdump._replay.changes import expecting, with_changes
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import Engine, find_engine
from msdump._replay.execution import AnotherRun, Execution, Executor, Variation
from msdump._replay.findings import NEEDING_THE_ENGINE, Finding, Severity, check_gate, without
from msdump._replay.judge import Judge
from msdump._replay.kernel_choice import Source, captured_kernel, kernel_from_source, obstacle_to_captured
from msdump._replay.model import Model, ModelExecutor, load_model
from msdump._replay.plan import Kernel
from msdump._replay.result import ReplayOutcome, source_line
from msdump._replay.source_search import check_checkouts
from msdump._replay.source_setup import Prepared, prepare_found, prepare_given, with_named_tiling
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value

DEFAULT_TIMEOUT = 60.0
MAX_REPEAT = 10_000
_BEST_FIRST = ("identical", "close", "unchecked", "different", "failed")

AnyPath = str | os.PathLike[str]


def replay_launch(
    launch: StoredLaunch | ChangedLaunch,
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
    device: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    debug: bool = False,
    trust: bool = False,
    progress: Callable[[str], None] = lambda _step: None,
) -> ReplayOutcome:
    check_options(
        source=source,
        binary=binary,
        model=model,
        repeat=repeat,
        rtol=rtol,
        atol=atol,
        timeout=timeout,
        include_dirs=include_dirs,
        defines=defines,
        checkouts=checkouts,
        fail_on=fail_on,
        ignore=ignore,
        auto_sync=auto_sync,
        why=why,
    )
    is_changed = bool(changes)
    if isinstance(launch, ChangedLaunch):
        is_changed |= launch.is_changed
        launch = launch.launch
    if not launch.dumped or launch.arg_block is None:
        raise CannotReplay(f"launch {launch.id} ({launch.kernel}) has no saved inputs to replay: {launch.reason}")
    runtime = find_engine(engine)
    if source is None and binary is None and engine == "sim" and launch.signature:
        source = launch.signature.source
    trees = tuple(Path(folder).absolute() for folder in checkouts)
    given = Source(Path(source or ""), tuple(map(Path, include_dirs)), tuple(defines), entry)
    build: Prepared | None = None
    if source is not None:
        build = prepare_given(launch, given, trees)
    elif binary is None and model is None and engine == "sim":
        if (obstacle := obstacle_to_captured(launch, runtime, trust)) or trees:
            build = prepare_found(launch, obstacle, given, trees, trust)
    elif trees:
        launch = with_named_tiling(launch, trees)
    launch = build.launch if build else launch
    if (build is None and (include_dirs or defines)) or (entry and build is None and binary is None):
        raise MsdumpError("-I and -D need --source, and --entry needs --source or --binary")
    for flag, is_given in (("--debug", debug), ("--why", why), ("--auto-sync", auto_sync is not None)):
        if is_given and (model is not None or engine != "sim"):
            raise MsdumpError(f"{flag} needs a kernel on the sim engine")

    try:
        temporary = tempfile.TemporaryDirectory(prefix="msdump-replay-")
        folder = Path(temporary.name).absolute()
        if is_changed or reference is not None:
            launch = _as_asked(launch, folder, changes or {}, reference, timeout)
        if (rtol, atol) != (None, None):
            launch = launch.with_record(launch.record, launch.blobs, launch.signature)
            launch.tolerance = (rtol, atol)
        asked = named_element(launch, why) if why else None
        executor: Executor
        if model is not None:
            executor = ModelExecutor(launch, load_model(model), timeout)
        else:
            if binary is not None:
                kernel, is_plain = kernel_from_binary(launch, runtime, Path(binary), entry)
            elif build is not None:
                progress(f"compiling {build.source.path}")
                kernel, is_plain = _built(launch, runtime, folder, build), True
            else:
                kernel, is_plain = captured_kernel(launch, runtime, folder, trust), False
            executor = DeviceExecutor(
                launch,
                runtime,
                kernel,
                device=device,
                timeout=timeout,
                from_source=is_plain,
                debug=debug,
                auto_sync=auto_sync,
            )
        is_as_captured = build is None and model is None and binary is None and not is_changed and reference is None
        another_run = AnotherRun(executor, folder, progress)

        def judged(run: Execution) -> ReplayOutcome:
            judge = Judge(launch, another_run, is_as_captured)
            result = ReplayOutcome(launch, *judge.judge(run), judge.mismatches, judge.findings, run, temporary)
            if build:
                result.source, result.source_match = str(build.source.path), build.match
            if is_as_captured and result.verdict == "different" and neighbours.differs_only_in_neighbours(result):
                result.verdict, result.reason = "unchecked", neighbours.REASON
            spec = launch.signature and launch.signature.tiling
            if spec and (problem := spec.disagreement(launch.tiling.raw if launch.tiling else None)):
                result.findings.insert(0, Finding("tiling-size", reasons.sentence(problem)))
            return result

        progress(f"running {launch.id}")
        result = judged(executor.run(folder, Variation()))
        result = _repeated(result, repeat, executor, judged, progress) if repeat > 1 else result
        result.findings, result.fail_on = without(result.findings, ignore), fail_on
        result.missing_checks = _missing_checks(result.execution)
        result.why = _explanation(result, asked, another_run)
        return result
    except OSError as error:
        raise MsdumpError(f"cannot replay: {error}. Replay needs room in TMPDIR for the launch's tensors") from error


def check_options(
    *,
    source: AnyPath | None = None,
    binary: AnyPath | None = None,
    model: str | Model | None = None,
    repeat: int = 1,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    include_dirs: object = (),
    defines: object = (),
    checkouts: Sequence[AnyPath] = (),
    fail_on: str = "error",
    ignore: Collection[str] = (),
    auto_sync: object = None,
    why: str | None = None,
    **_others: object,
) -> None:
    """Refuses what would be wrong for every launch."""
    if any(isinstance(given, str | os.PathLike | Mapping) for given in (include_dirs, defines)):
        raise MsdumpError('include_dirs and defines are lists, as in defines=["TILE=64"]')
    check_checkouts(checkouts)
    check_gate(fail_on, ignore)
    if not isinstance(auto_sync, bool | None):
        raise MsdumpError(f"auto_sync is {auto_sync!r}: give True, False, or None for what the kernel's build says")
    if why is not None:
        split_element(why)
    if not 0 < timeout <= MAX_SECONDS:
        raise MsdumpError(f"the timeout is {timeout}: give seconds, above 0 and at most {MAX_SECONDS}")
    if not 1 <= repeat <= MAX_REPEAT:
        raise MsdumpError(f"cannot repeat {repeat} times: give a number from 1 to {MAX_REPEAT}")
    if any(tolerance is not None and not 0 <= tolerance < math.inf for tolerance in (rtol, atol)):
        raise MsdumpError("a tolerance must be a finite number, 0 or more")
    if sum(choice is not None for choice in (source, binary, model)) > 1:
        raise MsdumpError("give one of --source, --binary and --model. To compare with a function, use --reference")
    for path in filter(None, (source, binary)):
        if not Path(path).is_file():
            raise MsdumpError(f"{path} is not a file: check the path")


def _missing_checks(run: Execution) -> list[str]:
    # A launch that fails before its first block shows nothing of what the object can do.
    if (seen := run.observations) is None or seen.is_from_engine or (run.failure is not None and not seen.all):
        return []
    return list(NEEDING_THE_ENGINE)


def _explanation(result: ReplayOutcome, asked: Element | None, another_run: AnotherRun) -> Explanation | None:
    if asked and result.missing_checks:
        return Explanation(str(asked), "this object does not show its instructions: give its source with --source")
    if asked and result.execution.failure is not None:
        return Explanation(str(asked), "the kernel does not run to its end")
    if asked:
        return explain(asked, another_run, is_brief=False)
    if result.verdict != "different" or result.missing_checks or result.execution.observations is None:
        return None
    mismatch = next(mismatch for mismatch in result.mismatches if mismatch.beyond_tolerance)
    return explain(first_mismatch(result.launch, mismatch), another_run, is_brief=True)


def _built(launch: StoredLaunch, engine: Engine, folder: Path, build: Prepared) -> Kernel:
    try:
        return kernel_from_source(launch, engine, folder, build.source)
    except MsdumpError as error:
        if build.match is None:
            raise
        raise CannotReplay(f"{error}\n{source_line(str(build.source.path), build.match)}") from error


def _as_asked(
    launch: StoredLaunch,
    folder: Path,
    changes: Mapping[str | int, Value],
    reference: str | Model | None,
    timeout: float,
) -> StoredLaunch:
    launch = with_changes(launch, changes, folder / "changed")
    if reference is None:
        return launch
    with tempfile.TemporaryDirectory(dir=folder) as place:
        run = ModelExecutor(launch, load_model(reference), timeout).run(Path(place), Variation())
        if run.failure is not None:
            raise CannotReplay(f"there is no reference to compare with: {run.failure}")
        return expecting(launch, run.folder)


def _repeated(
    first: ReplayOutcome,
    repeat: int,
    executor: Executor,
    judged: Callable[[Execution], ReplayOutcome],
    progress: Callable[[str], None],
) -> ReplayOutcome:
    """The worst of the runs. Only a run that differs from the first needs judging."""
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

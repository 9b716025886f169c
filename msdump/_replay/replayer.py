"""Replays one launch."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msdump import _reasons as reasons
from msdump._errors import CannotReplay, MsdumpError
from msdump._replay import further_runs, neighbours
from msdump._replay.binary_choice import kernel_from_binary
from msdump._replay.changes import expecting, with_changes
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import Engine, find_engine
from msdump._replay.execution import AnotherRun, Execution, Executor, Variation
from msdump._replay.findings import Finding, Severity, without
from msdump._replay.inside.elements import named_element
from msdump._replay.judge import Judge
from msdump._replay.kernel_choice import Source, captured_kernel, kernel_from_source, obstacle_to_captured
from msdump._replay.model import Model, ModelExecutor, load_model
from msdump._replay.options import DEFAULT_TIMEOUT, AnyPath, check_options
from msdump._replay.plan import Kernel
from msdump._replay.repetition import repeated
from msdump._replay.result import ReplayOutcome, source_line
from msdump._replay.source_setup import Prepared, prepare_found, prepare_given, with_named_tiling
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value

__all__ = ["DEFAULT_TIMEOUT", "replay_launch"]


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
    costs: bool = False,
    trace: AnyPath | None = None,
    against_source: AnyPath | None = None,
    device: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    debug: bool = False,
    trust: bool = False,
    progress: Callable[[str], None] = lambda _step: None,
) -> ReplayOutcome:
    check_options(
        engine=engine,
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
        costs=costs,
        trace=trace,
        against_source=against_source,
        debug=debug,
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
    given = Source(Path(source or ""), tuple(map(Path, include_dirs)), tuple(defines), entry, for_debugger=debug)
    build: Prepared | None = None
    if source is not None:
        build = prepare_given(launch, given, trees)
    elif binary is None and model is None and engine == "sim":
        if (obstacle := obstacle_to_captured(launch, runtime, trust)) or trees:
            build = prepare_found(launch, obstacle, given, trees, trust)
    elif trees:
        launch = with_named_tiling(launch, trees)
    rival = prepare_given(launch, replace(given, path=Path(against_source)), trees) if against_source else None
    launch = build.launch if build else launch
    if not (build or rival) and (include_dirs or defines or (entry and binary is None)):
        raise MsdumpError("-I and -D need --source, and --entry needs --source or --binary")

    try:
        temporary = tempfile.TemporaryDirectory(prefix="msdump-replay-")
        folder = Path(temporary.name).absolute()
        if is_changed or reference is not None:
            launch = _as_asked(launch, folder, changes or {}, reference, timeout)
        if (rtol, atol) != (None, None):
            launch = launch.with_record(launch.record, launch.blobs, launch.signature)
            launch.tolerance = (rtol, atol)
        asked = named_element(launch, why) if why else None
        on_device = partial(DeviceExecutor, launch, runtime, device=device, timeout=timeout, auto_sync=auto_sync)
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
            executor = on_device(kernel, from_source=is_plain, debug=debug)
        if rival:
            progress(f"compiling {rival.source.path}")
            (folder / "rival").mkdir()
            rival_kernel = _built(launch, runtime, folder / "rival", rival)
            run_rival = AnotherRun(on_device(rival_kernel, from_source=True), folder, progress)
        is_as_captured = build is None and model is None and binary is None and not is_changed and reference is None
        another_run = AnotherRun(executor, folder, progress)

        judged = partial(_judged, launch, another_run, temporary, is_as_captured)
        progress(f"running {launch.id}")
        result = judged(executor.run(folder, Variation()))
        result = repeated(result, repeat, executor, judged, progress) if repeat > 1 else result
        result.findings, result.fail_on = without(result.findings, ignore), fail_on
        if build:
            result.source, result.source_match = str(build.source.path), build.match
        result.missing_checks = further_runs.missing_checks(result.execution)
        result.why = further_runs.explanation(result, asked, another_run)
        if rival:
            result.parting = further_runs.parting(result, another_run, run_rival, rival.source.path)
        if costs or trace:
            further_runs.add_costs(result, another_run, Path(trace) if trace else None)
        return result
    except OSError as error:
        raise MsdumpError(f"cannot replay: {error}. Replay needs room in TMPDIR for the launch's tensors") from error


def _judged(
    launch: StoredLaunch,
    another_run: AnotherRun,
    temporary: "tempfile.TemporaryDirectory[str]",
    is_as_captured: bool,
    run: Execution,
) -> ReplayOutcome:
    judge = Judge(launch, another_run, is_as_captured)
    result = ReplayOutcome(launch, *judge.judge(run), judge.mismatches, judge.findings, run, temporary)
    if is_as_captured and result.verdict == "different" and neighbours.differs_only_in_neighbours(result):
        result.verdict, result.reason = "unchecked", neighbours.REASON
    spec = launch.signature and launch.signature.tiling
    if spec and (problem := spec.disagreement(launch.tiling.raw if launch.tiling else None)):
        result.findings.insert(0, Finding("tiling-size", reasons.sentence(problem)))
    return result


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

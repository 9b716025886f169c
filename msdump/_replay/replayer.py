"""Replays one launch."""

import tempfile
from functools import partial
from pathlib import Path

from msdump import _reasons as reasons
from msdump._errors import CannotReplay, MsdumpError
from msdump._replay import further_runs, neighbours
from msdump._replay.binary_choice import kernel_from_binary
from msdump._replay.changes import copied_to, expecting
from msdump._replay.choice import Choice, choose
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import Engine, find_engine
from msdump._replay.execution import AnotherRun, Execution, Executor, Variation
from msdump._replay.findings import Finding, without
from msdump._replay.inside.elements import named_element
from msdump._replay.judge import Judge
from msdump._replay.kernel_choice import Source, captured_kernel, kernel_from_source
from msdump._replay.model import ModelExecutor, load_model
from msdump._replay.options import ReplayOptions, with_keywords_of
from msdump._replay.plan import Kernel
from msdump._replay.repetition import repeated
from msdump._replay.result import ReplayOutcome, source_line
from msdump._replay.source_names import told_by_source
from msdump._sources.found import Match
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch


@with_keywords_of(ReplayOptions)
def replay_launch(launch: StoredLaunch | ChangedLaunch, options: ReplayOptions) -> ReplayOutcome:
    return run_choice(choose(launch, options), options)


def run_choice(choice: Choice, options: ReplayOptions) -> ReplayOutcome:
    try:
        return _run(choice, options, tempfile.TemporaryDirectory(prefix="msdump-replay-"))
    except OSError as error:
        raise MsdumpError(f"cannot replay: {error}. Replay needs room in TMPDIR for the launch's tensors") from error


def _run(choice: Choice, options: ReplayOptions, temporary: "tempfile.TemporaryDirectory[str]") -> ReplayOutcome:
    folder, progress, engine = Path(temporary.name).absolute(), options.progress, find_engine(options.engine)
    launch = _as_asked(choice, options, folder)
    asked = named_element(launch, options.why) if options.why else None
    on_device = partial(
        DeviceExecutor, launch, engine, device=options.device, timeout=options.timeout, auto_sync=options.auto_sync
    )
    executor: Executor
    if options.model is not None:
        executor = ModelExecutor(launch, load_model(options.model), options.timeout)
    else:
        if options.binary is not None:
            kernel, is_plain = kernel_from_binary(launch, engine, Path(options.binary), options.entry)
        elif choice.source:
            progress(f"compiling {choice.source.path}")
            kernel, is_plain = _built(launch, engine, folder, choice.source, choice.match), True
        else:
            kernel, is_plain = captured_kernel(launch, folder), False
        executor = on_device(kernel, from_source=is_plain, debug=options.debug)
    if choice.rival:
        progress(f"compiling {choice.rival.path}")
        (folder / "rival").mkdir()
        rival_kernel = _built(launch, engine, folder / "rival", choice.rival, None)
        run_rival = AnotherRun(on_device(rival_kernel, from_source=True), folder, progress)
    substitutes = (choice.source, options.model, options.binary, options.reference)
    is_as_captured = not choice.is_changed and all(each is None for each in substitutes)
    another_run = AnotherRun(executor, folder, progress)

    judged = partial(_judged, launch, another_run, temporary, is_as_captured)
    progress(f"running {launch.id}")
    result = judged(executor.run(folder, Variation()))
    result = repeated(result, options.repeat, executor, judged, progress) if options.repeat > 1 else result
    result.findings, result.fail_on = without(result.findings, options.ignore), options.fail_on
    if choice.source:
        result.source, result.source_match = str(choice.source.path), choice.match
        if options.model is None and any(mismatch.dtype is None for mismatch in result.mismatches):
            result.mismatches = told_by_source(result, kernel)
    result.missing_checks = further_runs.missing_checks(result.execution)
    result.why = further_runs.explanation(result, asked, another_run)
    if choice.rival:
        result.parting = further_runs.parting(result, another_run, run_rival, choice.rival.path)
    if options.costs or options.trace:
        further_runs.add_costs(result, another_run, Path(options.trace) if options.trace else None)
    return result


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


def _built(launch: StoredLaunch, engine: Engine, folder: Path, source: Source, match: Match | None) -> Kernel:
    try:
        return kernel_from_source(launch, engine, folder, source)
    except MsdumpError as error:
        if match is None:
            raise
        raise CannotReplay(f"{error}\n{source_line(str(source.path), match)}") from error


def _as_asked(choice: Choice, options: ReplayOptions, folder: Path) -> StoredLaunch:
    """The launch with the expected outputs and the tolerance that the options give."""
    launch = choice.launch
    if choice.is_changed or options.reference is not None:
        launch = copied_to(launch, folder / "changed")
    if options.reference is not None:
        with tempfile.TemporaryDirectory(dir=folder) as place:
            run = ModelExecutor(launch, load_model(options.reference), options.timeout).run(Path(place), Variation())
            if run.failure is not None:
                raise CannotReplay(f"there is no reference to compare with: {run.failure}")
            launch = expecting(launch, run.folder)
    if (options.rtol, options.atol) != (None, None):
        launch = launch.with_record(launch.record, launch.blobs, launch.signature)
        launch.tolerance = (options.rtol, options.atol)
    return launch

"""Runs the launch of one case, and judges it with replay's checks."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from msdump._format import BLOBS
from msdump._replay.bounds import Bounds
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import Engine
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import Finding, any_fails, without
from msdump._replay.judge import Judge, Judgement
from msdump._replay.options import ignore_progress
from msdump._replay.report import ReplayReport
from msdump._replay.result import Verdict
from msdump._store.blobs import Blobs
from msdump._try.block import Block
from msdump._try.call import Call, compares_nothing
from msdump._try.case import Case
from msdump._try.kernels import BuiltKernel
from msdump._try.launch import bare_launch, with_tensors
from msdump._try.options import TryOptions
from msdump._try.outcome import Evidence, Outcome, Status
from msdump._try.warm_worker import WarmWorker
from msdump._try.weakness import weakness_of

# A replay only warns of these, since a capture holds real memory and may hold guesses. A case says exactly what the
# kernel may write, and the zeros in its workspace are msdump's own.
ERRORS_IN_A_CASE = ("input-written", "uninitialized-workspace", "unwritten-output")


class Runner:
    def __init__(self, options: TryOptions, operator: str | None, engine: Engine, folder: Path) -> None:
        self._options = options
        self._operator = operator
        self._engine = engine
        self._folder = folder
        self._worker = WarmWorker(engine.environment, folder)
        self._using_workspace: set[str] = set()

    def close(self) -> None:
        self._worker.close()

    def outcome_of(self, case: Case, call: Call, built: BuiltKernel) -> Outcome:
        """Most operators ask for 16 MiB of workspace and never touch it, and moving those takes most of a run.

        So a case first runs with a fence in place of the workspace. That counts only if it passes clear of the fence.
        """
        has_workspace = any(each.role == "workspace" and each.value for each in call.arguments)
        if has_workspace and built.kernel.path not in self._using_workspace:
            outcome, met_fence = self._attempt(case, call, built, Block(call, built.interface, fences_workspace=True))
            # A kernel that hangs should not be waited for twice in each case.
            if met_fence or outcome.is_timeout:
                self._using_workspace.add(built.kernel.path)
            elif outcome.status == "passed":
                return outcome
            outcome.drop_evidence()
        return self._attempt(case, call, built, Block(call, built.interface))[0]

    def _attempt(self, case: Case, call: Call, built: BuiltKernel, block: Block) -> tuple[Outcome, bool]:
        """Also returns whether the kernel touched a fence."""
        options, kept = self._options, tempfile.TemporaryDirectory(dir=self._folder)
        Path(kept.name, BLOBS).mkdir()
        bare = bare_launch(call, built.kernel.name, self._operator, block, Blobs(Path(kept.name)))
        bare.tolerance = (
            case.rtol if options.rtol is None else options.rtol,
            case.atol if options.atol is None else options.atol,
        )
        layout = block.tiling_layout or built.tiling_layout
        launch = with_tensors(bare, block, layout, None)
        how = {"device": 0, "timeout": options.timeout, "from_source": True, "auto_sync": options.auto_sync}
        executor = _WarmExecutor(self._worker, launch, self._engine, built.kernel, **how)
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            run = executor.run(Path(scratch), Variation())
            if run.failure is None and any(tensor.ignored is not None for tensor in call.outputs):
                launch = with_tensors(bare, block, layout, run)
            judge = _CaseJudge(launch, AnotherRun(executor, Path(scratch), ignore_progress), same_kernel=False)
            verdict, reason = judge.judge(run)
        if verdict in ("identical", "close") and (doubt := _lack_of_reference(call) or judge.doubt):
            verdict, reason = "unchecked", doubt
        findings = [_in_a_case(each, verdict) for each in without(judge.findings, options.ignore)]
        report = ReplayReport("", launch.kernel, verdict, reason, judge.mismatches, findings, device_ms=run.device_ms)
        outcome = self._weighed(report, call)
        outcome.evidence = Evidence(launch, built.image, call.entry, kept)
        if outcome.status == "passed":
            outcome.weakness = "unchanged" if judge.is_unproven else weakness_of(launch, block, judge.mismatches)
            outcome.drop_evidence()
        return outcome, judge.met_fence

    def _weighed(self, report: ReplayReport, call: Call) -> Outcome:
        # The finding that ends a launch comes last.
        grave = next((each for each in reversed(report.findings) if any_fails([each], self._options.fail_on)), None)
        fault: tuple[str, str | None, int | None] | None = (grave.kind, grave.file, grave.line) if grave else None
        if fault is None and report.verdict in ("different", "failed"):
            fault = (report.verdict, _symptom(report), None)
        status: Status = "failed" if fault else "unchecked" if report.verdict == "unchecked" else "passed"
        return Outcome(status, "kernel", replace(report, ok=status == "passed"), fault, call.blocks, call.key)


class _WarmExecutor(DeviceExecutor):
    def __init__(self, worker: WarmWorker, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._worker = worker

    def _run_worker(self, folder: Path, debug: bool) -> int:
        return self._worker.run(folder, shows_output=self._first is None)


class _CaseJudge(Judge):
    """Replay makes an error a warning when its verdict is `unchecked`, because a capture may hold guesses.

    A case holds none. So this judge keeps its doubt apart, and the errors stay errors.
    """

    doubt: str | None = None
    met_fence = False
    is_unproven = False

    def _unproven_answer(self, run: Execution) -> None:
        """Work in place may rightly change nothing. Other cases can show that the kernel writes its result."""
        self.is_unproven = super()._unproven_answer(run) is not None

    def _decide(self, run: Execution, bounds: Bounds) -> Judgement:
        if bounds.past_cut:
            self.met_fence = True
            return "failed", None
        verdict, reason = super()._decide(run, bounds)
        if verdict != "unchecked":
            return verdict, reason
        if run.failure is not None:
            return "failed", reason
        if any(mismatch.beyond_tolerance for mismatch in self.mismatches):
            return "different", None
        # Empty outputs leave nothing to compare, and that is what the case expects.
        self.doubt = reason if self._outputs else None
        return "identical", None


def _in_a_case(finding: Finding, verdict: Verdict) -> Finding:
    """With any other verdict, the case does not pass anyway."""
    is_error = finding.kind in ERRORS_IN_A_CASE and verdict in ("identical", "close")
    return replace(finding, severity="error") if is_error else finding


def _symptom(report: ReplayReport) -> str:
    """Keeps wrong results apart, so that shrinking one of them does not end at another."""
    wrong = next((each.name for each in report.mismatches if each.beyond_tolerance), None)
    is_unwritten = any(each.kind == "unwritten-output" for each in report.findings)
    return f"{wrong} is {'unwritten' if is_unwritten else 'wrong'}"


def _lack_of_reference(call: Call) -> str | None:
    for argument in call.arguments:
        if any(tensor.access != "in" and tensor.expected is None for tensor in argument.tensors):
            return f"the case expects no values for {argument.name}, so msdump cannot say that the result is right"
    if compares_nothing(call.outputs):
        return "the case expects no values, so msdump cannot say that the result is right. Give them in `expect`"
    return None

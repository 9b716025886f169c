"""Takes one case at a time from its arrays to a verdict. It keeps what it has built for the next case."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._build.entries import Entry
from msdump._errors import MsdumpError
from msdump._replay.engines import find_engine
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import any_fails, without
from msdump._replay.options import ignore_progress
from msdump._replay.report import ReplayReport
from msdump._store.blobs import Blobs
from msdump._store.launch import StoredLaunch
from msdump._try.block import Block
from msdump._try.call import Call, NoLaunch, Stage
from msdump._try.case import Case, is_tiled_by_hand
from msdump._try.host_objects import HostCompiler
from msdump._try.host_program import host_program
from msdump._try.judging import CaseJudge, WarmExecutor, expected_of
from msdump._try.kernels import BuiltKernel, Kernels
from msdump._try.operator_call import assumed_definition, operator_call
from msdump._try.options import TryOptions
from msdump._try.plain_call import plain_call, pointed_types
from msdump._try.project import Project, project_of
from msdump._try.tiling_function import TilingFunction
from msdump._try.warm_worker import WarmWorker

Status = Literal["passed", "failed", "refused", "unchecked"]


@dataclass(frozen=True)
class Evidence:
    """What a capture of the case needs. The tensors stay on disk for as long as this object lives."""

    launch: StoredLaunch
    image: bytes
    # The template's instance, which a replay from source must be told.
    entry: str | None
    folder: "tempfile.TemporaryDirectory[str]"


@dataclass
class Outcome:
    status: Status
    # How far the case came.
    stage: Stage
    report: ReplayReport
    # Equal for failures that seem to be one fault: a code, and a place if there is one.
    fault: tuple[str, str | None, int | None] | None = None
    blocks: int | None = None
    key: int | None = None
    evidence: Evidence | None = None


class Bench:
    def __init__(self, options: TryOptions, folder: Path) -> None:
        self._options = options
        self._folder = folder
        self._engine = find_engine("sim")
        source, checkouts = Path(options.source).resolve(), [Path(each).resolve() for each in options.checkouts]
        self._host_sources = options.host_files()
        self._project = project_of(source, checkouts)
        if self._host_sources and not self._project:
            self._project = Project(self._host_sources[0].parent, checkouts)
        self.trees = self._project.trees if self._project else tuple(checkouts)
        self._operator = options.operator
        if self._project and not self._operator:
            self._operator = self._project.operator_for(source, self._host_sources)
        self._kernels = Kernels(options, self.trees, self._operator, self._engine, folder)
        self._worker = WarmWorker(self._engine.environment, folder)

    def close(self) -> None:
        self._worker.close()

    def call_of(self, case: Case) -> Call:
        """Raises NoLaunch if the operator's host code ends the case."""
        if not self._uses_tiling_function(case):
            return plain_call(case, self._entry_of(case), case.entry or self._options.entry, {})
        definition = self._tiling.definition or assumed_definition(case, self._entry_of(case))
        return replace(operator_call(case, definition, self._tiling), entry=case.entry or self._options.entry)

    def run(self, case: Case) -> Outcome:
        try:
            call = self.call_of(case)
        except NoLaunch as ending:
            is_refused = ending.code == "refused"
            verdict: Literal["unchecked", "failed"] = "unchecked" if is_refused else "failed"
            report = ReplayReport("", self._operator or "", verdict, str(ending), ran=False)
            fault = None if is_refused else (ending.code, None, None)
            return Outcome("refused" if is_refused else "failed", ending.stage, report, fault)
        entry = self._entry_of(case)
        built = self._kernels.built_for(call, entry)
        if not self._uses_tiling_function(case) and (types := pointed_types(entry, built.interface.parameters)):
            call = plain_call(case, entry, call.entry, types)
        return self._judged(case, call, built)

    def _uses_tiling_function(self, case: Case) -> bool:
        return self._project is not None and not is_tiled_by_hand(case)

    def _entry_of(self, case: Case) -> Entry:
        return self._kernels.entry_for(case.entry or self._options.entry, [*case.inputs, *case.expect, *case.outputs])

    @cached_property
    def _tiling(self) -> TilingFunction:
        project, options = self._project, self._options
        assert project is not None
        if self._operator is None:
            raise MsdumpError(
                "msdump found no OP_ADD or IMPL_OP_OPTILING in the host code. Name the operator with --operator, "
                "or give `tiling` and `blocks` in the case"
            )
        compiler = HostCompiler(project, [Path(each).resolve() for each in options.include_dirs], options.defines)
        sources = self._host_sources or project.tiling_sources(self._operator)
        program = host_program(project, sources, compiler, options.progress)
        return TilingFunction(program, self._operator, self._folder / "host", options.timeout)

    def _judged(self, case: Case, call: Call, built: BuiltKernel) -> Outcome:
        options, temporary = self._options, tempfile.TemporaryDirectory(dir=self._folder)
        (Path(temporary.name) / fmt.BLOBS).mkdir()
        block, blobs = Block(call, built.interface), Blobs(Path(temporary.name))
        launch = self._stored(case, call, built, block, blobs, None)
        how = {"device": 0, "timeout": options.timeout, "from_source": True, "auto_sync": options.auto_sync}
        executor = WarmExecutor(self._worker, launch, self._engine, built.kernel, **how)
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            run = executor.run(Path(scratch), Variation())
            if run.failure is None and any(tensor.ignored is not None for tensor in call.outputs):
                launch = self._stored(case, call, built, block, blobs, run)
            judge = CaseJudge(launch, AnotherRun(executor, Path(scratch), ignore_progress), same_kernel=False)
            verdict, reason = judge.judge(run)
        if verdict in ("identical", "close") and (doubt := _lack_of_reference(call) or judge.doubt):
            verdict, reason = "unchecked", doubt
        findings = without(judge.findings, options.ignore)
        grave = [each for each in findings if any_fails([each], options.fail_on)]
        is_failure = bool(grave) or verdict in ("different", "failed")
        status: Status = "failed" if is_failure else "unchecked" if verdict == "unchecked" else "passed"
        report = ReplayReport("", launch.kernel, verdict, reason, judge.mismatches, findings, ok=status == "passed")
        outcome = Outcome(status, "kernel", replace(report, device_ms=run.device_ms), None, call.blocks, call.key)
        if is_failure:
            outcome.fault = (grave[-1].kind, grave[-1].file, grave[-1].line) if grave else (verdict, None, None)
        if status == "passed":
            temporary.cleanup()
        else:
            outcome.evidence = Evidence(launch, built.image, call.entry, temporary)
        return outcome

    def _stored(
        self, case: Case, call: Call, built: BuiltKernel, block: Block, blobs: Blobs, run: Execution | None
    ) -> StoredLaunch:
        regions = []
        for tensor, address in block.addresses.items():
            expected = expected_of(tensor, address, run)
            after = None if expected is None else blobs.put_content(expected.tobytes())
            regions.append(fmt.Region(address, blobs.put_content(tensor.before.tobytes()), after))
        layout = block.tiling_layout or built.tiling_layout
        launch = self._kernels.launch_of(call, built.kernel.name, block, blobs)
        record = msgspec.structs.replace(
            launch.record,
            dump=fmt.Dump(regions),
            allocations=[fmt.Allocation(region.address, region.before.size) for region in regions],
            tiling_layout=blobs.put_content(msgspec.json.encode(layout)) if layout else None,
            reason=reasons.NO_REFERENCE if any(tensor.expected is None for tensor in call.outputs) else None,
        )
        launch = launch.with_record(record, blobs, None)
        options = self._options
        launch.tolerance = (
            case.rtol if options.rtol is None else options.rtol,
            case.atol if options.atol is None else options.atol,
        )
        return launch


def _lack_of_reference(call: Call) -> str | None:
    for argument in call.arguments:
        if any(tensor.access != "in" and tensor.expected is None for tensor in argument.tensors):
            return f"the case expects no values for {argument.name}, so msdump cannot say that the result is right"
    if all(tensor.ignored is not None and tensor.ignored.all() for tensor in call.outputs):
        return "the case expects no values, so msdump cannot say that the result is right. Give them in `expect`"
    return None

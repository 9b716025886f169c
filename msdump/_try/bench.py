"""Takes one case at a time from its arrays to a verdict. It keeps what it has built for the next case."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msdump._build.entries import Entry
from msdump._errors import MsdumpError
from msdump._replay.engines import find_engine
from msdump._try.call import Call, NoLaunch
from msdump._try.case import Case, is_tiled_by_hand
from msdump._try.host_objects import HostCompiler
from msdump._try.host_program import host_program, linked
from msdump._try.kernels import Kernels
from msdump._try.operator_call import assumed_definition, operator_call
from msdump._try.options import TryOptions
from msdump._try.outcome import Outcome, Status, without_launch
from msdump._try.plain_call import plain_call, pointed_types
from msdump._try.project import Project, project_of
from msdump._try.runner import Runner
from msdump._try.tiling_function import TilingFunction


class Bench:
    def __init__(self, options: TryOptions, folder: Path) -> None:
        self._options = options
        self._folder = folder
        engine = find_engine("sim")
        source, checkouts = Path(options.source).resolve(), [Path(each).resolve() for each in options.checkouts]
        self._host_sources = options.host_files()
        self._project = project_of(source, checkouts)
        if self._host_sources and not self._project:
            self._project = Project(self._host_sources[0].parent, checkouts)
        self.trees = self._project.trees if self._project else tuple(checkouts)
        self._operator = options.operator
        if self._project:
            self._operator = self._project.operator_for(source, self._host_sources, options.operator)
        self._kernels = Kernels(options, self.trees, self._operator, engine, folder)
        self._runner = Runner(options, self._operator, engine, folder)

    def close(self) -> None:
        self._runner.close()

    def call_of(self, case: Case) -> Call:
        """Raises NoLaunch if the operator's host code ends the case."""
        if not self._uses_tiling_function(case):
            return plain_call(case, self._entry_of(case), case.entry or self._options.entry, {})
        definition = self._tiling.definition or assumed_definition(case, self._entry_of(case))
        return replace(operator_call(case, definition, self._tiling), entry=case.entry or self._options.entry)

    def run(self, case: Case) -> Outcome:
        try:
            call = self.call_of(case)
            entry = self._entry_of(case)
            built = self._kernels.built_for(call, entry)
        except NoLaunch as ending:
            status: Status = "refused" if ending.code == "refused" else "failed"
            return without_launch(status, ending.stage, str(ending), ending.code)
        if not self._uses_tiling_function(case) and (types := pointed_types(entry, built.interface.parameters)):
            call = plain_call(case, entry, call.entry, types)
        return self._runner.outcome_of(case, call, built)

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
        build = (project, sources, compiler, options.progress)
        folder = self._folder / "host"
        return TilingFunction(
            host_program(*build), lambda: linked(*build).data, self._operator, folder, options.timeout
        )

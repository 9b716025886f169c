"""What a replay found."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from msdump._compare.mismatch import Mismatch
from msdump._errors import MsdumpError
from msdump._replay.execution import Execution
from msdump._replay.findings import Finding, Severity, any_fails
from msdump._replay.inside.chart import PipeChart
from msdump._replay.inside.costs import Costs
from msdump._replay.inside.explanation import Explanation
from msdump._replay.inside.parting import Parting
from msdump._sources.found import Match
from msdump._store.launch import StoredLaunch

Verdict = Literal["identical", "close", "different", "failed", "unchecked"]

_TIES: dict[Match, str] = {
    "hash": "found in the package that holds a binary with the same hash",
    "name": "found by the binary's name, so it may be a different version",
    "operator": "found by the operator's name alone, so it may be another implementation",
}


def source_line(path: str, match: Match) -> str:
    return f"source: {path}, {_TIES[match]}"


class ReplayOutcome:
    def __init__(
        self,
        launch: StoredLaunch,
        verdict: Verdict,
        reason: str | None,
        mismatches: list[Mismatch],
        findings: list[Finding],
        execution: Execution,
        folder: "tempfile.TemporaryDirectory[str]",
    ) -> None:
        self.launch = launch
        self.verdict = verdict
        # Why the verdict is `failed` or `unchecked`.
        self.reason = reason
        self.mismatches = mismatches
        self.findings = findings
        # The file that was compiled, and what ties it to the binary if the user did not name it.
        self.source: str | None = None
        self.source_match: Match | None = None
        self.fail_on: Severity = "error"
        # The kinds of finding that the kernel's object does not allow a check for.
        self.missing_checks: list[str] = []
        self.why: Explanation | None = None
        self.parting: Parting | None = None
        self.costs: Costs | None = None
        self.chart: PipeChart | None = None
        # Known only after several runs.
        self.deterministic: bool | None = None
        # Between two stream events; on the sim engine this is CPU time.
        self.device_ms = execution.device_ms
        self.execution = execution
        # The tensors stay on disk for as long as this object lives.
        self.folder = folder
        self._is_unpickled = False

    @property
    def ok(self) -> bool:
        return self.verdict in ("identical", "close") and not any_fails(self.findings, self.fail_on)

    @property
    def extras(self) -> dict[str, Any]:
        """The fields that both a report and a saved result copy unchanged."""
        names = ("source", "source_match", "missing_checks", "why", "parting", "costs")
        return {name: getattr(self, name) for name in names}

    def __deepcopy__(self, _memo: object) -> "ReplayOutcome":
        """A copy of the folder's handle would not keep the folder alive."""
        return self

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _is_unpickled=True)

    @contextmanager
    def reading_tensors(self) -> Iterator[None]:
        """A pickled copy only names the original's folder, which another process may remove at any moment."""
        try:
            yield
        except (FileNotFoundError, MsdumpError) as error:
            if not (self._is_unpickled and isinstance(error.__cause__ or error, FileNotFoundError)):
                raise
            raise MsdumpError(
                f"the tensors of the replay of launch {self.launch.id} are gone, since a pickled result does not "
                "carry them: read or save them in the process that replays, or give `save` to `replay_all`"
            ) from error

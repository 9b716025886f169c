"""What a replay found."""

import tempfile
from dataclasses import dataclass
from typing import Literal

from msdump._compare.mismatch import Mismatch
from msdump._replay.execution import Execution
from msdump._store.launch import StoredLaunch

Verdict = Literal["identical", "close", "different", "failed", "unchecked"]


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    file: str | None = None
    line: int | None = None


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
        # Known only after several runs.
        self.deterministic: bool | None = None
        # Between two stream events; on the sim engine this is CPU time.
        self.device_ms = execution.device_ms
        self.execution = execution
        # The tensors stay on disk for as long as this object lives.
        self.folder = folder

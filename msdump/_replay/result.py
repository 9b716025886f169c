"""What a replay found."""

import tempfile
from dataclasses import dataclass
from typing import Literal

from msdump._replay.execution import Execution
from msdump._store.launch import StoredLaunch

Verdict = Literal["identical", "close", "different", "failed", "unchecked"]
Bias = Literal["high", "low", "toward-zero", "away-from-zero"]


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Mismatch:
    """How one argument differs from the capture. Elements are bytes when the type is unknown."""

    arg: int
    name: str | None
    total: int
    count: int
    beyond_tolerance: int
    # The first element beyond tolerance or, if there is none, the first that differs.
    first_index: tuple[int, ...]
    expected: float | complex
    actual: float | complex
    # Infinite where only one side is NaN.
    max_error: float
    # For a tensor behind the argument: its index in `members`, at each level.
    member: tuple[int, ...] = ()
    dtype: str | None = None
    # The largest error in units in the last place. None unless the type is a float and every error is finite.
    max_ulps: int | None = None
    # The way that nearly all errors go, if there are enough to tell, and how many go that way.
    bias: Bias | None = None
    biased: int = 0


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

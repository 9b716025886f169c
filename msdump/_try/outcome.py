"""The result of one case."""

import tempfile
from dataclasses import dataclass
from typing import Literal

from msdump._replay.report import ReplayReport
from msdump._store.launch import StoredLaunch
from msdump._try.call import Stage
from msdump._try.weakness import Weakness

Status = Literal["passed", "failed", "refused", "unchecked"]


@dataclass(frozen=True)
class Evidence:
    """What a capture of the case needs. The tensors are in `folder`."""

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
    # Why a pass shows little.
    weakness: Weakness | None = None

    @property
    def is_timeout(self) -> bool:
        return self.fault is not None and self.fault[0] == "timeout"

    def drop_evidence(self) -> None:
        if self.evidence:
            self.evidence.folder.cleanup()
            self.evidence = None


def without_launch(status: Status, stage: Stage, reason: str, code: str | None = None) -> Outcome:
    """`code` is that of a failure."""
    report = ReplayReport("", "", "failed" if status == "failed" else "unchecked", reason, ran=False)
    return Outcome(status, stage, report, (code, None, None) if status == "failed" and code else None)

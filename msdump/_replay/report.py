"""`msdump.ReplayReport`."""

from dataclasses import dataclass, field, replace

from msdump._compare.mismatch import Mismatch
from msdump._kernel.demangling import readable_name
from msdump._replay.findings import Finding
from msdump._replay.inside.costs import Costs
from msdump._replay.inside.explanation import Explanation
from msdump._replay.inside.parting import Parting
from msdump._replay.result import ReplayOutcome, Verdict
from msdump._replay.wording import full_text
from msdump._sources.found import Match
from msdump._store.values import Value


@dataclass(frozen=True)
class ReplayReport:
    """A replay's outcome without its tensors, so that it can come back from another process."""

    launch: str
    kernel: str
    verdict: Verdict
    reason: str | None = None
    mismatches: list[Mismatch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # The values that a sweep chose.
    swept: dict[str, Value] = field(default_factory=dict)
    deterministic: bool | None = None
    device_ms: float | None = None
    # False if the launch could not be run at all.
    ran: bool = True
    saved: list[str] = field(default_factory=list)
    source: str | None = None
    source_match: Match | None = None
    # The verdict is `identical` or `close`, and no finding is as grave as `fail_on`.
    ok: bool = False
    missing_checks: list[str] = field(default_factory=list)
    why: Explanation | None = None
    parting: Parting | None = None
    costs: Costs | None = None
    # In a sweep with costs, 1 for the launch's right variant with the lowest estimate. None for any that is not right.
    sweep_rank: int | None = None
    # The name as the source spells it, such as `twice<64>`.
    kernel_name: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kernel_name", readable_name(self.kernel))
        # A reason may have several lines, so a line break in the kernel's name would pass for one of them.
        for name in (self.kernel, self.kernel_name):
            if self.reason and not name.isprintable():
                object.__setattr__(self, "reason", self.reason.replace(name, repr(name)[1:-1]))

    def __str__(self) -> str:
        return full_text(self)

    def __repr__(self) -> str:
        return f"<ReplayReport {self}>"


def report_of(result: ReplayOutcome) -> ReplayReport:
    outcome = (result.verdict, result.reason, result.mismatches, result.findings)
    report = ReplayReport(result.launch.id, result.launch.kernel, *outcome)
    return replace(
        report, deterministic=result.deterministic, device_ms=result.device_ms, ok=result.ok, **result.extras
    )

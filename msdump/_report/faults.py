"""What the page says about launches that failed or did not finish."""

from collections.abc import Sequence
from dataclasses import dataclass

from msdump import _reasons as reasons
from msdump._format import Reason, RunRecord
from msdump._kernel.demangling import readable_name
from msdump._report.comparisons import Line, Notice
from msdump._store.launch import StoredLaunch
from msdump._store.upgrade import culprits_of
from msdump._user_frame import user_frame

_FAILED = "failed"
_WORDS = {
    reasons.FAILED.code: _FAILED,
    reasons.FAILED_BY_THEN.code: _FAILED,
    reasons.DUMPED_BY_CANN.code: _FAILED,
    reasons.HUNG.code: "hung",
    reasons.STUCK.code: "never started",
    reasons.RUNNING_AT_END.code: "unfinished",
}
# For a reason that an earlier or a later msdump wrote.
_UNKNOWN = "went wrong"


@dataclass(frozen=True)
class _Fault:
    kernel: str
    word: str
    sentence: str
    lines: tuple[Line, ...] = ()


def caller_lines(launch: StoredLaunch) -> list[Line]:
    frame = user_frame(launch.stack)
    return [("caller", f"It was called from {frame}.")] if frame else []


class Faults:
    """The runs' culprits first, and then the launches whose own record tells of a failure or a hang."""

    def __init__(self, runs: Sequence[RunRecord]) -> None:
        culprits = (each for run in runs for each in culprits_of(run))
        self._by_id = {each.launch_id: _fault(each.kernel, each.reason) for each in culprits}
        self.culprits = list(self._by_id)

    def look_at(self, launch: StoredLaunch) -> str:
        """Returns the words for the list of launches, which are empty if nothing went wrong."""
        fault, reason = self._by_id.get(launch.id), launch.head.reason
        if fault is None and launch.error is not None:
            fault = _fault(launch.kernel, reasons.FAILED.given(status=launch.error))
        elif fault is None and isinstance(reason, Reason) and reason.code == reasons.KERNEL_TIMEOUT.code:
            fault = _fault(launch.kernel, reasons.HUNG.given(amount=reason.amount))
        if fault is None:
            return ""
        self._by_id[launch.id] = _Fault(fault.kernel, fault.word, fault.sentence, tuple(caller_lines(launch)))
        return fault.word if launch.error is None else f"{_FAILED} with {launch.error}"

    @property
    def words(self) -> dict[str, str]:
        """The words for the list of launches, by launch id."""
        return {name: fault.word for name, fault in self._by_id.items()}

    @property
    def notices(self) -> list[Notice]:
        return [Notice(f"({each.kernel}) {each.sentence}.", name, each.lines) for name, each in self._by_id.items()]


def _fault(kernel: str, reason: Reason) -> _Fault:
    return _Fault(readable_name(kernel), _WORDS.get(reason.code, _UNKNOWN), reasons.sentence(reason))

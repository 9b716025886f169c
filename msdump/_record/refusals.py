"""The launches that the runtime refused, and their likely causes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msdump import _reasons as reasons
from msdump._acl import codes
from msdump._format import Reason
from msdump._journal.protocol import Decision

MAX_KINDS = 20
_MAX_BLOCKS = 65535
_CAUSE_OF_CODE = {
    codes.PARAM_INVALID: reasons.BAD_PARAMETER,
    codes.CONTEXT_NULL: reasons.NO_CONTEXT,
    codes.STREAM_CONTEXT: reasons.OTHER_CONTEXT,
    codes.INVALID_HANDLE: reasons.STALE_HANDLE,
    codes.CAPTURE_INVALIDATED: reasons.BROKEN_GRAPH,
}
_CAUSE_IN_UPDATE = {
    codes.INTERNAL_ERROR: reasons.LONG_UPDATE,
    codes.TASK_TYPE_NOT_SUPPORTED: reasons.WRONG_CORE_FOR_UPDATE,
}


@dataclass(frozen=True)
class RefusedLaunch:
    kernel: str
    api: str
    code: int
    cause: Reason | None


def likely_cause(code: int, blocks: int | None, decision: int) -> Reason | None:
    if blocks == 0:
        return reasons.NO_BLOCKS
    if code == codes.PARAM_INVALID and blocks is not None and blocks > _MAX_BLOCKS:
        return reasons.MANY_BLOCKS.given(_MAX_BLOCKS)
    if decision == Decision.IN_UPDATE and code in _CAUSE_IN_UPDATE:
        return _CAUSE_IN_UPDATE[code]
    if code in codes.KERNEL_FAILURES:
        return reasons.EARLIER_KERNEL
    return _CAUSE_OF_CODE.get(code)


@dataclass
class Refusals:
    _counts: Counter[RefusedLaunch] = field(default_factory=Counter)
    _unlisted: int = 0

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, launch: RefusedLaunch) -> None:
        if launch in self._counts or len(self._counts) < MAX_KINDS:
            self._counts[launch] += 1
        else:
            self._unlisted += 1

    def warnings(self) -> Iterator[Reason]:
        for launch, count in self._counts.items():
            warning = reasons.REFUSED_FOR_CAUSE if launch.cause else reasons.REFUSED
            yield warning.given(launch.kernel, launch.api, launch.cause or "", status=launch.code, amount=count)
        if self._unlisted:
            yield reasons.MORE_REFUSED.given(MAX_KINDS, amount=self._unlisted)

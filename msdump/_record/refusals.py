"""The launches that the runtime refused, and their likely causes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msdump._acl import codes
from msdump._journal.protocol import Decision
from msdump._units import counted

MAX_KINDS = 20
_MAX_BLOCKS = 65535
_CAUSE_OF_CODE = {
    codes.PARAM_INVALID: "an invalid argument block, placeholder or launch attribute",
    codes.CONTEXT_NULL: "a thread that has no context",
    codes.STREAM_CONTEXT: "a stream of another context",
    codes.INVALID_HANDLE: "a function, stream or argument handle that has been released or belongs to another device",
    codes.CAPTURE_INVALIDATED: "an earlier error in the capture of its graph",
}
_CAUSE_IN_UPDATE = {
    codes.INTERNAL_ERROR: "a task update with more launches than its group has",
    codes.TASK_TYPE_NOT_SUPPORTED: "a task update, which takes only cube and vector kernels",
}


@dataclass(frozen=True)
class RefusedLaunch:
    kernel: str
    api: str
    code: int
    cause: str | None


def likely_cause(code: int, blocks: int | None, decision: int) -> str | None:
    if blocks == 0:
        return "its 0 blocks, which an empty tensor often gives"
    if code == codes.PARAM_INVALID and blocks is not None and blocks > _MAX_BLOCKS:
        return f"a block count above {_MAX_BLOCKS}"
    if decision == Decision.IN_UPDATE and code in _CAUSE_IN_UPDATE:
        return _CAUSE_IN_UPDATE[code]
    if code in codes.KERNEL_FAILURES:
        return "an earlier kernel that failed"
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

    def sentences(self) -> Iterator[str]:
        for launch, count in self._counts.items():
            cause = f"; the likely cause is {launch.cause}" if launch.cause else ""
            yield (
                f"the runtime refused {counted(count, 'launch')} of {launch.kernel}: "
                f"{launch.api} returned {codes.describe_code(launch.code)}{cause}"
            )
        if self._unlisted:
            yield f"the runtime refused {counted(self._unlisted, 'more launch')}; only {MAX_KINDS} kinds are listed"

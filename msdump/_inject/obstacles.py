"""Why a process cannot be hooked: a number that the gate knows too, and a detail."""

from dataclasses import dataclass
from enum import IntEnum

from msdump import _reasons as reasons
from msdump._format import Reason


class Cause(IntEnum):
    # hooks/gate_notices.h has the first five too.
    NO_SUPERVISOR = 1
    SECCOMP = 2
    FEW_DESCRIPTORS = 3
    FILES_OUT_OF_REACH = 4
    INJECTION_FAILED = 5
    TRACED = 6
    EMULATED = 7
    THREAD_SANITIZER = 8
    STATIC = 9
    STOPPED = 10
    LITTLE_ROOM = 11
    YAMA_FOR_NOBODY = 12
    YAMA_FOR_ROOT = 13
    YAMA_FOR_ANCESTORS = 14
    ACCESS_DENIED = 15
    NO_PTRACE = 16
    FIRST_THREAD_ENDED = 17


_REASONS = {
    Cause.NO_SUPERVISOR: reasons.NO_SUPERVISOR,
    Cause.SECCOMP: reasons.SECCOMP,
    Cause.FEW_DESCRIPTORS: reasons.FEW_DESCRIPTORS,
    Cause.FILES_OUT_OF_REACH: reasons.FILES_OUT_OF_REACH,
    Cause.TRACED: reasons.TRACED,
    Cause.EMULATED: reasons.EMULATED,
    Cause.THREAD_SANITIZER: reasons.THREAD_SANITIZER,
    Cause.STATIC: reasons.STATIC,
    Cause.STOPPED: reasons.STOPPED,
    Cause.LITTLE_ROOM: reasons.LITTLE_ROOM,
    Cause.YAMA_FOR_NOBODY: reasons.YAMA_FOR_NOBODY,
    Cause.YAMA_FOR_ROOT: reasons.YAMA_FOR_ROOT,
    Cause.YAMA_FOR_ANCESTORS: reasons.YAMA_FOR_ANCESTORS,
    Cause.ACCESS_DENIED: reasons.ACCESS_DENIED,
    Cause.NO_PTRACE: reasons.NO_PTRACE,
    Cause.FIRST_THREAD_ENDED: reasons.FIRST_THREAD_ENDED,
    Cause.INJECTION_FAILED: reasons.INJECTION_FAILED,
}


@dataclass(frozen=True)
class Obstacle:
    cause: Cause
    detail: str = ""

    @property
    def reason(self) -> Reason:
        return _REASONS[self.cause].given(self.detail)

    def __str__(self) -> str:
        return reasons.sentence(self.reason)

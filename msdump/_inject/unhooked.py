"""Python's side of hooks/gate_notices.h: the processes that loaded a runtime and had no hooks."""

import os
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._inject.inspection import tolerated_seccomp_level
from msdump._inject.obstacles import Cause, Obstacle

# The pid, the cause, the program's name and the detail. With no cause, it is the answer "you are hooked".
NOTICE = struct.Struct("<ii32s216s")


def pack_obstacle(obstacle: Obstacle | None) -> bytes:
    cause, detail = (obstacle.cause, obstacle.detail) if obstacle else (0, "")
    return NOTICE.pack(0, cause, b"", detail.encode(errors="replace"))


def unpack_obstacle(notice: bytes) -> Obstacle | None:
    _, cause, _, detail = NOTICE.unpack(notice)
    return Obstacle(Cause(cause), _text(detail)) if cause else None


class Notices:
    """A file that gates append to. It stays open here, since TMPDIR may vanish."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "unhooked"
        self.descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND)
        # The folder decides who can get here.
        os.fchmod(self.descriptor, 0o666)

    def close(self) -> None:
        os.close(self.descriptor)

    def gate_setting(self, supervisor_name: str) -> str:
        return f"{supervisor_name}:{tolerated_seccomp_level()}:{self._path}"

    def warnings(self) -> Iterator[Reason]:
        """Yields one warning for each obstacle, even if several processes met it."""
        data = os.pread(self.descriptor, os.fstat(self.descriptor).st_size // NOTICE.size * NOTICE.size, 0)
        victims: dict[Obstacle, dict[int, str]] = defaultdict(dict)
        for pid, cause, name, detail in NOTICE.iter_unpack(data):
            if cause in list(Cause):
                victims[Obstacle(Cause(cause), _text(detail))][pid] = _text(name)
        for obstacle, names in victims.items():
            (pid, name), *others = names.items()
            warning = reasons.UNHOOKED_PROCESSES if others else reasons.UNHOOKED_PROCESS
            yield warning.given(pid, name, obstacle.reason, amount=len(others))


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")

"""The running process that `msdump attach` joins, and the checks that decide whether attaching is safe."""

import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msdump._inject.inspection import find_obstacle, why_access_is_denied
from msdump._inject.mailbox import Mailbox, find_mailbox
from msdump._inject.obstacles import Cause, Obstacle
from msdump._inject.processes import is_running, is_thread_running, status_of
from msdump._inject.program import StartError
from msdump._inject.sockets import listener_named_in

_SAME_CONTAINER = "run msdump in the same container"
_SECONDS_FOR_EARLIER_ATTACH = 20
_POLL_SECONDS = 0.05


class CannotAttach(StartError):
    def __init__(self, pid: int, cause: str | Obstacle) -> None:
        super().__init__(f"cannot attach to process {pid}: {cause}")


class Target:
    def __init__(self, pid: int, memory: int, claim: socket.socket) -> None:
        self.pid = pid
        self.claim = claim
        self._memory = memory
        self.command = self._read("cmdline").rstrip(b"\0").split(b"\0")

    def mailbox(self) -> Mailbox | None:
        with suppress(OSError):
            return find_mailbox(self._read("maps"), self._memory)
        return None

    def has_ended(self) -> bool:
        """Also true if the process has called exec, because the new program has no hooks."""
        # Memory that exists gives an error at address 0; memory that has gone gives nothing.
        with suppress(OSError):
            return not os.pread(self._memory, 1, 0)
        return False

    def became_another_program(self) -> bool:
        """Call this after `has_ended`.

        It distinguishes exec from exit, because an exiting process has no memory map.
        """
        with suppress(OSError):
            return bool(self._read("maps"))
        return False

    def require_sight_of(self, path: Path) -> None:
        with suppress(OSError):
            if Path(f"/proc/{self.pid}/root{path}").samefile(path):
                return
        raise CannotAttach(
            self.pid, f"it cannot see {path}; {_SAME_CONTAINER}, with a TMPDIR that both processes can access"
        )

    def take_claim(self) -> None:
        """Claims the process by binding a socket name, which only one socket can have.

        An msdump that was killed keeps the name until its injection is over.
        """
        name = f"\0msdump-attach-{Path('/proc/self/ns/pid').stat().st_ino}-{self.pid}"
        deadline = time.monotonic() + _SECONDS_FOR_EARLIER_ATTACH
        while time.monotonic() < deadline:
            self._require_unrecorded()
            with suppress(OSError):
                return self.claim.bind(name)
            time.sleep(_POLL_SECONDS)
        raise CannotAttach(self.pid, "another msdump is attaching to it; stop that msdump first")

    def _require_unrecorded(self) -> None:
        mailbox = self.mailbox()
        # Under `msdump run`, a process has no hooks until it opens a library.
        gate = re.search(rb"\0MSDUMP_SUPERVISOR=[^\0]*", b"\0" + self._read("environ"))
        if owner := listener_named_in(mailbox.settings if mailbox else gate[0] if gate else b""):
            raise CannotAttach(self.pid, f"another msdump (process {owner}) is recording it; stop that msdump first")

    def require_injectable(self) -> None:
        if status_of(self.pid).get("State", "").startswith("T"):
            raise CannotAttach(self.pid, Obstacle(Cause.STOPPED, str(self.pid)))
        if obstacle := find_obstacle(self.pid):
            raise CannotAttach(self.pid, obstacle)

    def _read(self, name: str) -> bytes:
        return Path(f"/proc/{self.pid}/{name}").read_bytes()


@contextmanager
def claim_target(pid: int) -> Iterator[Target]:
    """Checks and claims the process. It does not stop the process or write to its memory."""
    _require_our_process(pid)
    with ExitStack() as stack:
        try:
            memory = stack.enter_context(Path(f"/proc/{pid}/mem").open("r+b", buffering=0))
            _require_our_namespaces(pid)
            target = Target(pid, memory.fileno(), stack.enter_context(socket.socket(socket.AF_UNIX)))
            target.take_claim()
            if not target.mailbox():
                target.require_injectable()
        except OSError as error:
            cause = why_access_is_denied(at_gate=False) if is_running(pid) else "it has ended"
            raise CannotAttach(pid, cause) from error
        yield target


def _require_our_process(pid: int) -> None:
    if not (status := status_of(pid)):
        raise CannotAttach(pid, "there is no such process")
    if not is_running(pid):
        raise CannotAttach(pid, "it has ended")
    if int(status["Tgid"]) != pid:
        raise CannotAttach(pid, f"that is the id of a thread; attach to its process, {status['Tgid']}")
    if not is_thread_running(pid):
        raise CannotAttach(pid, "its first thread has ended; start the program with `msdump run` instead")
    if pid == os.getpid():
        raise CannotAttach(pid, "that process is msdump itself")
    # Also for root: the process must be able to write its journal in our private folder.
    if (owner := int(status["Uid"].split()[1])) != os.geteuid():
        raise CannotAttach(pid, f"it belongs to user {owner}; run msdump as that user, with sudo -u '#{owner}'")


def _require_our_namespaces(pid: int) -> None:
    for kind in ("pid", "net"):
        if not Path(f"/proc/{pid}/ns/{kind}").samefile(f"/proc/self/ns/{kind}"):
            raise CannotAttach(pid, f"it is in another {kind} namespace; {_SAME_CONTAINER}")

"""Starts and ends the supervisor process, whose own code is in injector.py."""

import json
import math
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._inject import work_folder
from msdump._inject.obstacles import Cause, Obstacle
from msdump._inject.processes import kill_with_children, started_from
from msdump._inject.sockets import listen
from msdump._inject.unhooked import Notices, unpack_obstacle

SETUP_FILE = "agent.json"
MAX_MESSAGE_BYTES = 4096
# Messages to the supervisor are this, or the pid to attach to. It answers each with a notice.
FINISH = b"finish"
# Longer than the supervisor's own limits on an injection together.
_SECONDS_TO_ANSWER = 120
_SECONDS_IN_A_HURRY = 5
_POLL_MILLISECONDS = 100


class Supervisor:
    def __init__(self, work: Path, setup: dict[str, Any], notices: Notices) -> None:
        (work / SETUP_FILE).write_text(json.dumps(setup), encoding="utf-8")
        self._log = work / "supervisor.log"
        # The socket exists before the process does, so the program can start while Frida is being imported.
        listener, self.socket_name = listen()
        self._orders, its_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._leave_at = math.inf
        with listener, its_end, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "msdump._inject.injector", str(listener.fileno()), str(notices.descriptor)],
                cwd=work,
                # Frida unpacks its helper there, and does not clean up.
                env={**os.environ, "TMPDIR": str(work)},
                stdin=its_end.fileno(),
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno(), notices.descriptor],
                start_new_session=True,
            )

    def hurry(self) -> None:
        """msdump has been told to end, so it waits only a moment more for the supervisor."""
        self._leave_at = min(self._leave_at, time.monotonic() + _SECONDS_IN_A_HURRY)

    def hook_running_process(self, pid: int, claim: socket.socket) -> Obstacle | None:
        """The supervisor receives a copy of the claim, so the claim lasts even if msdump is killed."""
        try:
            answer = self._ask(str(pid).encode(), claim.fileno())
        except TimeoutError:
            self.hurry()
            return Obstacle(Cause.INJECTION_FAILED, "msdump stopped waiting for Frida")
        return (
            unpack_obstacle(answer) if answer else Obstacle(Cause.INJECTION_FAILED, reasons.sentence(self._obituary()))
        )

    def stop(self) -> list[Reason]:
        """Stops the supervisor and removes the work folder. Returns the problems that the supervisor met."""
        with self._orders:
            try:
                answer = self._ask(FINISH)
            except TimeoutError:
                # A process might not survive an injection that is broken off.
                return [reasons.SUPERVISOR_BUSY.given(self._process.pid)]
            if not answer:
                # Frida's helper has lost the parent through which it would be found.
                for helper in started_from(self._log.parent.resolve()):
                    kill_with_children(helper)
            problems = [*map(reasons.SUPERVISOR_PRINTED.given, self._lines())] if answer else [self._obituary()]
            # While the supervisor still lives, since it finishes this if we are killed.
            work_folder.remove(self._log.parent)
            kill_with_children(self._process.pid)
            self._process.wait()
            return problems

    def _ask(self, order: bytes, *descriptors: int) -> bytes:
        """The answer is empty if the supervisor has ended."""
        deadline = time.monotonic() + _SECONDS_TO_ANSWER
        answers = select.poll()
        answers.register(self._orders, select.POLLIN)
        with suppress(ConnectionError):
            socket.send_fds(self._orders, [order], descriptors)
            while not answers.poll(_POLL_MILLISECONDS):
                if time.monotonic() > min(deadline, self._leave_at):
                    raise TimeoutError
            return self._orders.recv(MAX_MESSAGE_BYTES)
        return b""

    def _lines(self) -> list[str]:
        try:
            return self._log.read_text(errors="replace").splitlines()
        except OSError:
            return []

    def _obituary(self) -> Reason:
        return reasons.SUPERVISOR_ENDED.given((self._lines() or ["killed"])[-1])

"""Starts and ends the supervisor process, whose own code is in injector.py."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from msdump._record.processes import kill_with_children, started_from
from msdump._record.sockets import listen

SETUP_FILE = "agent.json"
INJECTION_SECONDS = 60
MAX_MESSAGE_BYTES = 4096
# Messages to the supervisor are this, or the pid to attach to. It answers DONE, or what went wrong.
FINISH = b"finish"
DONE = b"done"
_ENDED_EARLY = "the supervisor ended early"


class Supervisor:
    def __init__(self, work: Path, setup: dict[str, Any]) -> None:
        (work / SETUP_FILE).write_text(json.dumps(setup), encoding="utf-8")
        self._log = work / "supervisor.log"
        # The socket exists before the process does, so the program can start while Frida is being imported.
        listener, self.socket_name = listen()
        self._orders, its_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._orders.settimeout(INJECTION_SECONDS)
        with listener, its_end, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "msdump._record.injector", str(listener.fileno())],
                cwd=work,
                # Frida unpacks its helper there, and does not clean up.
                env={**os.environ, "TMPDIR": str(work)},
                stdin=its_end.fileno(),
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )

    def hook_running_process(self, pid: int, claim: socket.socket) -> str | None:
        """Returns what went wrong. The supervisor shares the claim, which so lasts even if we are killed."""
        answer = self._ask(str(pid).encode(), claim.fileno())
        return None if answer == DONE else answer.decode(errors="replace")

    def stop(self) -> list[str]:
        """Removes the work folder too. Returns the problems that the supervisor met."""
        # A process might not survive an injection that is broken off.
        if died := self._ask(FINISH).startswith(_ENDED_EARLY.encode()):
            # Frida's helper has lost the parent through which it would be found.
            for helper in started_from(self._log.parent.resolve()):
                kill_with_children(helper)
        problems = (
            [f"{_ENDED_EARLY}, so later processes ran unrecorded: {self._last_words()}"] if died else self._lines()
        )
        # While the supervisor still lives, since it finishes this if we are killed.
        shutil.rmtree(self._log.parent, ignore_errors=True)
        kill_with_children(self._process.pid)
        self._process.wait()
        self._orders.close()
        return problems

    def _ask(self, order: bytes, *descriptors: int) -> bytes:
        try:
            with suppress(ConnectionError):
                socket.send_fds(self._orders, [order], descriptors)
                if answer := self._orders.recv(MAX_MESSAGE_BYTES):
                    return answer
        except TimeoutError:
            return f"Frida did not get in within {INJECTION_SECONDS} s".encode()
        return f"{_ENDED_EARLY}: {self._last_words()}".encode()

    def _lines(self) -> list[str]:
        try:
            return self._log.read_text(errors="replace").splitlines()
        except OSError:
            return []

    def _last_words(self) -> str:
        return (self._lines() or ["killed"])[-1]

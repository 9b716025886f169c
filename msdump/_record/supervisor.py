"""Starts and ends the supervisor process, whose own code is in injector.py."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from msdump._record.sockets import listen

SETUP_FILE = "agent.json"


class Supervisor:
    def __init__(self, work: Path, setup: dict[str, Any]) -> None:
        (work / SETUP_FILE).write_text(json.dumps(setup), encoding="utf-8")
        self._log = work / "supervisor.log"
        # The socket exists before the process does, so the program can start while Frida is being imported.
        listener, self.socket_name = listen()
        with listener, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "msdump._record.injector", str(listener.fileno())],
                cwd=work,
                # Frida unpacks its helper there, and does not clean up.
                env={**os.environ, "TMPDIR": str(work)},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )

    def stop(self) -> list[str]:
        """Returns the problems that it met."""
        died = self._process.poll() is not None
        for pid in [] if died else [*_children_of(self._process.pid), self._process.pid]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._process.communicate()
        lines = self._log.read_text(errors="replace").splitlines()
        if died:
            return [f"the supervisor ended early, so later processes ran unrecorded: {(lines or ['killed'])[-1]}"]
        return lines


def _children_of(pid: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_bytes().split())
    return children

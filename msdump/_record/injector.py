"""The supervisor process: injects the agent into each process that waits at the gate.

It lives apart from `msdump run` because Frida reaps children and would take the program's exit status.
Each line that it prints becomes a warning of the run.
"""

import ctypes
import json
import shutil
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import frida

from msdump._paths import hooks_folder
from msdump._record.ptrace import why_not_traceable
from msdump._record.sockets import connections
from msdump._record.supervisor import SETUP_FILE

_PR_SET_CHILD_SUBREAPER = 36


def inject(pid: int, setup: dict[str, Any]) -> None:
    session = frida.get_local_device().attach(pid, exit_monitor=False)
    try:
        script = session.create_script((hooks_folder() / "agent.js").read_text(encoding="utf-8"))
        script.load()
        script.exports_sync.install(setup)
        # Taking hooks out of a running process can crash it, so they stay for good.
        script.eternalize()
    finally:
        session.detach()


def _admit(connection: socket.socket, pid: int, setup: dict[str, Any]) -> None:
    # Closing the connection opens the gate, whatever happened.
    with connection:
        try:
            if connection.recv(1):
                inject(pid, setup)
        except Exception as error:
            with suppress(OSError):
                name = Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
                cause = why_not_traceable(pid) or " ".join(str(error).split())
                print(f"process {pid} ({name}) could not be hooked, and ran unrecorded: {cause}", flush=True)


def _serve(listener: socket.socket, setup: dict[str, Any]) -> None:
    for connection, pid in connections(listener):
        threading.Thread(target=_admit, args=(connection, pid, setup), daemon=True).start()


def main() -> None:
    # Frida's helper daemonises and would linger. As our child it can be found and ended.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    work = Path.cwd()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    setup = json.loads((work / SETUP_FILE).read_bytes())
    threading.Thread(target=_serve, args=(listener, setup), daemon=True).start()
    # The end of input means that `msdump run` was killed; normally it ends this process itself.
    sys.stdin.buffer.read()
    shutil.rmtree(work, ignore_errors=True)


if __name__ == "__main__":
    main()

"""The supervisor process: injects the agent into each process that waits at the gate, or is attached to.

It lives apart from msdump because Frida reaps children and would take the program's exit status, and so that
an injection is seen through whatever happens to msdump. Each line that it prints becomes a warning of the run.
"""

import ctypes
import json
import os
import shutil
import socket
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import frida

from msdump._paths import hooks_folder
from msdump._record import work_folder
from msdump._record.mailbox import build_of
from msdump._record.parking import main_thread_parked
from msdump._record.processes import is_running, kill_with_children, threads_of
from msdump._record.ptrace import why_not_traceable
from msdump._record.sockets import connections
from msdump._record.supervisor import DONE, FINISH, INJECTION_SECONDS, MAX_MESSAGE_BYTES, SETUP_FILE
from msdump._record.thread_holder import ThreadHolder

_PR_SET_CHILD_SUBREAPER = 36


def inject(pid: int, setup: dict[str, Any], holder: str | None = None) -> None:
    # A process at the gate that has one thread is at a harmless place already.
    with main_thread_parked(pid) if holder or len(threads_of(pid)) > 1 else nullcontext():
        session = frida.get_local_device().attach(pid, exit_monitor=False)
    try:
        script = session.create_script((hooks_folder() / "agent.js").read_text(encoding="utf-8"))
        script.load()
        script.exports_sync.install(setup, build_of(setup), holder)
        # Taking hooks out of a running process can crash it, so they stay for good.
        script.eternalize()
    finally:
        session.detach()


def _cause(pid: int, error: Exception) -> str:
    return why_not_traceable(pid) or (str(error).strip() or repr(error)).splitlines()[0]


def _hook_running_process(pid: int, setup: dict[str, Any]) -> bytes:
    with ThreadHolder(pid) as holder:
        try:
            inject(pid, setup, holder.socket_name)
        except Exception as error:
            return (holder.problem or _cause(pid, error)).encode()
    return DONE


class _Gatekeeper:
    def __init__(self, listener: socket.socket, setup: dict[str, Any]) -> None:
        self._listener = listener
        self._setup = setup
        self._admissions: list[threading.Thread] = []
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def finish(self) -> None:
        """Lets later processes pass, and waits for the injections under way."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._server.join()
        for admission in self._admissions:
            admission.join(INJECTION_SECONDS)

    def _serve(self) -> None:
        for connection, pid in connections(self._listener):
            self._admissions = [admission for admission in self._admissions if admission.is_alive()]
            self._admissions.append(threading.Thread(target=self._admit, args=(connection, pid), daemon=True))
            self._admissions[-1].start()

    def _admit(self, connection: socket.socket, pid: int) -> None:
        # Closing the connection opens the gate, whatever happened.
        with connection:
            try:
                if connection.recv(1):
                    inject(pid, self._setup)
                    connection.send(b"\1")
            except Exception as error:
                with suppress(OSError):
                    name = Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
                    cause = _cause(pid, error)
                    if is_running(pid):
                        print(f"process {pid} ({name}) could not be hooked, and ran unrecorded: {cause}", flush=True)


def _obey(orders: socket.socket, gatekeeper: _Gatekeeper, setup: dict[str, Any]) -> None:
    while True:
        order, claims, _, _ = socket.recv_fds(orders, MAX_MESSAGE_BYTES, 1)
        if not order:
            return
        if order == FINISH:
            gatekeeper.finish()
            orders.send(DONE)
            continue
        with socket.socket(fileno=claims[0]) as claim:
            claim.set_inheritable(False)
            orders.send(_hook_running_process(int(order), setup))


def main() -> None:
    # Frida's helper daemonises and would linger. As our child it can be found and ended.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    work = Path.cwd()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    setup = json.loads((work / SETUP_FILE).read_bytes())
    gatekeeper = _Gatekeeper(listener, setup)
    with suppress(ConnectionError):
        _obey(socket.socket(fileno=sys.stdin.fileno()), gatekeeper, setup)
    # Normally msdump ends this process itself, so it has been killed.
    work_folder.raise_stop_flag(work / work_folder.STOP_FLAG)
    gatekeeper.finish()
    shutil.rmtree(work, ignore_errors=True)
    kill_with_children(os.getpid())


if __name__ == "__main__":
    main()

"""The supervisor process, which injects the agent into each process that waits at the gate or is attached to.

It is separate from msdump for two reasons. Frida reaps children, and would take the program's exit status. An injection
must also be completed even if msdump is killed. Each line that it prints becomes a warning of the run.
"""

import ctypes
import json
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import frida

from msdump._inject import work_folder
from msdump._inject.inspection import find_obstacle
from msdump._inject.libc_guard import libc_restored_on_failure
from msdump._inject.mailbox import build_of
from msdump._inject.obstacles import Cause, Obstacle
from msdump._inject.parking import main_thread_parked
from msdump._inject.processes import is_ending, kill_with_children, threads_of
from msdump._inject.ptrace_guard import released_on_failure
from msdump._inject.sockets import connections
from msdump._inject.supervisor import FINISH, MAX_MESSAGE_BYTES, SETUP_FILE
from msdump._inject.thread_holder import ThreadHolder
from msdump._inject.unhooked import NOTICE, pack_obstacle
from msdump._paths import hooks_folder

_PR_SET_CHILD_SUBREAPER = 36
# Together they stay under INJECTION_TIMEOUT_SECONDS in hooks/gate.c.
_SECONDS_TO_ENTER = 30
_SECONDS_TO_INSTALL = 20
_SECONDS_TO_LEAVE = 5


@contextmanager
def _time_limit(seconds: int) -> Iterator[float]:
    """Limits how long Frida waits, and yields the deadline.

    Frida itself would wait for ever for an agent that has started and does not answer.
    """
    cancellable = frida.Cancellable()  # type: ignore[no-untyped-call]
    timer = threading.Timer(seconds, cancellable.cancel)
    timer.start()
    try:
        with cancellable:
            yield time.monotonic() + seconds
    except (frida.OperationCancelledError, futures.TimeoutError) as error:
        raise TimeoutError(f"Frida's agent did not answer within {seconds} s") from error
    finally:
        timer.cancel()


def _call_until(deadline: float, export: Callable[..., object], *arguments: object) -> None:
    """Waits for a script's export until the deadline. The call cannot be cancelled, and ends with the session."""
    caller = futures.ThreadPoolExecutor(1)
    try:
        caller.submit(export, *arguments).result(deadline - time.monotonic())
    finally:
        caller.shutdown(wait=False)


def _set_up_disassembler(session: Any) -> None:
    """Loads an empty script first.

    Without Frida's exceptor, the first script's Interceptor has no disassembler, and crashes at a short patch on Arm.
    """
    script = session.create_script("0")
    script.load()
    script.unload()


def inject(pid: int, setup: dict[str, Any], holder: str | None = None) -> None:
    # A process at the gate that has one thread is at a harmless place already.
    parking = main_thread_parked(pid) if holder or len(threads_of(pid)) > 1 else nullcontext()
    with parking, libc_restored_on_failure(pid), released_on_failure(pid), _time_limit(_SECONDS_TO_ENTER):
        # Each of these would run Frida's code in the program's threads: at exit, for signals and for exceptions.
        # That code takes locks, which a forked child may find taken for ever.
        session = frida.get_local_device().attach(pid, exit_monitor=False, exceptor="off", unwind_broker=False)
    try:
        with _time_limit(_SECONDS_TO_INSTALL) as deadline:
            _set_up_disassembler(session)
            script = session.create_script((hooks_folder() / "agent.js").read_text(encoding="utf-8"))
            script.load()
            _call_until(deadline, script.exports_sync.install, setup, build_of(setup), holder)
            # Taking hooks out of a running process can crash it, so they stay for good.
            script.eternalize()
    finally:
        with _time_limit(_SECONDS_TO_LEAVE):
            session.detach()


def _hook(pid: int, setup: dict[str, Any], holder: ThreadHolder | None = None) -> Obstacle | None:
    try:
        if obstacle := find_obstacle(pid):
            return obstacle
        inject(pid, setup, holder.socket_name if holder else None)
    except Exception as error:
        problem = (holder and holder.problem) or (str(error).strip() or repr(error)).splitlines()[0]
        return Obstacle(Cause.INJECTION_FAILED, problem)
    return None


def _has_hung_up(connection: socket.socket) -> bool:
    hang_up = select.poll()
    hang_up.register(connection, select.POLLHUP)
    return bool(hang_up.poll(0))


class _Gatekeeper:
    def __init__(self, listener: socket.socket, notices: int, setup: dict[str, Any]) -> None:
        self._listener = listener
        self._notices = notices
        self._setup = setup
        self._admissions: list[threading.Thread] = []
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def finish(self) -> None:
        """Lets later processes start without hooks, and waits for the injections that have begun."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._server.join()
        for admission in self._admissions:
            admission.join()

    def _serve(self) -> None:
        for connection, pid in connections(self._listener):
            self._admissions = [admission for admission in self._admissions if admission.is_alive()]
            self._admissions.append(threading.Thread(target=self._admit, args=(connection, pid), daemon=True))
            self._admissions[-1].start()

    def _admit(self, connection: socket.socket, pid: int) -> None:
        # Closing the connection opens the gate, whatever happened.
        with connection, suppress(OSError):
            connection.settimeout(_SECONDS_TO_ENTER)
            message = connection.recv(NOTICE.size)
            if len(message) == NOTICE.size:
                os.write(self._notices, message)
            # A process that has given up waiting is no longer at a harmless place.
            elif message and not _has_hung_up(connection):
                obstacle = _hook(pid, self._setup)
                if obstacle and obstacle.cause is not Cause.FIRST_THREAD_ENDED and is_ending(pid):
                    print(f"process {pid} ended while it was being hooked", flush=True)
                connection.send(pack_obstacle(obstacle))


def _obey(orders: socket.socket, gatekeeper: _Gatekeeper, setup: dict[str, Any]) -> None:
    while True:
        order, claims, _, _ = socket.recv_fds(orders, MAX_MESSAGE_BYTES, 1)
        if not order:
            return
        if order == FINISH:
            gatekeeper.finish()
            orders.send(pack_obstacle(None))
            continue
        with socket.socket(fileno=claims[0]) as claim:
            claim.set_inheritable(False)
            with ThreadHolder(int(order)) as holder:
                obstacle = _hook(int(order), setup, holder)
            orders.send(pack_obstacle(obstacle))


def main() -> None:
    # Frida's helper daemonises and would linger. As our child it can be found and ended.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    work = Path.cwd()
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    notices = int(sys.argv[2])
    os.set_inheritable(notices, False)
    setup = json.loads((work / SETUP_FILE).read_bytes())
    gatekeeper = _Gatekeeper(listener, notices, setup)
    with suppress(ConnectionError):
        _obey(socket.socket(fileno=sys.stdin.fileno()), gatekeeper, setup)
    # Normally msdump ends this process itself, so it has been killed or has stopped waiting.
    work_folder.raise_stop_flag(work / work_folder.STOP_FLAG)
    gatekeeper.finish()
    work_folder.remove(work)
    kill_with_children(os.getpid())


if __name__ == "__main__":
    main()

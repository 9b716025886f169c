"""Keeps a process's threads still, and outside the bytes being replaced, while the agent patches it."""

import socket
import threading
import time
from array import array

from msdump._inject.processes import is_thread_running, threads_of
from msdump._inject.sockets import connections, listen
from msdump._inject.tracee import PC, Tracee

# FAST_PATCH_BYTES in hooks/agent.js
_PATCH_BYTES = 16
_SECONDS_TO_STOP = 10
_SECONDS_TO_PATCH = 10
_POLL_SECONDS = 0.0005
# Long enough for a thread to get a processor on a busy machine.
_SECONDS_TO_MOVE_ON = 0.005
_MAX_LIST_BYTES = 1 << 16


class ThreadHolder:
    """Answers the single request of hooks/recorder/hold.c.

    It calls ptrace from its own thread. When that thread ends, for any reason, Linux releases all traced threads.
    """

    def __init__(self, pid: int) -> None:
        self.problem: str | None = None
        self._pid = pid
        self._listener, self.socket_name = listen()
        self._seized: dict[int, Tracee] = {}
        self._tracer = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> "ThreadHolder":
        self._tracer.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._tracer.join()
        self._listener.close()

    def _serve(self) -> None:
        for connection, pid in connections(self._listener):
            with connection:
                if pid == self._pid:
                    self._hold(connection)
                    return

    def _hold(self, agent: socket.socket) -> None:
        agent.settimeout(_SECONDS_TO_PATCH)
        try:
            patcher = int.from_bytes(agent.recv(8), "little")
            functions = array("Q", agent.recv(_MAX_LIST_BYTES))
            self._stop_threads(patcher, {start + offset for start in functions for offset in range(1, _PATCH_BYTES)})
            agent.send(b"\0")
            agent.recv(1)
        except OSError as error:
            self.problem = f"its threads could not be stopped: {error.strerror or error}"
        finally:
            for tracee in self._seized.values():
                tracee.release()

    def _stop_threads(self, patcher: int, unsafe: set[int]) -> None:
        deadline = time.monotonic() + _SECONDS_TO_STOP
        settled = {patcher}
        # Listed anew each time, since a running thread may start another.
        while running := set(filter(is_thread_running, set(threads_of(self._pid)) - settled)):
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"thread {min(running)} did not reach a place where it can safely be stopped within "
                    f"{_SECONDS_TO_STOP} s; try again"
                )
            for thread in running - self._seized.keys():
                self._seize(thread)
            time.sleep(_POLL_SECONDS)
            for thread in self._seized.keys() - settled:
                try:
                    if not self._seized[thread].has_stopped():
                        continue
                    if self._seized[thread].registers()[PC] in unsafe:
                        self._seized.pop(thread).release()
                        time.sleep(_SECONDS_TO_MOVE_ON)
                    else:
                        settled.add(thread)
                except ProcessLookupError:
                    del self._seized[thread]

    def _seize(self, thread: int) -> None:
        try:
            self._seized[thread] = Tracee(thread)
        except OSError:
            if is_thread_running(thread):
                raise

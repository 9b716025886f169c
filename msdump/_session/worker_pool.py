"""Threads that all run the same loop. At least one is always idle, so a job never waits for a thread to start."""

import threading
from collections.abc import Callable

_MAX_IDLE = 8


class WorkerPool:
    def __init__(self, loop: Callable[[], None]) -> None:
        self._loop = loop
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._idle = 0

    def start(self) -> None:
        with self._lock:
            self._hire()

    def become_busy(self) -> None:
        with self._lock:
            self._idle -= 1
            if not self._idle:
                self._hire()

    def become_idle(self) -> bool:
        """Returns False if enough other threads are idle, and the calling thread should end."""
        with self._lock:
            is_needed = self._idle < _MAX_IDLE
            self._idle += is_needed
        return is_needed

    def join(self) -> None:
        while True:
            with self._lock:
                if not self._threads:
                    return
                thread = self._threads.pop()
            thread.join()

    def _hire(self) -> None:
        thread = threading.Thread(target=self._loop, daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        self._idle += 1

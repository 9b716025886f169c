"""Requests from a running task to the client, through the scheduler's queues.

A task that fetches its own data needs nothing that a lost worker held, so Dask can simply run it again. Each message
holds about one chunk, which bounds the memory of the client and of the scheduler.
"""

import asyncio
import pickle
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from distributed import Client, Queue

from msdump._errors import MsdumpError

_THREADS = 4
_SECONDS_BETWEEN_CHECKS = 2
_PATIENCE_SECONDS = 600


class Server:
    """Answers on threads of its own, since the user's code runs between two reports."""

    def __init__(self, client: Client, answer: Callable[[Any], object]) -> None:
        self.name = f"msdump-requests-{uuid.uuid4().hex}"
        self._client = client
        self._answer = answer
        self._requests = Queue(self.name, client)
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(_THREADS)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        for _ in self._threads:
            self._requests.put(None)
        for thread in self._threads:
            thread.join(_SECONDS_BETWEEN_CHECKS)
        self._requests.close()

    def _serve(self) -> None:
        # If the scheduler is lost, the tasks fail too, and their reports say so.
        with suppress(Exception, asyncio.CancelledError):
            while (message := self._requests.get()) is not None:
                self._reply(*message)

    def _reply(self, address: str, request: bytes) -> None:
        try:
            reply = self._answer(pickle.loads(request))
        except MsdumpError as error:
            reply = MsdumpError(str(error))
        except Exception as error:
            reply = MsdumpError(f"the client could not serve a worker: {error!r}")
        replies = Queue(address, self._client)
        replies.put(pickle.dumps(reply))
        replies.close()


class Line:
    """A task's end. `check` is called while it waits, and raises if the task is no longer wanted."""

    def __init__(self, client: Client, server: str, check: Callable[[], None]) -> None:
        self.name = f"msdump-replies-{uuid.uuid4().hex}"
        self._requests, self._replies = Queue(server, client), Queue(self.name, client)
        self._check = check
        # A `get` with a timeout would fill the scheduler's log with errors, so a thread waits without one.
        self._listener = ThreadPoolExecutor(1)

    def close(self) -> None:
        # This wakes the thread, if it still waits.
        self._replies.put(None)
        self._listener.shutdown(wait=False)
        self._requests.close()
        self._replies.close()

    def ask(self, request: object) -> Any:
        self._requests.put((self.name, pickle.dumps(request)))
        coming, deadline = self._listener.submit(self._replies.get), time.monotonic() + _PATIENCE_SECONDS
        while not wait([coming], _SECONDS_BETWEEN_CHECKS).done:
            self._check()
            if time.monotonic() > deadline:
                raise MsdumpError(f"the client did not answer a worker for {_PATIENCE_SECONDS} s: replay again")
        if isinstance(reply := pickle.loads(coming.result()), MsdumpError):
            raise reply
        return reply

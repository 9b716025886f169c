"""Orders to a launching thread that is waiting in the recorder."""

import mmap
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from msdump._acl.codes import describe_code
from msdump._format import CHUNK_BYTES, Allocation
from msdump._record.protocol import INSTRUCTION, REQUEST, RESULT, Decision, Order, Refusal


class TargetGone(Exception):
    """The process ended, or stopped waiting."""


class CannotDump(Exception):
    """The message is the reason that the launch's record gives."""


class Request(NamedTuple):
    question: int
    journal: int
    position: int
    thread: int
    handle: int
    key: int


class Staging:
    """One chunk of memory shared with the target. A memfd does not count against a small /dev/shm."""

    def __init__(self) -> None:
        self.descriptor = os.memfd_create("msdump-staging")
        os.ftruncate(self.descriptor, CHUNK_BYTES)
        self.view = memoryview(mmap.mmap(self.descriptor, CHUNK_BYTES))


class StagingPool:
    def __init__(self) -> None:
        self._free: list[Staging] = []

    @contextmanager
    def lease(self) -> Iterator[Staging]:
        try:
            staging = self._free.pop()
        except IndexError:
            staging = Staging()
        try:
            yield staging
        finally:
            self._free.append(staging)

    def close(self) -> None:
        while self._free:
            os.close(self._free.pop().descriptor)


class Conversation:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._staging_sent = False

    def next_request(self) -> Request:
        return Request(*REQUEST.unpack(self._receive(REQUEST.size)))

    def proceed(self, ruling: Decision = Decision.SELECTED) -> None:
        self._send(Order.PROCEED, ruling)

    def keep_waiting(self) -> None:
        self._send(Order.KEEP_WAITING)
        self._result()

    def synchronize(self, seconds: float) -> int:
        self._send(Order.SYNC, round(seconds * 1000))
        return self._result()

    def allocation_at(self, address: int) -> Allocation | None:
        """Asks the runtime, for memory that was allocated where the hooks could not see its size."""
        self._send(Order.RANGE_START, address)
        if (start := self._result()) <= 0:
            return None
        self._send(Order.RANGE_SIZE, address)
        return Allocation(start, max(0, self._result()))

    def call_stack(self, staging: Staging) -> bytes:
        self._send(Order.CALL_STACK, descriptor=None if self._staging_sent else staging.descriptor)
        self._staging_sent = True
        return bytes(staging.view[: self._result()])

    def read(self, staging: Staging, address: int, size: int) -> Iterator[memoryview]:
        """Device memory, a chunk at a time. Each chunk is valid until the next is asked for."""
        for start in range(address, address + size, CHUNK_BYTES):
            length = min(CHUNK_BYTES, address + size - start)
            self._send(Order.COPY, start, length, None if self._staging_sent else staging.descriptor)
            self._staging_sent = True
            if status := self._result():
                raise CannotDump(f"copying from the device failed: {describe_result(status)}")
            yield staging.view[:length]

    def _send(self, order: Order, first: int = 0, second: int = 0, descriptor: int | None = None) -> None:
        message = INSTRUCTION.pack(order, first, second)
        try:
            if descriptor is None:
                self._connection.send(message)
            else:
                socket.send_fds(self._connection, [message], [descriptor])
        except ConnectionError as error:
            raise TargetGone from error

    def _result(self) -> int:
        return int(RESULT.unpack(self._receive(RESULT.size))[0])

    def _receive(self, size: int) -> bytes:
        with suppress(ConnectionError):
            if len(message := self._connection.recv(size)) == size:
                return message
        raise TargetGone


_REFUSALS: dict[int, str] = {
    Refusal.NO_SERVICE: "the runtime does not export the call",
    Refusal.GRAPH_CAPTURE: "the stream is being captured into a graph",
    Refusal.NO_STAGING: "the program could not map msdump's buffer",
}


def describe_result(status: int) -> str:
    return _REFUSALS.get(status) or describe_code(status)

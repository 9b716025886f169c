"""Orders to a launching thread that is waiting in the recorder."""

import socket
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

from msdump import _reasons as reasons
from msdump._format import CHUNK_BYTES, Allocation, Reason
from msdump._journal.protocol import INSTRUCTION, MAX_ORDERS, REQUEST, RESULT, Decision, Order, Reuse, Source

# An address and a size in device memory.
Extent = tuple[int, int]
# One message also holds a synchronise and a seek.
MAX_COPIES = MAX_ORDERS - 2


class TargetGone(Exception):
    """The process ended, or stopped waiting."""


class CannotDump(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.code)
        self.reason = reason


class Request(NamedTuple):
    question: int
    journal: int
    position: int
    thread: int
    handle: int
    key: int
    has_staging: int


class Term(NamedTuple):
    """One tensor of a rule."""

    address: int
    source: Source
    operand: int
    is_written: bool


class Buffer(NamedTuple):
    """A part of the staging memory."""

    descriptor: int
    offset: int
    view: memoryview


class Conversation:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._has_staging = False
        self._terms: list[bytes] = []
        self._awaits_results = False
        self._results: Sequence[int] = ()

    def next_request(self) -> Request:
        if len(message := self._receive()) != REQUEST.size:
            raise TargetGone
        request = Request._make(REQUEST.unpack(message))
        self._has_staging = bool(request.has_staging)
        return request

    def proceed(self, ruling: Decision = Decision.SELECTED, *, resumes: bool = False) -> None:
        self._send(Order.PROCEED, ruling, resumes)

    def pin(self, size: int, descriptor: int | None) -> int:
        self._send(Order.PIN, size, descriptor=descriptor)
        return self._result()

    def mark_stream(self) -> int:
        self._send(Order.MARK_STREAM)
        return self._result() % (1 << 64)

    def give_terms(self, allocations: Sequence[Allocation], terms: Sequence[Term]) -> None:
        """Stores the terms, which are sent with the next `queue_copies`."""
        self._terms = [
            *(_order(Order.ALLOCATION, each.address, each.end) for each in allocations),
            *(_order(Order.TERM, each.address, each.operand, 2 * each.source + each.is_written) for each in terms),
        ]

    def queue_copies(self, reuse: Reuse, version_place: int, version: int) -> int:
        """Returns the runtime's code, or a refusal."""
        return self._order_by_terms(_order(Order.QUEUE_COPIES, reuse, version_place, version))

    def record_copies(self, allocations: Sequence[Allocation], terms: Sequence[Term]) -> int:
        """Returns the runtime's code, or a refusal."""
        self.give_terms(allocations, terms)
        return self._order_by_terms(_order(Order.RECORD_COPIES))

    def _order_by_terms(self, last: bytes) -> int:
        orders, self._terms = [*self._terms, last], []
        for start in range(0, len(orders), MAX_ORDERS):
            self._send_with_staging(b"".join(orders[start : start + MAX_ORDERS]), None)
            if status := self.results()[-1]:
                return status
        return 0

    def keep_waiting(self) -> None:
        self.results()
        self._send(Order.KEEP_WAITING)
        self._result()

    def order_copies(self, buffer: Buffer | None, extents: Sequence[Extent], sync_seconds: float | None) -> None:
        """Orders a synchronise if `sync_seconds` is given, and then copies of the extents, end to end, into the buffer.

        Call `results` next.
        """
        orders = [] if sync_seconds is None else [_order(Order.SYNC, round(sync_seconds * 1000))]
        if buffer:
            orders.append(_order(Order.SEEK, buffer.offset))
            orders += [_order(Order.COPY, *extent) for extent in extents]
        self._send_with_staging(b"".join(orders), buffer)

    def results(self) -> Sequence[int]:
        """Returns the results of the last orders, up to the first that failed.

        Until they have arrived, the target may still write to the buffer.
        """
        if self._awaits_results:
            self._awaits_results = False
            self._results = memoryview(self._receive()).cast("q")
        return self._results

    def allocation_at(self, address: int) -> Allocation | None:
        """Asks the runtime, for memory that was allocated where the hooks could not see its size."""
        self._send(Order.RANGE_START, address)
        if (start := self._result()) <= 0:
            return None
        self._send(Order.RANGE_SIZE, address)
        return Allocation(start, max(0, self._result()))

    def read_each(self, bay: Buffer, extents: Sequence[Extent]) -> Generator[memoryview, None, None]:
        """Yields device memory, one chunk at a time.

        The bay has three parts, so a chunk stays valid while the next is in use and a third is being copied. Close the
        generator before releasing the bay.
        """
        parts = cycle(
            Buffer(bay.descriptor, bay.offset + at, bay.view[at:]) for at in range(0, len(bay.view), CHUNK_BYTES)
        )
        ready = None
        try:
            for address, size in extents:
                for start in range(0, size, CHUNK_BYTES):
                    length = min(CHUNK_BYTES, size - start)
                    self.order_copies(part := next(parts), [(address + start, length)], None)
                    if ready is not None:
                        yield ready
                    require_copied(self.results()[-1])
                    ready = part.view[:length]
        finally:
            with suppress(TargetGone):
                self.results()
        if ready is not None:
            yield ready

    def _send_with_staging(self, orders: bytes, buffer: Buffer | None) -> None:
        self._transmit(orders, buffer.descriptor if buffer and not self._has_staging else None)
        self._has_staging |= buffer is not None
        self._awaits_results = True

    def _send(self, order: Order, first: int = 0, second: int = 0, descriptor: int | None = None) -> None:
        self._transmit(_order(order, first, second), descriptor)

    def _transmit(self, message: bytes, descriptor: int | None) -> None:
        try:
            if descriptor is None:
                self._connection.send(message)
            else:
                socket.send_fds(self._connection, [message], [descriptor])
        except ConnectionError as error:
            raise TargetGone from error

    def _result(self) -> int:
        return int(RESULT.unpack(self._receive())[0])

    def _receive(self) -> bytes:
        try:
            if message := self._connection.recv(MAX_ORDERS * RESULT.size):
                return message
        except ConnectionError:
            pass
        raise TargetGone


def _order(order: Order, first: int = 0, second: int = 0, third: int = 0) -> bytes:
    return INSTRUCTION.pack(order, first, second, third)


def require_copied(status: int) -> None:
    if status:
        raise CannotDump(reasons.COPY_FAILED.given(status=status))

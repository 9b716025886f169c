"""Flight mode: has each selected launch's inputs copied on its own stream, and never waits for the device."""

import os
from collections.abc import Callable, Sequence

from msdump._kernel.allocations import Allocations
from msdump._kernel.arguments import label, with_members
from msdump._kernel.regions import Span, covered_spans
from msdump._mirror.raw_block import raw_block
from msdump._record import reasons
from msdump._record.conversation import CannotDump, Conversation, describe_result
from msdump._record.dumper import Dumper
from msdump._record.flight_memory import FINISHED, HEADER_BYTES, LANDED, FlightMemory, aligned
from msdump._record.flight_window import Entry, Window, slot_size
from msdump._record.protocol import Order
from msdump._record.recording import Recording
from msdump._record.survey import MAX_DEVICE_ARGS_BYTES
from msdump._record.traced_process import OpenLaunch, TracedProcess

# Few enough for their results to fit in the socket.
_ORDERS_AT_ONCE = 32


class FlightConversation(Conversation):
    def hand_over(self, memory: FlightMemory) -> None:
        self._send(Order.PIN, memory.size, descriptor=memory.descriptor)
        self._result()

    def pin(self) -> int:
        return self._order([(Order.PIN, 0, 0)])

    def snapshot(self, spans: Sequence[Span], offset: int) -> int:
        orders = []
        for span in spans:
            orders += [(Order.SEEK, offset, 0), (Order.SNAPSHOT, span.address, span.size)] * (span.size > 0)
            offset += aligned(span.size)
        return self._order(orders)

    def mark(self, offset: int) -> int:
        return self._order([(Order.MARK, offset, 0)])

    def _order(self, orders: Sequence[tuple[Order, int, int]]) -> int:
        """Returns the first failure, or 0."""
        results = []
        for start in range(0, len(orders), _ORDERS_AT_ONCE):
            batch = orders[start : start + _ORDERS_AT_ONCE]
            for order in batch:
                self._send(*order)
            results += [self._result() for _ in batch]
        return next(filter(None, results), 0)


class Flight:
    def __init__(self, recording: Recording, dumper: Dumper, announce: Callable[[str], None]) -> None:
        self._save_requested = False
        self._recording = recording
        self._dumper = dumper
        self._announce = announce
        self._windows: dict[TracedProcess, Window] = {}

    def record(
        self, process: TracedProcess, launch: OpenLaunch, talk: FlightConversation, catch_up: Callable[[], object]
    ) -> None:
        """`catch_up` waits until the launch call has returned and its record has been read."""
        with self._recording.lock:
            if process not in self._windows:
                self._windows[process] = Window(self._recording, process, self._dumper.store_binary)
            window = self._windows[process]
        launch.record.reason = reasons.INCOMPLETE
        entry = None
        try:
            entry = self._reserve(process, window, launch, talk)
            self._queue_copies(entry, talk)
        except CannotDump as problem:
            launch.record.reason = str(problem)
        talk.proceed()
        catch_up()
        if entry and talk.mark(entry.slot.start + FINISHED):
            with self._recording.lock:
                window.lose_track_of(entry)

    def request_save(self) -> None:
        """Safe in a signal handler."""
        self._save_requested = True

    def watch(self) -> None:
        with self._recording.lock:
            requested = self._save_requested
            if requested:
                self._save_requested = False
            suspects = self._recording.tally.suspects
            for window in self._windows.values():
                window.advance()
                known = len(suspects)
                window.check_for_hang()
                if requested:
                    window.save()
                for suspect in suspects[known:]:
                    self._announce(f"{suspect}; the window is saved, and the program goes on")
            if requested:
                self._announce("the window is saved, and the program goes on")

    def finish(self, *, failed: bool) -> None:
        for window in self._windows.values():
            window.advance()
        failed |= self._save_requested or any(window.closed for window in self._windows.values())
        for window in self._windows.values():
            window.finish(failed=failed)
            os.close(window.memory.descriptor)

    def _reserve(self, process: TracedProcess, window: Window, launch: OpenLaunch, talk: FlightConversation) -> Entry:
        if window.closed:
            raise CannotDump(reasons.AFTER_FAILURE)
        with window.handover:
            if not window.handed_over:
                talk.hand_over(window.memory)
                window.handed_over = True
        if status := talk.pin():
            raise CannotDump(f"pinning the flight recorder's memory failed: {describe_result(status)}")
        try:
            spans = self._plan(process, launch, talk)
        except CannotDump as problem:
            # It still gets its marks, so that it is noticed if it hangs.
            launch.record.reason, spans = str(problem), None
        with self._recording.lock:
            window.advance()
            if window.closed:
                raise CannotDump(reasons.AFTER_FAILURE)
            if not (entry := window.reserve(launch, spans or [])):
                raise CannotDump(reasons.WINDOW_FULL)
            if spans is not None:
                launch.held, launch.record.reason = True, reasons.IN_WINDOW
        return entry

    def _plan(self, process: TracedProcess, launch: OpenLaunch, talk: Conversation) -> list[Span]:
        record, seen = launch.record, launch.seen
        arguments = []
        if (place := seen.device_args) and place.size <= MAX_DEVICE_ARGS_BYTES:
            # Read without waiting, and so perhaps too early. A second copy, made on the stream, will tell.
            with self._dumper.staging.lease() as staging:
                seen.block = raw_block(b"".join(map(bytes, talk.read(staging, place.address, place.size))))
            with self._recording.lock:
                launch.description = process.describer.describe(record, seen, seen.block)
            arguments.append(Span(place.address, place.address + place.size, may_be_written=False))
        if launch.description is None:
            raise CannotDump("its arguments could not be read")
        for index, arg in enumerate(record.args):
            if any(each.size_source == "unknown" for each in with_members([arg])):
                raise CannotDump(f"{label(arg, index)} points into no known allocation: give it a dtype and a shape")
        spans = covered_spans(record.args, Allocations(record.allocations).find) + arguments
        if slot_size(spans) > self._recording.settings.flight.max_bytes:
            raise CannotDump(reasons.LARGER_THAN_WINDOW)
        return spans

    def _queue_copies(self, entry: Entry, talk: FlightConversation) -> None:
        start = entry.slot.start
        if status := talk.snapshot(entry.spans, start + HEADER_BYTES) or talk.mark(start + LANDED):
            with self._recording.lock:
                entry.launch.held = False
                entry.launch.record.reason = f"queueing the copies failed: {describe_result(status)}"

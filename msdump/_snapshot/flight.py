"""Flight mode: has each selected launch's inputs copied on its own stream, and never waits for the device."""

import os
from collections.abc import Callable, Sequence

from msdump import _reasons as reasons
from msdump._arguments.allocations import Allocations
from msdump._arguments.regions import Span
from msdump._inject.processes import is_running
from msdump._journal.conversation import CannotDump, Conversation
from msdump._journal.protocol import INSTRUCTION, MAX_ORDERS, Order, Refusal, Reuse
from msdump._mirror.raw_block import raw_block
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess
from msdump._snapshot.device_reader import DeviceReader
from msdump._snapshot.dumper import Dumper
from msdump._snapshot.flight_memory import FlightMemory
from msdump._snapshot.flight_plans import digest_of, reuse_of, spans_to_copy
from msdump._snapshot.flight_window import Window
from msdump._snapshot.live_arguments import MAX_DEVICE_ARGS_BYTES

# Each takes a descriptor and up to its whole budget of memory.
MAX_WINDOWS_OF_ENDED_PROCESSES = 8


class FlightConversation(Conversation):
    def hand_over(self, memory: FlightMemory) -> bool:
        self._send(Order.PIN, memory.size, descriptor=memory.descriptor)
        return self._result() != Refusal.NO_STAGING

    def give_plan(self, spans: Sequence[Span], allocations: Allocations, reuse: Reuse) -> int:
        """Returns the first failure, or 0."""
        orders = [INSTRUCTION.pack(Order.PIN, 0, 0)]
        for span in filter(lambda span: span.size, spans):
            orders.append(INSTRUCTION.pack(Order.PLAN_EXTENT, span.address, span.size))
            if (allocation := allocations.find(span.address)) and allocation.address != span.address:
                orders.append(INSTRUCTION.pack(Order.PLAN_ALLOCATION, allocation.address, 0))
        orders.append(INSTRUCTION.pack(Order.END_PLAN, digest_of(spans), reuse))
        for start in range(0, len(orders), MAX_ORDERS):
            self._send_with_staging(b"".join(orders[start : start + MAX_ORDERS]), None)
            if status := self.results()[-1]:
                return status
        return 0


class Flight:
    def __init__(self, recording: Recording, dumper: Dumper, announce: Callable[[str], None]) -> None:
        self._save_requested = self._dropped_a_failed_window = False
        self._recording = recording
        self._dumper = dumper
        self._announce = announce
        self._windows: dict[TracedProcess, Window] = {}

    def plan(self, process: TracedProcess, launch: OpenLaunch, talk: FlightConversation) -> None:
        """Tells the recorder what to copy. The launch enters the window when its record is read."""
        with self._recording.lock:
            if process not in self._windows:
                self._drop_old_windows()
                process.window = self._windows[process] = Window(self._recording, process, self._dumper.store_binary)
            window = self._windows[process]
        with window.handover:
            if not window.handed_over and talk.hand_over(window.memory):
                window.handed_over = True
                os.close(window.memory.descriptor)
        launch.record.reason = reasons.INCOMPLETE
        try:
            self._read_device_arguments(process, launch, talk)
            spans = spans_to_copy(launch, self._recording.settings.flight.max_bytes)
        except CannotDump as problem:
            # It still gets its marks, so that it is noticed if it hangs.
            launch.record.reason, spans = problem.reason, []
        with self._recording.lock:
            reuse = reuse_of(launch, process.describer.signature_of(launch.seen.function))
        if status := talk.give_plan(spans, Allocations(launch.record.allocations), reuse):
            launch.record.reason = reasons.PINNING_FAILED.given(status=status)

    def request_save(self) -> None:
        """Safe in a signal handler."""
        self._save_requested = True

    def watch(self) -> None:
        with self._recording.lock:
            requested = self._save_requested
            if requested:
                self._save_requested = False
            suspects = self._recording.run_stats.suspects
            for window in self._windows.values():
                window.advance()
                known = len(suspects)
                window.check_for_hang()
                if requested:
                    window.save()
                for suspect in suspects[known:]:
                    self._announce(
                        f"{reasons.culprit_sentence(suspect.culprit)}; the window is saved, and the program goes on"
                    )
            if requested:
                self._announce("the window is saved, and the program goes on")

    def finish(self, *, failed: bool) -> None:
        for window in self._windows.values():
            window.advance()
        failed |= self._save_requested or self._dropped_a_failed_window
        failed |= any(process.culprits.failures for process in self._windows)
        for process, window in self._windows.items():
            if failed and window.memory.awaits_relay and not window.closed:
                self._recording.run_stats.warn(
                    f"flight mode could not pin its own memory in process {process.record.pid}, so it may have missed "
                    "that process's last moment: a later launch may have been running (`msdump doctor` says why)"
                )
            window.finish(failed=failed)

    def _drop_old_windows(self) -> None:
        ended = [process for process in self._windows if not is_running(process.record.pid)]
        for process in ended[:-MAX_WINDOWS_OF_ENDED_PROCESSES]:
            window = self._windows.pop(process)
            process.catch_up()
            window.advance()
            window.discard(reasons.PROCESS_ENDED)
            self._dropped_a_failed_window |= window.closed
            process.window = None
            if not window.handed_over:
                os.close(window.memory.descriptor)

    def _read_device_arguments(self, process: TracedProcess, launch: OpenLaunch, talk: Conversation) -> None:
        """Without waiting, and so perhaps too early. A second copy, made on the stream, will tell."""
        seen = launch.seen
        if (place := seen.device_args) and place.size <= MAX_DEVICE_ARGS_BYTES:
            seen.block = raw_block(DeviceReader(talk, self._dumper.staging).read(place.address, place.size))
            with self._recording.lock:
                launch.description = process.describer.describe(launch.record, seen, seen.block)

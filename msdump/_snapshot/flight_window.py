"""The last selected launches of one process, and how they become dumps."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from msdump import _reasons as reasons
from msdump._arguments.block import with_members
from msdump._arguments.regions import Span, is_tensor
from msdump._format import CHUNK_BYTES, BinaryRecord, Content, Dump, LaunchRecord, Reason, Region
from msdump._journal.conversation import CannotDump
from msdump._journal.protocol import Fate, SlotWord
from msdump._mirror.binaries import Binary
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess
from msdump._snapshot.flight_memory import FlightMemory
from msdump._snapshot.flight_plans import digest_of, spans_to_copy
from msdump._snapshot.pointer_search import PointerSearch

# Records are written in order, so those behind the window's oldest launch wait in memory.
MAX_WAITING_RECORDS = 50_000
_MAX_BATCHES_AT_A_TIME = 64


@dataclass(eq=False)
class Entry:
    launch: OpenLaunch
    slot: int
    # What is copied, in order, behind the slot's header.
    spans: list[Span]
    # When it was first seen to be the next on its stream, and whether it had started by then.
    waiting_since: tuple[float, bool] | None = None
    reported: bool = False


class Window:
    """Every method needs the recording's lock."""

    def __init__(
        self, recording: Recording, process: TracedProcess, store_binary: Callable[[Binary | None], BinaryRecord | None]
    ) -> None:
        self.memory = FlightMemory(recording.settings.flight.max_bytes)
        # Held while the process is given the memory, which happens once.
        self.handover = threading.Lock()
        self.handed_over = False
        # After a fault, later launches would only push out the evidence.
        self.closed = False
        self._recording = recording
        self._settings = recording.settings.flight
        self._process = process
        self._store_binary = store_binary
        # Those that may still become dumps, oldest first.
        self._held: dict[Entry, None] = {}
        self._unfinished: dict[tuple[int | None, int], deque[Entry]] = defaultdict(deque)

    def holds(self, slot: int) -> bool:
        return self.memory.holds(slot)

    def admit(self, launch: OpenLaunch, slot: int, *, may_hold: bool) -> None:
        record, spans = launch.record, None
        try:
            spans = spans_to_copy(launch, self._settings.max_bytes)
        except CannotDump as problem:
            record.reason = problem.reason
        plan, fate = self.memory.word(slot, SlotWord.PLAN), self.memory.word(slot, SlotWord.FATE)
        if not (may_hold and self.holds(slot)):
            return
        if self.closed:
            record.reason = reasons.AFTER_FAILURE
            return
        entry = Entry(launch, slot, spans or [])
        if fate != Fate.UNMARKABLE:
            self._unfinished[record.device, record.stream].append(entry)
        if spans is not None and plan != digest_of(spans):
            record.reason = reasons.MEMORY_CHANGED
        elif spans is not None:
            launch.held, record.reason = True, reasons.IN_WINDOW
            self._held[entry] = None

    def trim(self) -> None:
        """Follows each batch of the journal."""
        for queue in self._unfinished.values():
            while queue and self._has_finished(queue[0]):
                queue.popleft()
        for entry in [entry for entry in self._held if not self.holds(entry.slot)]:
            self._let_go(entry, reasons.LEFT_WINDOW)
        self._process.flush()
        failures = self._process.culprits.failures
        if failures and (failures[0].launch or self._process.waiting_records > MAX_WAITING_RECORDS):
            self._close_at_failure()
        while self._process.waiting_records > MAX_WAITING_RECORDS and self._held:
            oldest = next(iter(self._held))
            # One that has been running all this while may turn out to hang.
            if self._is_running(oldest):
                self._store(oldest)
            self._let_go(oldest, reasons.LEFT_WINDOW)
            self._process.flush()

    def advance(self) -> None:
        # A quick failure is journalled before the launch that caused it.
        is_culprit_journalled = bool(self._process.culprits.failures) and not self.memory.has_unjournalled_launches
        if self._process.catch_up(_MAX_BATCHES_AT_A_TIME) and is_culprit_journalled:
            self._close_at_failure()
        self.trim()

    def check_for_hang(self) -> None:
        now = time.monotonic()
        for entry in self._next_to_finish():
            started = self._has_started(entry)
            if entry.waiting_since is None or entry.waiting_since[1] != started:
                entry.waiting_since = (now, started)
            if now - entry.waiting_since[0] >= self._settings.hang_seconds:
                state = reasons.HUNG if started else reasons.STUCK
                self._report(entry, state.given(amount=self._settings.hang_seconds))
                self.save(entry.launch.record)

    def finish(self, *, failed: bool) -> None:
        if failed and not self.closed:
            running = [entry for entry in self._next_to_finish() if self._has_started(entry)]
            for entry in running:
                self._report(entry, reasons.RUNNING_AT_END)
            self._save(running[0].launch.record if running else None, final=True)
        self.discard(reasons.NO_NEED)

    def discard(self, reason: Reason) -> None:
        for entry in list(self._held):
            self._let_go(entry, reason)
        self._process.flush()

    def save(self, culprit: LaunchRecord | None = None) -> None:
        """Launches that have not started stay in the window, since one may yet fail."""
        with self.memory.held_still():
            self._process.catch_up()
            self._save(culprit, final=False)

    def _close_at_failure(self) -> None:
        if not self.closed:
            self.closed = True
            failed = self._process.culprits.failures[0].launch
            self._save(failed.record if failed else None, failed.number if failed else None, final=True)

    def _save(self, culprit: LaunchRecord | None, last: int | None = None, *, final: bool) -> None:
        """The window ends at the culprit; one that was not selected has only its number, `last`."""
        last = culprit.number if culprit else last
        landed = []
        for entry in list(self._held):
            record = entry.launch.record
            in_line = culprit is None or (record.device, record.stream) == (culprit.device, culprit.stream)
            is_later = in_line and last is not None and record.number > last
            if not is_later and self._has_started(entry):
                landed.append(entry)
            elif final:
                self._let_go(entry, reasons.AFTER_FAILURE if is_later else reasons.NOT_REACHED)
        suspects = [
            entry
            for entry in landed
            if entry.launch.record is culprit or entry.launch.record.error or self._is_running(entry)
        ]
        # Suspects first, in case the disk fills.
        in_order = list(dict.fromkeys([*suspects, *reversed(landed)]))
        for entry in in_order[: max(len(suspects), self._settings.launches)]:
            self._store(entry)
        for entry in landed:
            self._let_go(entry, reasons.LEFT_WINDOW)
        self._process.flush()

    def _let_go(self, entry: Entry, reason: Reason) -> None:
        """Lets the record be written."""
        if entry.launch.held:
            entry.launch.held, entry.launch.record.reason = False, reason
            del self._held[entry]

    def _has_started(self, entry: Entry) -> bool:
        return self.memory.has_passed(entry.slot, SlotWord.LANDED)

    def _has_finished(self, entry: Entry) -> bool:
        return self.memory.has_passed(entry.slot, SlotWord.FINISHED)

    def _is_running(self, entry: Entry) -> bool:
        return self._has_started(entry) and not self._has_finished(entry)

    def _next_to_finish(self) -> list[Entry]:
        firsts = [queue[0] for queue in self._unfinished.values() if queue]
        return [entry for entry in firsts if not entry.reported and not self.closed]

    def _report(self, entry: Entry, what: Reason) -> None:
        entry.reported = True
        record = entry.launch.record
        self._process.accuse(record.number, record.kernel, what, record)

    def _store(self, entry: Entry) -> None:
        launch = entry.launch
        copies = list(self.memory.copies(entry.slot, entry.spans))
        if not self.holds(entry.slot):
            return
        if launch.seen.device_args and launch.seen.block and copies.pop()[1] != launch.seen.block.data:
            self._let_go(entry, reasons.ARGUMENTS_CHANGED)
            return
        _note_unsaved_tensors(launch, copies)
        try:
            regions = [Region(address, self._put(data)) for address, data in copies]
            binary = self._store_binary(launch.seen.function.binary)
        except OSError as error:
            self._let_go(entry, reasons.WRITE_FAILED.given(text=str(error.strerror)))
            return
        if self.holds(entry.slot):
            launch.record.dump = Dump(regions, binary)
            self._let_go(entry, reasons.INPUTS_ONLY)

    def _put(self, data: memoryview) -> Content:
        """Each chunk is copied first, so that a blob matches its name even if the slot is reused meanwhile."""
        starts = range(0, len(data), CHUNK_BYTES)
        stored = [self._recording.writer.blobs.put(bytes(data[start : start + CHUNK_BYTES])) for start in starts]
        self._recording.run_stats.stored_bytes += sum(written for _, written in stored)
        return Content(len(data), [name for name, _ in stored])


def _note_unsaved_tensors(launch: OpenLaunch, copies: list[tuple[int, memoryview]]) -> None:
    """Pointers in device memory can be read only now, when it is too late to follow them."""
    assert launch.description is not None

    def read(start: int, size: int) -> bytes:
        inside = (data[start - address :] for address, data in copies if 0 <= start - address < len(data))
        return bytes(next(inside, memoryview(b""))[:size])

    record = launch.record
    copied = [(arg, arg.data_size, arg.cut) for arg in with_members(record.args) if is_tensor(arg)]
    if PointerSearch(launch.description, read, nullcontext()).run():
        for arg, size, cut in copied:
            arg.unfollowed |= bool(arg.members)
            arg.members, arg.data_size, arg.cut = [], size, cut
        record.notes.append("a tensor holds device addresses, and flight mode did not save what they point to")

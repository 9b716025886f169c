"""The last selected launches of one process, and how they become dumps."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from msdump._format import CHUNK_BYTES, BinaryRecord, Content, Dump, LaunchRecord, Region
from msdump._kernel.regions import Span
from msdump._mirror.binaries import Binary
from msdump._record import reasons
from msdump._record.conversation import CannotDump
from msdump._record.flight_memory import FlightMemory, SlotWord
from msdump._record.flight_plans import digest_of, spans_to_copy
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess

# Records are written in order, so those behind the window's oldest launch wait in memory.
MAX_WAITING_RECORDS = 50_000
_MAX_BATCHES_BEFORE_DROPPING = 64


@dataclass(eq=False)
class Entry:
    launch: OpenLaunch
    slot: int
    # What is copied, in order, behind the slot's header.
    spans: list[Span] = field(default_factory=list)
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
        # Oldest first.
        self._entries: dict[Entry, None] = {}
        self._unfinished: dict[tuple[int | None, int], deque[Entry]] = defaultdict(deque)
        self._finished: deque[Entry] = deque()

    def holds(self, slot: int) -> bool:
        return self.memory.holds(slot)

    def admit(self, launch: OpenLaunch, slot: int, *, may_hold: bool) -> None:
        record, spans = launch.record, None
        try:
            spans = spans_to_copy(launch, self._settings.max_bytes)
        except CannotDump as problem:
            record.reason = str(problem)
        plan, is_unmarkable = self.memory.word(slot, SlotWord.PLAN), self.memory.word(slot, SlotWord.UNMARKABLE)
        if not (may_hold and self.holds(slot)):
            return
        if self.closed:
            record.reason = reasons.AFTER_FAILURE
            return
        if spans is not None:
            launch.held = plan == digest_of(spans)
            record.reason = reasons.IN_WINDOW if launch.held else reasons.MEMORY_CHANGED
        self._entries[entry := Entry(launch, slot, spans or [])] = None
        if not is_unmarkable:
            self._unfinished[record.device, record.stream].append(entry)

    def advance(self) -> None:
        self._note_progress()
        may_miss_culprit = self.memory.has_unjournalled_launches
        failures = self._process.culprits.failures
        failed_earlier = bool(failures)
        # Read after the marks, so that a launch that has failed is never dropped as finished.
        is_up_to_date = self._process.catch_up(_MAX_BATCHES_BEFORE_DROPPING)
        if failures and not self.closed:
            failed = failures[0].launch
            if not (failed or (failed_earlier and is_up_to_date and not may_miss_culprit)):
                return
            self.save(failed.record if failed else None, last=failed.number if failed else None, final=True)
            self.closed = True
        finished = self._finished
        while finished and (
            (is_up_to_date and len(finished) > self._settings.launches) or not self.holds(finished[0].slot)
        ):
            _let_go(finished[0], reasons.LEFT_WINDOW)
            del self._entries[finished.popleft()]
        while self._process.waiting_records > MAX_WAITING_RECORDS and (held := self._held()):
            _let_go(held[0], reasons.LEFT_WINDOW)
            self._process.flush()

    def check_for_hang(self) -> None:
        now = time.monotonic()
        for entry in self._next_to_finish():
            started = self._has_started(entry)
            if entry.waiting_since is None or entry.waiting_since[1] != started:
                entry.waiting_since = (now, started)
            if now - entry.waiting_since[0] >= self._settings.hang_seconds:
                state = (
                    "was still running"
                    if started
                    else "was still behind other work on its stream, perhaps a launch that was not selected,"
                )
                self._report(entry, f"{state} after {self._settings.hang_seconds:g} s")
                self.save(entry.launch.record)

    def finish(self, *, failed: bool) -> None:
        if failed and not self.closed:
            running = [entry for entry in self._next_to_finish() if self._has_started(entry)]
            for entry in running:
                self._report(entry, "was running when the program ended")
            self.save(running[0].launch.record if running else None, final=True)
        for entry in self._entries:
            _let_go(entry, reasons.AFTER_FAILURE if self.closed else reasons.NOT_REACHED if failed else reasons.NO_NEED)

    def save(self, culprit: LaunchRecord | None = None, *, last: int | None = None, final: bool = False) -> None:
        """The window ends at the culprit; one that was not selected has only its number, `last`.

        Unless the save is `final`, launches that have not started stay in the window, since one may yet fail.
        """
        with self.memory.held_still():
            self._process.catch_up()
            self._save(culprit, culprit.number if culprit else last, final=final)
        self._process.flush()

    def _save(self, culprit: LaunchRecord | None, last: int | None, *, final: bool) -> None:
        landed = []
        for entry in self._held():
            record = entry.launch.record
            in_line = culprit is None or (record.device, record.stream) == (culprit.device, culprit.stream)
            is_later = in_line and last is not None and record.number > last
            if not is_later and self._has_started(entry):
                landed.append(entry)
            elif final:
                _let_go(entry, reasons.AFTER_FAILURE if is_later else reasons.NOT_REACHED)
        landed.sort(key=lambda entry: entry.launch.record is culprit)
        # The likeliest suspects first, in case the disk fills.
        for entry in reversed(landed[-self._settings.launches :]):
            try:
                self._store(entry)
            except OSError as error:
                _let_go(entry, f"writing the capture failed: {error.strerror}")
        for entry in landed:
            _let_go(entry, reasons.LEFT_WINDOW)

    def _has_started(self, entry: Entry) -> bool:
        return self.memory.has_passed(entry.slot, SlotWord.LANDED)

    def _held(self) -> list[Entry]:
        return [entry for entry in self._entries if entry.launch.held]

    def _note_progress(self) -> None:
        for queue in self._unfinished.values():
            while queue and self.memory.has_passed(queue[0].slot, SlotWord.FINISHED):
                self._finished.append(queue.popleft())

    def _next_to_finish(self) -> list[Entry]:
        firsts = [queue[0] for queue in self._unfinished.values() if queue]
        return [entry for entry in firsts if not entry.reported and not self.closed]

    def _report(self, entry: Entry, what: str) -> None:
        entry.reported = True
        record = entry.launch.record
        self._process.accuse(record.number, record.kernel, what, record)

    def _store(self, entry: Entry) -> None:
        launch = entry.launch
        copies = list(self.memory.copies(entry.slot, entry.spans))
        if not self.holds(entry.slot):
            return
        if launch.seen.device_args and launch.seen.block and copies.pop()[1] != launch.seen.block.data:
            _let_go(entry, reasons.ARGUMENTS_CHANGED)
            return
        _note_unsaved_tensors(launch, copies)
        regions = [Region(address, self._put(data)) for address, data in copies]
        if self.holds(entry.slot):
            launch.record.dump = Dump(regions, self._store_binary(launch.seen.function.binary))
            _let_go(entry, reasons.INPUTS_ONLY)

    def _put(self, data: memoryview) -> Content:
        """Each chunk is copied first, so that a blob matches its name even if the slot is reused meanwhile."""
        starts = range(0, len(data), CHUNK_BYTES)
        stored = [self._recording.writer.blobs.put(bytes(data[start : start + CHUNK_BYTES])) for start in starts]
        self._recording.tally.stored_bytes += sum(written for _, written in stored)
        return Content(len(data), [name for name, _ in stored])


def _let_go(entry: Entry, reason: str) -> None:
    """Lets the record be written. The slot stays until the stream has passed it."""
    if entry.launch.held:
        entry.launch.held = False
        entry.launch.record.reason = reason


def _note_unsaved_tensors(launch: OpenLaunch, copies: list[tuple[int, memoryview]]) -> None:
    """Pointers in device memory can be read only now, when it is too late to follow them."""
    assert launch.description is not None
    for arg, size in launch.description.tensors_to_search():
        for address, data in copies:
            if 0 <= arg.data_at - address < len(data):
                launch.description.follow(arg, bytes(data[arg.data_at - address :][:size]))
        if arg.members:
            arg.members = []
            launch.record.notes.append(reasons.POINTERS_NOT_FOLLOWED)

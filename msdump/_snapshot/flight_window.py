"""The last selected launches of one process, and how they become dumps."""

from collections.abc import Sequence

from msdump import _reasons as reasons
from msdump._format import CHUNK_BYTES, Content, Dump, LaunchRecord, Reason, Region
from msdump._journal.conversation import CannotDump, Extent
from msdump._journal.protocol import EntryWord
from msdump._record.graph_tasks import Execution
from msdump._record.open_launch import OpenLaunch
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.flight_executions import FlightExecutions
from msdump._snapshot.keeper import Keeper, noting_failure
from msdump._snapshot.pipeline import MAX_WAITING_RECORDS, Entry, Pipeline, extents_of, spans_of
from msdump._snapshot.ring import Copies
from msdump._snapshot.shadows import note_changed_tiling

_MAX_BATCHES_AT_A_TIME = 64


class Window(Pipeline):
    def __init__(self, keeper: Keeper, process: TracedProcess) -> None:
        self._settings = keeper.recording.settings.flight
        super().__init__(keeper.recording, process, self._settings.max_bytes, wants_outputs=self._settings.outputs)
        # After a fault, later launches would only push out the evidence.
        self.closed = False
        self._keeper = keeper
        # Those that may still become dumps, oldest first.
        self._held: dict[Entry, None] = {}
        self._reported: set[Entry] = set()
        self._executions = FlightExecutions(self.ring)

    def admit(self, launch: OpenLaunch, name: int, *, may_hold: bool) -> None:
        record, entry = launch.record, Entry(launch, name, self.ring.stream_of(name))
        is_empty, is_markable = (
            not self.ring.word(name, each) for each in (EntryWord.EXTENT_COUNT, EntryWord.LATE_STATUS)
        )
        if not (may_hold and self.holds(name)):
            return
        if self.closed:
            record.reason = reasons.AFTER_FAILURE
            return
        if is_markable:
            self._enqueue(entry)
        with noting_failure(record):
            if launch.description is None:
                raise CannotDump(reasons.UNREAD_ARGUMENTS)
            if any(span.size for span in spans_of(record)) and is_empty:
                raise CannotDump(reasons.LARGER_THAN_WINDOW)
            launch.held, record.reason = True, reasons.IN_WINDOW
            self._held[entry] = None

    def admit_execution(self, execution: Execution, name: int) -> None:
        if not self.closed:
            self._executions.add(execution, name)

    def trim(self) -> None:
        """Releases the launches that have left the window. It is called after each batch of the journal."""
        for queue in self._unfinished.values():
            while queue and self.ring.is_over(queue[0].name):
                queue.popleft()
        for entry in [entry for entry in self._held if not self.holds(entry.name)]:
            self._let_go(entry, reasons.LEFT_WINDOW)
        self._executions.trim()
        if not self._held:
            self._forget_freed_memory()
        self._process.flush()
        failures = self._process.culprits.failures
        if failures and (failures[0].launch or self._process.records.waiting > MAX_WAITING_RECORDS):
            self._close_at_failure()
        while self._process.records.waiting > MAX_WAITING_RECORDS and self._held:
            oldest = next(iter(self._held))
            # One that has been running all this while may turn out to hang.
            if self._is_running(oldest):
                self._store(oldest)
            self._let_go(oldest, reasons.LEFT_WINDOW)
            self._process.flush()

    def advance(self) -> None:
        # A quick failure is journalled before the launch that caused it.
        is_culprit_journalled = bool(self._process.culprits.failures) and not self.ring.has_unjournalled_launches
        if self._process.catch_up(_MAX_BATCHES_AT_A_TIME) and is_culprit_journalled:
            self._close_at_failure()
        self.trim()

    def check_for_hang(self) -> None:
        for entry in self._next_to_finish():
            started = self._has_started(entry)
            if entry.seconds_waited(has_started=started) >= self._settings.hang_seconds:
                state = reasons.HUNG if started else reasons.STUCK
                self._report(entry, state.given(amount=self._settings.hang_seconds))
                self.save(entry.launch.record)
        seconds = self._settings.hang_seconds
        if not self.closed and (execution := self._executions.newly_hanging(seconds)):
            details = (execution.number, execution.graph.number, self._process.record.pid)
            self._recording.run_stats.warn(reasons.GRAPH_HUNG.given(*details, amount=seconds))
            self.save()

    def finish(self, *, failed: bool) -> None:
        if self._process.culprits.failures:
            self._close_at_failure(may_wait=False)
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
        """Launches that have not started stay in the window, because one of them may still fail."""
        with self.ring.held_still():
            self._process.catch_up()
            self._save(culprit, final=False)

    def _close_at_failure(self, *, may_wait: bool = True) -> None:
        if self.closed:
            return
        failure, journal = self._process.culprits.failures[0], self._process.journal
        failed, execution = failure.launch, None
        last = failed.number if failed else None
        if failed and failed.graph_task:
            # The execution may not have been read yet, and its shadows are copied only behind the graph.
            is_read = not self.ring.has_unjournalled_launches and journal.position >= journal.end()
            if not (self._executions.read_stamps(failure) and is_read) and may_wait:
                return
            found = self._process.graphs.failed_execution(failed.graph_task, failure.unsettled)
            execution, last = (found[0], found[0].position - 1) if found else (None, None)
        self.closed = True
        self._executions.drop_after(execution, last)
        self._save(failed.record if failed else None, last, final=True)

    def _save_executions(self) -> None:
        """Saves the latest kernels of graphs. They are counted separately from launches, with the same limit."""
        for execution, task, copies, name in self._executions.take_latest(self._settings.launches):
            launch = self._process.list_execution(execution, task)
            launch.record.error = None if copies.has_ended else self._process.culprits.code_of(task)
            launch.record.reason = reasons.LEFT_WINDOW
            assert task.shadow is not None
            note_changed_tiling(self._recording, launch, task.shadow, copies.inputs)
            self._dump(launch, name, copies.inputs, copies.outputs if self.wants_outputs and copies.has_ended else None)

    def _save(self, culprit: LaunchRecord | None, last: int | None = None, *, final: bool) -> None:
        """The saved window ends at the culprit. A culprit that was not selected is known only by its number, `last`."""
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
        self._save_executions()
        self._process.flush()

    def _let_go(self, entry: Entry, reason: Reason) -> None:
        """Lets the record be written."""
        if entry.launch.held:
            entry.launch.held, entry.launch.record.reason = False, reason
            del self._held[entry]

    def _has_started(self, entry: Entry) -> bool:
        return self.ring.has_mark(entry.name, EntryWord.LANDED) or not self.holds(entry.name)

    def _is_running(self, entry: Entry) -> bool:
        return self._has_started(entry) and not self.ring.is_over(entry.name)

    def _next_to_finish(self) -> list[Entry]:
        firsts = [queue[0] for queue in self._unfinished.values() if queue]
        return [entry for entry in firsts if entry not in self._reported and not self.closed]

    def _report(self, entry: Entry, what: Reason) -> None:
        self._reported.add(entry)
        record = entry.launch.record
        self._process.accuse(record, what)

    def _store(self, entry: Entry) -> None:
        launch, name = entry.launch, entry.name
        has_outputs = self.wants_outputs and self.ring.has_outputs(name) and not launch.record.error
        inputs, outputs = self.ring.copies(name)
        if self._dump(launch, name, inputs, outputs if has_outputs else None):
            launch.held = False
            del self._held[entry]

    def _dump(self, launch: OpenLaunch, name: int, inputs: Copies, outputs: Copies | None) -> bool:
        """Returns False if the entry has been reused meanwhile."""
        record = launch.record
        if not self.holds(name):
            return False
        with noting_failure(record):
            self._check_against(launch, inputs)
            before, after = extents_of(spans_of(record))
            regions = {at: Region(at, each) for (at, _), each in zip(before, self._put(inputs, before), strict=True)}
            for (at, _), content in zip(after, self._put(outputs, after), strict=True) if outputs else ():
                regions[at].after = content
            binary = self._keeper.store_binary(launch.seen.function.binary)
            if not self.holds(name):
                return False
            record.dump = Dump(list(regions.values()), binary)
            record.reason = None if outputs else self._why_no_outputs(record)
        return True

    def _why_no_outputs(self, record: LaunchRecord) -> Reason:
        if not self._settings.outputs:
            return reasons.INPUTS_ONLY
        return reasons.KERNEL_FAILED.given(status=record.error) if record.error else reasons.STILL_RUNNING

    def _put(self, copies: Copies, extents: Sequence[Extent]) -> list[Content]:
        """Each chunk is copied first, so that a blob matches its name even if the entry is reused meanwhile."""
        contents = []
        for data in copies.fetched(extents):
            starts = range(0, len(data), CHUNK_BYTES)
            stored = [self._recording.writer.blobs.put(bytes(data[start : start + CHUNK_BYTES])) for start in starts]
            self._recording.run_stats.stored_bytes += sum(written for _, written in stored)
            contents.append(Content(len(data), [name for name, _ in stored]))
        return contents

    def _note_unfollowed(self, launch: OpenLaunch) -> None:
        launch.record.notes.append(reasons.POINTERS_IN_FLIGHT)

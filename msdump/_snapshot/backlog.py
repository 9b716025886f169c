"""The end of the pipeline in dump mode: each launch is offered to the capture when its copies have arrived."""

import ctypes
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, takewhile

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._journal.conversation import CannotDump
from msdump._journal.protocol import EntryWord, Reuse
from msdump._record.graph_tasks import Execution
from msdump._record.open_launch import OpenLaunch
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.batching import storing_together
from msdump._snapshot.keeper import Keeper, Keeping, noting_failure
from msdump._snapshot.pipeline import MAX_WAITING_RECORDS, Entry, Pipeline
from msdump._snapshot.ring import Copies
from msdump._snapshot.shadows import Shadowed, note_changed_tiling, shadowed
from msdump._store.overlapped import BlobBatch

_MAX_ENTRIES_AT_A_TIME = 256
# An operator may wait for its kernel before it writes the record. The inputs are then stored without their types.
_SECONDS_FOR_TYPES = 1


@dataclass(eq=False)
class _Pending(Entry):
    # Set once its inputs have been dealt with.
    keeping: Keeping | None = None


@dataclass(eq=False, kw_only=True)
class _PendingExecution(Entry):
    """An execution of a graph that is not stored yet. Its launch is the first launch of the execution."""

    execution: Execution


class Backlog(Pipeline):
    def __init__(self, keeper: Keeper, process: TracedProcess) -> None:
        self._settings = settings = keeper.recording.settings.dump
        super().__init__(keeper.recording, process, settings.ring_bytes, wants_outputs=settings.outputs)
        self._keeper = keeper
        # Held while storing, which the recording's lock is not.
        self._storing = threading.Lock()
        self._last_failed: dict[int, int] = {}

    @property
    def is_empty(self) -> bool:
        return not any(self._unfinished.values())

    def admit(self, launch: OpenLaunch, name: int, *, may_hold: bool) -> None:
        launch.held, launch.record.reason = True, reasons.NOT_LANDED
        self._enqueue(_Pending(launch, name, self.ring.stream_of(name)))
        if not self._keeper.triggers.are_after_the_kernel:
            self._keeper.triggers.count_hit(self._process.record.pid, launch.record)

    def admit_execution(self, execution: Execution, name: int) -> None:
        launches = [self._process.list_execution(execution, task) for task in execution.sources]
        for launch in launches:
            launch.held, launch.record.reason = True, reasons.NOT_LANDED
        if launches:
            self._enqueue(_PendingExecution(launches[0], name, self.ring.stream_of(name), execution=execution))
        else:
            self.ring.release(name)

    def trim(self) -> None:
        """Does nothing, because an entry leaves the backlog only when it has been stored."""

    def advance(self, end: Reason | None = None) -> bool:
        """Stores the copies that have arrived, and returns whether a launch was completed.

        With `end`, it stops waiting for all other launches. The caller must not hold the recording's lock.
        """
        with self._storing:
            with self._recording.lock:
                due = self._due(everything=end is not None)
                position = self._process.journal.end() if due else 0
            # A failure is journalled before its stream goes on to the mark, so the journal is read after the marks.
            while self._process.journal.position < position:
                with self._recording.lock:
                    if not self._process.read_batch():
                        break
            self._complete(due, end or reasons.NOT_LANDED)
            with self._recording.lock:
                firsts = [queue[0] for queue in self._unfinished.values() if queue]
            for entry in firsts:
                self._look_after(entry)
            with self._recording.lock:
                self._forget_idle_streams()
                self._process.flush()
            return bool(due)

    def _forget_idle_streams(self) -> None:
        for stream in [stream for stream, queue in self._unfinished.items() if not queue]:
            del self._unfinished[stream]
        if not self._unfinished:
            self._forget_freed_memory()

    def _due(self, *, everything: bool) -> list[Entry]:
        queues = self._unfinished.values()
        found = (
            queue if everything else islice(takewhile(self._is_over, queue), _MAX_ENTRIES_AT_A_TIME) for queue in queues
        )
        return sorted((entry for each in found for entry in each), key=lambda entry: entry.launch.record.number)

    def _is_over(self, entry: Entry) -> bool:
        ring, name = self.ring, entry.name
        if entry.launch.awaits_types:
            return False
        if (is_over := ring.is_over(name)) or isinstance(entry, _PendingExecution):
            return is_over
        expects_no_outputs = entry.launch.record.error or ring.word(name, EntryWord.LATE_STATUS)
        return bool(expects_no_outputs or not self._settings.outputs) and ring.has_mark(name, EntryWord.LANDED)

    def _look_after(self, entry: Entry) -> None:
        """A kernel that hangs must be in the capture while it hangs, and must not delay later records for ever."""
        has_landed = self.ring.has_mark(entry.name, EntryWord.LANDED)
        waited = entry.seconds_waited(has_started=has_landed)
        if self._is_over(entry) or (entry.launch.awaits_types and waited < _SECONDS_FOR_TYPES):
            return
        if has_landed and waited >= self._settings.kernel_timeout:
            self._complete([entry], reasons.KERNEL_TIMEOUT.given(amount=self._settings.kernel_timeout))
        elif self._process.records.waiting > MAX_WAITING_RECORDS:
            self._complete([entry], reasons.LAGGED.given(amount=MAX_WAITING_RECORDS))
        elif isinstance(entry, _Pending) and has_landed and waited and entry.launch.record.reason is reasons.NOT_LANDED:
            self._keep_inputs(entry, self.ring.copies(entry.name)[0])
            with self._recording.lock:
                self._process.records.show_running(changed=True)

    def _keep_inputs(self, entry: Entry, inputs: Copies, batch: BlobBatch | None = None) -> Keeping:
        assert isinstance(entry, _Pending)
        if entry.keeping is None:
            entry.keeping = Keeping(self._keeper, self._process, entry.launch, batch)
            with noting_failure(entry.launch.record):
                with self._recording.lock:
                    if entry.keeping.shorten_guesses():
                        self.revoke_rules(entry.launch.seen.function)
                    self._check_against(entry.launch, inputs)
                entry.keeping.plan()
                entry.keeping.take_inputs(inputs)
                entry.launch.record.reason = reasons.STILL_RUNNING
        return entry.keeping

    def _complete(self, entries: list[Entry], reason_if_unfinished: Reason) -> None:
        if not entries:
            return
        records = [launch.record for entry in entries for launch in _launches_of(entry)]
        with storing_together(self._recording, self._process.records, records) as batch:
            for entry in entries:
                is_dropped = self.ring.word(entry.name, EntryWord.IS_DROPPED)
                reason = reasons.STREAM_STOPPED if is_dropped else reason_if_unfinished
                if isinstance(entry, _PendingExecution):
                    self._keep_execution(entry.execution, entry.name, reason, batch)
                else:
                    self._keep_launch(entry, reason, batch)
        with self._recording.lock:
            for entry in entries:
                self._let_go(entry)

    def _let_go(self, entry: Entry) -> None:
        """Lets the entry's records be written, and gives its room back to the recorder."""
        for launch in _launches_of(entry):
            self._keeper.count_attempt(launch.record)
            launch.held = False
        if isinstance(entry, _PendingExecution):
            if self._keeper.wants_no_executions(self._process, [each.record for each in _launches_of(entry)]):
                self.ring.skip_executions()
            entry.execution.let_go()
        elif self._keeper.why_to_stop(self._process, entry.launch):
            self.revoke_rules(entry.launch.seen.function)
        self._unfinished[entry.stream].popleft()
        self.ring.release(entry.name)

    def _keep_execution(self, execution: Execution, name: int, reason_if_unfinished: Reason, batch: BlobBatch) -> None:
        execution.is_copied = self.ring.has_outputs(name)
        chunks = self.ring.copies(name)[1]
        for task, launch in execution.launches.items():
            assert task.shadow is not None
            if not execution.is_copied:
                launch.record.reason = _before_inputs(reason_if_unfinished)
            elif (copies := shadowed(self.ring, name, chunks, task.shadow)).has_started:
                with self._recording.lock:
                    note_changed_tiling(self._recording, launch, task.shadow, copies.inputs)
                    if not copies.has_ended:
                        execution.interrupted.append(task)
                        launch.record.error = self._process.culprits.code_of(task)
                self._keep_shadowed(launch, copies, batch)
            else:
                launch.record.not_run, launch.record.reason = True, reasons.NOT_EXECUTED

    def _keep_shadowed(self, launch: OpenLaunch, copies: Shadowed, batch: BlobBatch) -> None:
        record, triggers, pid = launch.record, self._keeper.triggers, self._process.record.pid
        keeping = Keeping(self._keeper, self._process, launch, batch)
        with noting_failure(record):
            triggers.require_admission(pid, record)
            with self._recording.lock:
                self._check_against(launch, copies.inputs)
                if not triggers.are_after_the_kernel:
                    triggers.count_hit(pid, record)
            keeping.plan()
            keeping.take_inputs(copies.inputs)
        with keeping.finishing():
            if not copies.has_ended:
                raise CannotDump(
                    reasons.KERNEL_FAILED.given(status=record.error) if record.error else reasons.INTERRUPTED
                )
            keeping.take_outputs(copies.outputs)

    def _keep_launch(self, entry: Entry, reason_if_unfinished: Reason, batch: BlobBatch) -> None:
        record, ring, name = entry.launch.record, self.ring, entry.name
        has_finished = ring.has_mark(name, EntryWord.FINISHED)
        if earlier_error := self._last_failed.pop(entry.stream, None):
            record.notes.append(reasons.EARLIER_FAILURE.given(status=earlier_error))
        if record.error:
            self._last_failed[entry.stream] = record.error
        if not ring.has_mark(name, EntryWord.LANDED):
            record.reason = _before_inputs(reason_if_unfinished)
            return
        inputs, outputs = ring.copies(name)
        keeping = self._keep_inputs(entry, inputs, batch)
        with keeping.finishing():
            if record.error and self._settings.outputs:
                raise CannotDump(reasons.KERNEL_FAILED.given(status=record.error))
            if status := ring.word(name, EntryWord.LATE_STATUS):
                raise CannotDump(reasons.QUEUEING_FAILED.given(status=ctypes.c_int64(status).value))
            if not has_finished and self._settings.outputs:
                raise CannotDump(reason_if_unfinished)
            keeping.take_outputs(outputs)

    def _note_unfollowed(self, launch: OpenLaunch) -> None:
        self._distrust(launch.seen.function, Reuse.NEVER)
        launch.record.notes.append(reasons.LATE_POINTERS)


def _launches_of(entry: Entry) -> Iterable[OpenLaunch]:
    return entry.execution.launches.values() if isinstance(entry, _PendingExecution) else [entry.launch]


def _before_inputs(reason: Reason) -> Reason:
    return reasons.ENDED_BEFORE_INPUTS if reason is reasons.ENDED_BEFORE_OUTPUTS else reason

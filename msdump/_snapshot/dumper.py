"""Saves a selected launch's inputs before it runs and its outputs after.

What needs NumPy is imported where it is used, so that a plain run starts without it.
"""

import tempfile
import time
import weakref
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from msdump import _reasons as reasons
from msdump._acl.codes import STREAM_SYNC_TIMEOUT, is_execution_error
from msdump._arguments.allocations import Allocations
from msdump._arguments.block import label, with_members
from msdump._arguments.regions import Span, covered_spans, is_tensor, may_be_output
from msdump._format import (
    BLOBS,
    CHUNK_BYTES,
    ArgRecord,
    BinaryRecord,
    Content,
    Dump,
    Fingerprint,
    LaunchRecord,
    Reason,
    Region,
)
from msdump._journal.conversation import CannotDump, Conversation, Extent
from msdump._journal.protocol import Decision
from msdump._mirror.binaries import Binary
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess
from msdump._snapshot.budget import Budget
from msdump._snapshot.call_stacks import frames_of
from msdump._snapshot.device_reader import DeviceReader
from msdump._snapshot.live_arguments import LiveArguments, Stream
from msdump._snapshot.pool_guesses import TensorStarts
from msdump._snapshot.staging import Staging
from msdump._snapshot.triggers import Triggers
from msdump._store.blobs import Blobs, content_hash
from msdump._units import format_size

_SECONDS_BETWEEN_REPORTS = 0.05


def require_known_sizes(record: LaunchRecord) -> None:
    for index, arg in enumerate(record.args):
        if any(each.size_source == "unknown" for each in with_members([arg])):
            raise CannotDump(reasons.UNKNOWN_SIZE.given(text=label(arg, index)))


class Dumper:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.staging = Staging()
        self.triggers = Triggers(recording)
        self.stop_claimed = False
        self._next_report = 0.0
        self.budget = Budget(recording)
        self.tensor_starts: dict[TracedProcess, TensorStarts] = {}
        self.stalled: set[Stream] = set()
        self._stored_binaries: weakref.WeakKeyDictionary[Binary, BinaryRecord] = weakref.WeakKeyDictionary()

    def dump(
        self, process: TracedProcess, launch: OpenLaunch, talk: Conversation, catch_up: Callable[[], object]
    ) -> None:
        """`catch_up` waits until the launch call has returned and its record has been read."""
        job = _Job(self, process, launch, talk)
        try:
            job.attempt(job.save_inputs, reason_if_cut_short=reasons.INCOMPLETE)
            talk.proceed(self._ruling(process, launch))
            job.order_outputs()
            catch_up()
            if launch.accepted and job.has_inputs:
                job.attempt(job.save_outputs, reason_if_cut_short=reasons.ENDED_BEFORE_OUTPUTS)
            talk.results()
        finally:
            job.finish()

    def report_progress(self, kernel: str, copied: int, to_copy: int) -> None:
        if (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _SECONDS_BETWEEN_REPORTS
            self.recording.progress(
                f"{self.recording.run_stats.dumped.total()} dumped so far; "
                f"saving {kernel}: {format_size(copied)} of {format_size(to_copy)}"
            )

    def claims_stop(self, process: TracedProcess) -> bool:
        """True once in a run that is to end when a process has dumped enough."""
        with self.recording.lock:
            if self.stop_claimed or not (
                self.recording.settings.trigger.stop and self.triggers.has_enough(process.record.pid)
            ):
                return False
            self.stop_claimed = True
            self.recording.run_stats.warn("enough was captured, so msdump ended the run (--stop)")
            return True

    def _ruling(self, process: TracedProcess, launch: OpenLaunch) -> Decision:
        """Whether the function's later launches should still wait for us."""
        with self.recording.lock:
            if self.recording.settings.trigger.narrows and self.triggers.has_enough(process.record.pid):
                return Decision.COUNT_REACHED
            if self.triggers.is_done_with_function(process.record.pid, launch.record):
                return Decision.FILTERED
            return Decision.OVER_BUDGET if self.budget.has_given_up_on(launch.seen.function) else Decision.SELECTED

    def store_binary(self, binary: Binary | None) -> BinaryRecord | None:
        if binary is None or binary.image is None:
            return None
        if binary not in self._stored_binaries:
            blobs = self.recording.writer.blobs
            sidecar = blobs.put_content(binary.sidecar) if binary.sidecar else None
            image = blobs.put_content(binary.image.read())
            self._stored_binaries[binary] = BinaryRecord(binary.loader, image, binary.name, sidecar, binary.options)
        return self._stored_binaries[binary]


class _Job:
    def __init__(self, dumper: Dumper, process: TracedProcess, launch: OpenLaunch, talk: Conversation) -> None:
        self._dumper = dumper
        self._recording = dumper.recording
        self._settings = dumper.recording.settings.dump
        self._process = process
        self._launch = launch
        self._seen = launch.seen
        self._record = launch.record
        self._reader = DeviceReader(talk, dumper.staging)
        self._live = LiveArguments(dumper.recording, process, launch, talk, self._reader, dumper.stalled)
        self._trigger = dumper.recording.settings.trigger
        self.has_inputs = False
        # Holds the tensors for as long as it is unknown whether the launch is wanted.
        self._trial: tempfile.TemporaryDirectory[str] | None = None
        self._blobs = dumper.recording.writer.blobs
        self._spans: list[Span] = []
        self._inputs: list[Extent] = []
        self._outputs: list[Extent] = []
        self._budget = dumper.budget
        self._promised = 0
        # Its tensors are larger than what is left of the budget, so it fits only if enough is stored already.
        self._is_oversized = False
        self._copied = 0
        self._to_copy = 0

    def attempt(self, step: Callable[[], None], reason_if_cut_short: Reason) -> None:
        self._record.reason = reason_if_cut_short
        try:
            step()
        except CannotDump as problem:
            self._record.reason = problem.reason
        except OSError as error:
            self._record.reason = reasons.WRITE_FAILED.given(text=str(error.strerror))

    def save_inputs(self) -> None:
        record = self._record
        description = self._live.complete_arguments()
        self._apply_triggers()
        # Planned before waiting, so that a launch that cannot fit a spent budget costs no synchronise.
        self._plan()
        self._live.drain_earlier_work(self._inputs)
        if self._live.follow_pointers_in_tensors(description):
            self._plan()
        if self._settings.stacks:
            record.stack = frames_of(self._reader.call_stack(), self._process.record.pid)
        if self._settings.store == "stats":
            for arg in filter(is_tensor, with_members(record.args)):
                arg.before = self._fingerprint(arg)
        else:
            regions = [
                Region(span.address, before)
                for span, before in zip(self._spans, self._store(self._inputs, reasons.OVER_BUDGET), strict=True)
            ]
            record.dump = Dump(regions, None if self._trial else self._dumper.store_binary(self._seen.function.binary))
        self.has_inputs = True
        record.reason = reasons.ENDED_BEFORE_OUTPUTS

    def order_outputs(self) -> None:
        """The thread finds these orders waiting when its launch call returns."""
        if self.has_inputs and self._settings.outputs:
            self._reader.start_synchronizing(self._settings.kernel_timeout, self._outputs)

    def save_outputs(self) -> None:
        record = self._record
        if not self._settings.outputs:
            raise CannotDump(reasons.OUTPUTS_OFF)
        status = self._live.finish_synchronizing()
        if status == STREAM_SYNC_TIMEOUT:
            raise CannotDump(reasons.KERNEL_TIMEOUT.given(amount=self._settings.kernel_timeout))
        if is_execution_error(status):
            record.error = status
            raise CannotDump(reasons.KERNEL_FAILED.given(status=status))
        if status:
            raise CannotDump(reasons.KERNEL_WAIT_FAILED.given(status=status))
        if record.dump is None:
            for arg in filter(may_be_output, with_members(record.args)):
                arg.after = self._fingerprint(arg)
            raise CannotDump(reasons.FINGERPRINTS_ONLY)
        outputs = iter(self._store(self._outputs, reasons.OUTPUTS_OVER_BUDGET))
        for region, span in zip(record.dump.regions, self._spans, strict=True):
            region.after = next(outputs) if span.may_be_written else None
        record.reason = None
        self._budget.note_fit(self._seen.function)

    def finish(self) -> None:
        self._reader.close()
        try:
            if self._trial:
                self._decide_trial()
            elif self.has_inputs and self._launch.accepted:
                self._count_hit()
        finally:
            self._release_promise()
            if self._trial:
                self._trial.cleanup()

    def _count_hit(self) -> None:
        with self._recording.lock:
            self._dumper.triggers.count_hit(self._process.record.pid, self._record)

    def _apply_triggers(self) -> None:
        pid, triggers = self._process.record.pid, self._dumper.triggers
        with self._recording.lock:
            if self._trigger.narrows and (triggers.has_enough(pid) or not triggers.admits(pid, self._record)):
                raise CannotDump(reasons.NOT_TRIGGERED)
        if not self._trigger.nan:
            return
        from msdump._snapshot.nan_birth import float_tensors

        if not any(float_tensors(self._record.args, self._trigger.dtype)):
            if any(arg.dtype is None and may_be_output(arg) for arg in with_members(self._record.args)):
                self._doubt_nan_check(
                    "not checked", "no types are known; give them in a signature, or set trigger.dtype"
                )
            raise CannotDump(reasons.NOT_TRIGGERED)
        self._trial = tempfile.TemporaryDirectory(dir=self._recording.journal_folder.parent)
        Path(self._trial.name, BLOBS).mkdir()
        self._blobs = Blobs(Path(self._trial.name))

    def _doubt_nan_check(self, extent: str, cause: str) -> None:
        with self._recording.lock:
            self._recording.run_stats.warn(
                "--nan could not check every launch whole, so it may have missed the first NaN"
            )
            self._recording.run_stats.remark(f"{self._record.kernel} was {extent} for NaN: {cause}")

    def _decide_trial(self) -> None:
        """Keeps a launch that made NaN, and one that failed or never finished."""
        from msdump._snapshot.nan_birth import check_for_nan

        record = self._record
        dump, record.dump = record.dump, None
        if dump is None or not self._launch.accepted:
            return
        if record.reason is None:
            check = check_for_nan(record.args, dump.regions, self._blobs, self._trigger.dtype)
            for doubt in check.doubts:
                self._doubt_nan_check("checked only in part", doubt)
            if check.born_in is None:
                record.reason, record.stack = reasons.NOT_TRIGGERED, []
                return
            seen = ", as far as they were seen" * bool(check.doubts)
            record.notes.append(f"it made NaN or infinity in {check.born_in} out of finite inputs{seen}")
            self._recording.run_stats.warn(f"{record.kernel}: {record.notes[-1]}")
        contents = (content for region in dump.regions for content in (region.before, region.after) if content)
        written = sum(
            self._recording.writer.blobs.put(chunk)[1] for each in contents for chunk in self._blobs.read(each)
        )
        record.dump = Dump(dump.regions, self._dumper.store_binary(self._seen.function.binary))
        self._budget.settle(0, written)
        self._count_hit()

    def _fingerprint(self, arg: ArgRecord) -> Fingerprint:
        from msdump._store.fingerprints import fingerprint_of

        with self._reader.chunks([(arg.data_at, arg.data_size)]) as chunks:
            return fingerprint_of(chunks, arg.dtype)

    def _release_promise(self) -> None:
        self._budget.settle(self._promised)
        self._promised = 0

    def _plan(self) -> None:
        record = self._record
        self._release_promise()
        require_known_sizes(record)
        if self._settings.store == "stats":
            return
        self._shorten_guesses()
        self._spans = covered_spans(record.args, Allocations(record.allocations).find)
        self._inputs = [(span.address, span.size) for span in self._spans]
        self._outputs = [(span.address, span.size) for span in self._spans if span.may_be_written]
        self._to_copy = sum(size for _, size in self._inputs + self._outputs * self._settings.outputs)

        self._is_oversized = not self._budget.promise(self._to_copy)
        if not self._is_oversized:
            self._promised = self._to_copy
            self._budget.note_fit(self._seen.function)
        elif self._budget.is_spent or self._trial:
            self._budget.note_misfit(self._seen.function, self._to_copy, was_read=False)
            raise CannotDump(reasons.OVER_BUDGET)

    def _shorten_guesses(self) -> None:
        tensors = list(filter(is_tensor, with_members(self._record.args)))
        if any(arg.cut for arg in tensors):
            with self._recording.lock:
                starts = self._dumper.tensor_starts.setdefault(self._process, TensorStarts())
                starts.note(tensors)
                if not self._budget.allows_long_guesses:
                    starts.shorten(tensors)
                    self._recording.run_stats.shortened_guesses = True

    def _store_what_is_new(self, extents: Sequence[Extent], reason_if_too_much: Reason) -> list[Content]:
        """Hashes everything first, so that a launch that would add too much stores nothing."""
        pieces = [
            [(start + at, min(CHUNK_BYTES, size - at)) for at in range(0, size, CHUNK_BYTES)] for start, size in extents
        ]
        names: dict[Extent, str] = {}
        # By hash: where a chunk lies that is not stored yet.
        new: dict[str, Extent] = {}
        added = 0
        with self._reader.chunks(extents) as chunks:
            for piece, chunk in zip(chain.from_iterable(pieces), chunks, strict=True):
                name = names[piece] = content_hash(chunk)
                if name not in new and not self._blobs.holds(name):
                    new[name] = piece
                    added += len(chunk)
                self._note_copied(len(chunk))
                if added > self._budget.room:
                    break
        if added > self._budget.room or not self._budget.promise(added):
            self._budget.note_misfit(self._seen.function, self._to_copy, was_read=True)
            raise CannotDump(reason_if_too_much)
        self._promised += added
        with self._reader.chunks(list(new.values())) as chunks:
            for name, chunk in zip(new, chunks, strict=True):
                # Other work may have changed it since it was hashed.
                (names[new[name]],) = self._put([chunk])
        if not all(map(self._blobs.holds, new.keys() & names.values())):
            raise CannotDump(reasons.CHANGED_WHILE_SAVED)
        return [
            Content(size, [names[piece] for piece in each]) for (_, size), each in zip(extents, pieces, strict=True)
        ]

    def _store(self, extents: Sequence[Extent], reason_if_too_much: Reason) -> list[Content]:
        if self._is_oversized:
            return self._store_what_is_new(extents, reason_if_too_much)
        if (fetched := self._reader.fetched(extents)) is not None:
            return [Content(len(data), [name]) for data, name in zip(fetched, self._put(fetched), strict=True)]
        with self._reader.chunks(extents) as chunks:
            return [
                Content(size, [self._put([next(chunks)])[0] for _ in range(0, size, CHUNK_BYTES)])
                for _, size in extents
            ]

    def _put(self, chunks: Sequence[memoryview]) -> list[str]:
        names, copied, stored = [], 0, 0
        try:
            for chunk in chunks:
                name, written = self._blobs.put(chunk)
                names.append(name)
                copied += len(chunk)
                stored += written
        finally:
            self._budget.settle(copied, 0 if self._trial else stored)
            self._promised -= copied
        self._note_copied(copied * (not self._is_oversized))
        return names

    def _note_copied(self, size: int) -> None:
        self._copied += size
        self._dumper.report_progress(self._record.kernel, self._copied, self._to_copy)

"""What dump mode keeps of a launch: its tensors within the budget, their fingerprints, or nothing unless it made NaN.

This module does not depend on how the bytes were copied from the device. Code that needs NumPy is imported where it is
used, so that a plain run starts without NumPy.
"""

import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

from msdump import _reasons as reasons
from msdump._arguments.block import with_members
from msdump._arguments.regions import Span, is_tensor, may_be_output
from msdump._format import (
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
from msdump._journal.conversation import CannotDump, Extent
from msdump._journal.protocol import Decision
from msdump._kernel.demangling import readable_name
from msdump._mirror.binaries import Binary, Function
from msdump._record.call_stacks import user_line
from msdump._record.open_launch import OpenLaunch
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.budget import Budget
from msdump._snapshot.memory import Memory
from msdump._snapshot.pipeline import extents_of, spans_of
from msdump._snapshot.pool_guesses import TensorStarts
from msdump._snapshot.triggers import Triggers
from msdump._store.blobs import content_hash
from msdump._store.overlapped import BlobBatch, put_each
from msdump._units import format_size

_SECONDS_BETWEEN_REPORTS = 0.05


@contextmanager
def noting_failure(record: LaunchRecord) -> Iterator[None]:
    try:
        yield
    except CannotDump as problem:
        record.reason = problem.reason
    except OSError as error:
        record.reason = reasons.WRITE_FAILED.given(text=str(error.strerror))


class Keeper:
    """The state that all launches of a run share."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.triggers = Triggers(recording)
        self.budget = Budget(recording)
        self.attempts = 0
        self.tensor_starts: weakref.WeakKeyDictionary[TracedProcess, TensorStarts] = weakref.WeakKeyDictionary()
        # Once guesses in pools are shortened: how much of them the recorder still copies.
        self.guess_limits: weakref.WeakKeyDictionary[Function, int] = weakref.WeakKeyDictionary()
        self._next_report = 0.0
        self._stored_binaries: weakref.WeakKeyDictionary[Binary, BinaryRecord] = weakref.WeakKeyDictionary()

    def count_attempt(self, record: LaunchRecord) -> None:
        self.attempts += record.reason not in (reasons.NOT_TRIGGERED, reasons.COUNT_REACHED)

    def why_to_stop(self, process: TracedProcess, launch: OpenLaunch) -> Decision | None:
        """Why the function's later launches need not be copied. It needs the recording's lock."""
        if self.recording.settings.trigger.narrows and self.triggers.has_enough(process.record.pid):
            return Decision.COUNT_REACHED
        if self.triggers.is_done_with_function(process.record.pid, launch.record):
            return Decision.FILTERED
        return Decision.OVER_BUDGET if self.budget.has_given_up_on(launch.seen.function) else None

    def wants_no_executions(self, process: TracedProcess, latest: Sequence[LaunchRecord]) -> bool:
        """Whether later executions of graphs need not be copied. It needs the recording's lock."""
        if self.recording.settings.trigger.narrows and self.triggers.has_enough(process.record.pid):
            return True
        is_spent = self.budget.room < CHUNK_BYTES
        return is_spent and all(record.reason == reasons.OVER_BUDGET for record in latest)

    def report_progress(self, kernel: str, copied: int, to_copy: int) -> None:
        if (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _SECONDS_BETWEEN_REPORTS
            self.recording.progress(
                f"{self.recording.run_stats.dumped.total()} dumped so far; "
                f"saving {readable_name(kernel)}: {format_size(copied)} of {format_size(to_copy)}"
            )

    def store_binary(self, binary: Binary | None) -> BinaryRecord | None:
        if binary is None or binary.image is None:
            return None
        if binary not in self._stored_binaries:
            blobs = self.recording.writer.blobs
            sidecar = blobs.put_content(binary.sidecar) if binary.sidecar else None
            image = blobs.put_content(binary.image.read())
            self._stored_binaries[binary] = BinaryRecord(binary.loader, image, binary.name, sidecar, binary.options)
        return self._stored_binaries[binary]


class Keeping:
    """The steps that store one launch.

    Call the methods in the order in which they are defined, and call `take_outputs` inside `finishing`.
    """

    def __init__(
        self, keeper: Keeper, process: TracedProcess, launch: OpenLaunch, batch: BlobBatch | None = None
    ) -> None:
        self._keeper = keeper
        self._recording = keeper.recording
        self._settings = keeper.recording.settings.dump
        self._process = process
        self._function = launch.seen.function
        self._record = launch.record
        self._budget = keeper.budget.share_of(self._function)
        self._blobs = batch or keeper.recording.writer.blobs
        self.has_inputs = False
        self.inputs: list[Extent] = []
        self.outputs: list[Extent] = []
        self._spans: list[Span] = []
        # Under --nan, the inputs wait here for the outputs. So do those whose fingerprints need types that are to come.
        self.holds_inputs = keeper.triggers.are_after_the_kernel or (
            self._settings.store == "stats" and launch.awaits_types
        )
        self._on_trial: Memory | None = None
        self._promised = 0
        # Its tensors are larger than what is left of the budget, so it fits only if enough is stored already.
        self._is_oversized = False
        self._copied = 0
        self._to_copy = 0

    def shorten_guesses(self) -> bool:
        """Returns whether the function's limit on guesses has changed."""
        guesses = [arg for arg in with_members(self._record.args) if arg.cut and arg.size_source == "allocation"]
        if not guesses or self._settings.store != "tensors":
            return False
        tensors = self._tensors()
        with self._recording.lock:
            starts = self._keeper.tensor_starts.setdefault(self._process, TensorStarts())
            starts.note(tensors)
            if self._budget.allows_long_guesses:
                return False
            starts.shorten(tensors)
            self._recording.run_stats.shortened_guesses = True
            longest = max(arg.data_size for arg in guesses)
            if has_grown := longest > self._keeper.guess_limits.get(self._function, 0):
                self._keeper.guess_limits[self._function] = min(2 * longest, self._settings.max_guess)
            return has_grown

    def plan(self, *, is_forecast: bool = False) -> None:
        """Decides what to copy.

        It refuses a launch in advance only if the budget is spent and the launch cannot fit.
        """
        self._release_promise()
        self._spans = spans_of(self._record)
        self.inputs, outputs = extents_of(self._spans)
        self.outputs = outputs * self._settings.outputs
        self._to_copy = sum(size for _, size in self.inputs + self.outputs)
        if self._settings.store == "stats" or (is_forecast and any(arg.cut for arg in self._tensors())):
            return
        self._is_oversized = not self._budget.promise(self._to_copy)
        if not self._is_oversized:
            self._promised = self._to_copy
            self._budget.note_fit()
        elif self._budget.is_spent or self._keeper.triggers.are_after_the_kernel:
            self._budget.note_misfit(self._to_copy, was_read=False)
            raise CannotDump(reasons.OVER_BUDGET)
        if is_forecast:
            self._release_promise()

    def take_inputs(self, memory: Memory) -> None:
        """If `holds_inputs` is true, `memory` must stay unchanged until the launch is finished."""
        if self.holds_inputs:
            self._on_trial = memory
        else:
            self._keep_inputs(memory)
        self.has_inputs = True

    def take_outputs(self, memory: Memory) -> None:
        record = self._record
        if not self.has_inputs:
            return
        if not self._settings.outputs:
            raise CannotDump(reasons.OUTPUTS_OFF)
        if inputs := self._on_trial:
            self._on_trial = None
            if self._keeper.triggers.are_after_the_kernel:
                self._require_nan(inputs, memory)
            self._end_trial(inputs)
        if record.dump is None:
            for arg in filter(may_be_output, with_members(record.args)):
                arg.after = _fingerprint(arg, memory)
            raise CannotDump(reasons.FINGERPRINTS_ONLY)
        outputs = iter(self._store(memory, self.outputs, reasons.OUTPUTS_OVER_BUDGET))
        for region, span in zip(record.dump.regions, self._spans, strict=True):
            region.after = next(outputs) if span.may_be_written else None
        record.reason = None
        self._budget.note_fit()

    @contextmanager
    def finishing(self, *, was_accepted: bool = True) -> Iterator[None]:
        """Under --nan, it keeps a launch that failed or never finished."""
        reason = self._record.reason
        try:
            with noting_failure(self._record):
                yield
        finally:
            if not self.has_inputs:
                self._record.reason = reason
            if self._on_trial and was_accepted:
                with noting_failure(self._record):
                    self._end_trial(self._on_trial)
            self._release_promise()

    def _tensors(self) -> list[ArgRecord]:
        return list(filter(is_tensor, with_members(self._record.args)))

    def _keep_inputs(self, memory: Memory) -> None:
        if self._settings.store == "stats":
            for arg in self._tensors():
                arg.before = _fingerprint(arg, memory)
            return
        contents = self._store(memory, self.inputs, reasons.OVER_BUDGET)
        regions = [Region(span.address, before) for span, before in zip(self._spans, contents, strict=True)]
        self._record.dump = Dump(regions, self._keeper.store_binary(self._function.binary))
        self._budget.note_dumped()

    def _require_nan(self, before: Memory, after: Memory) -> None:
        from msdump._snapshot.nan_tracing import trace_in_memory
        from msdump._store.nan_birth import check_for_nan

        record, triggers = self._record, self._keeper.triggers
        if triggers.has_enough(self._process.record.pid):
            raise CannotDump(reasons.COUNT_REACHED)
        stack, record.stack = record.stack, []
        triggers.require_floats(record)
        trace_of = partial(trace_in_memory, before, after)
        check = check_for_nan(record.args, trace_of, self._recording.settings.trigger.dtype)
        for doubt in check.doubts:
            triggers.doubt_nan_check(record, reasons.NAN_PARTLY_CHECKED, doubt)
        if check.born_in is None:
            raise CannotDump(reasons.NOT_TRIGGERED)
        note = (reasons.MADE_NAN_AS_SEEN if check.doubts else reasons.MADE_NAN).given(check.born_in)
        record.stack = stack
        record.notes.append(note)
        with self._recording.lock:
            subject = record.kernel
            if record.api_name or record.execution is not None:
                names = (record.id_in(self._process.records.writer.number), record.api_name)
                subject += f" ({', '.join(filter(None, names))})"
            line = user_line(record)
            warning = reasons.OF_CALL.given(subject, note, line) if line else reasons.OF_KERNEL.given(subject, note)
            self._recording.run_stats.warn(warning)

    def _end_trial(self, inputs: Memory) -> None:
        if self._keeper.triggers.are_after_the_kernel:
            with self._recording.lock:
                if self._keeper.triggers.has_enough(self._process.record.pid):
                    raise CannotDump(reasons.COUNT_REACHED)
                self._keeper.triggers.count_hit(self._process.record.pid, self._record)
        self._keep_inputs(inputs)

    def _release_promise(self) -> None:
        if self._promised:
            self._budget.settle(self._promised)
            self._promised = 0

    def _store(self, memory: Memory, extents: Sequence[Extent], reason_if_too_much: Reason) -> list[Content]:
        if self._is_oversized:
            names = self._store_what_is_new(memory, extents, reason_if_too_much)
        elif (fetched := memory.fetched(extents)) is not None:
            names = self._put(
                [data[at : at + CHUNK_BYTES] for data in fetched for at in range(0, len(data), CHUNK_BYTES)]
            )
        else:
            names = self._put_as_read(memory, extents)
        in_turn = iter(names)
        return [Content(size, list(islice(in_turn, -(-size // CHUNK_BYTES)))) for _, size in extents]

    def _store_what_is_new(self, memory: Memory, extents: Sequence[Extent], reason_if_too_much: Reason) -> list[str]:
        """Hashes everything first, so that a launch that would add too much stores nothing."""
        names: dict[Extent, str] = {}
        # By hash: where a chunk lies that is not stored yet.
        new: dict[str, Extent] = {}
        added = 0
        with memory.chunks(extents) as chunks:
            for piece, chunk in zip(_pieces_of(extents), chunks, strict=True):
                name = names[piece] = content_hash(chunk)
                if name not in new and not self._blobs.holds(name):
                    new[name] = piece
                    added += len(chunk)
                self._note_copied(len(chunk))
                if added > self._budget.room:
                    break
        if added > self._budget.room or not self._budget.promise(added):
            self._budget.note_misfit(self._to_copy, was_read=True)
            raise CannotDump(reason_if_too_much)
        self._promised += added
        with memory.chunks(list(new.values())) as chunks:
            for name, chunk in zip(new, chunks, strict=True):
                # Other work may have changed it since it was hashed.
                (names[new[name]],) = self._put([chunk])
        if not all(map(self._blobs.holds, new.keys() & names.values())):
            raise CannotDump(reasons.CHANGED_WHILE_SAVED)
        return [names[piece] for piece in _pieces_of(extents)]

    def _put(self, chunks: Sequence[memoryview]) -> list[str]:
        names, stored = self._blobs.put_many(chunks)
        self._note_stored(sum(map(len, chunks)), stored)
        return names

    def _put_as_read(self, memory: Memory, extents: Sequence[Extent]) -> list[str]:
        names = []
        with memory.chunks(extents) as chunks, closing(put_each(self._recording.writer.blobs, chunks)) as results:
            for (_, size), (name, stored) in zip(_pieces_of(extents), results, strict=True):
                self._note_stored(size, stored)
                names.append(name)
        return names

    def _note_stored(self, copied: int, stored: int) -> None:
        self._budget.settle(copied, stored)
        self._promised -= copied
        self._note_copied(copied * (not self._is_oversized))

    def _note_copied(self, size: int) -> None:
        self._copied += size
        self._keeper.report_progress(self._record.kernel, self._copied, self._to_copy)


def _pieces_of(extents: Sequence[Extent]) -> list[Extent]:
    """Returns where each chunk lies."""
    return [(start + at, min(CHUNK_BYTES, size - at)) for start, size in extents for at in range(0, size, CHUNK_BYTES)]


def _fingerprint(arg: ArgRecord, memory: Memory) -> Fingerprint:
    from msdump._store.fingerprints import fingerprint_of

    with memory.chunks([(arg.data_at, arg.data_size)]) as chunks:
        return fingerprint_of(chunks, arg.dtype)

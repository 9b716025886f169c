"""The path that waits for the stream before the launch and after it.

It serves --wait, launches that are larger than the ring, and runtimes that cannot queue a copy.
"""

import mmap
import tempfile
from collections.abc import Callable, Sequence

from msdump import _reasons as reasons
from msdump._acl.codes import STREAM_SYNC_TIMEOUT, is_execution_error
from msdump._journal.conversation import CannotDump, Extent
from msdump._journal.protocol import Decision, Refusal
from msdump._snapshot.keeper import Keeper, Keeping, noting_failure
from msdump._snapshot.live_arguments import LiveArguments
from msdump._snapshot.memory import Memory
from msdump._snapshot.ring import Copies

_REFUSALS = frozenset(Refusal)


class BlockingDump:
    def __init__(self, keeper: Keeper, live: LiveArguments) -> None:
        self._keeper = keeper
        self._settings = keeper.recording.settings.dump
        self._live = live
        self._record = live.launch.record
        self._keeping = Keeping(keeper, live.process, live.launch)

    def run(self, await_launch: Callable[[], object], store_earlier: Callable[[], object]) -> None:
        """`await_launch` returns when the launch call has returned, and the launch and its operator record have been
        read.
        """
        live, keeping, record = self._live, self._keeping, self._record
        try:
            record.reason = reasons.INCOMPLETE
            with noting_failure(record):
                self._take_inputs(store_earlier)
                record.reason = reasons.ENDED_BEFORE_OUTPUTS
            with self._keeper.recording.lock:
                ruling = self._keeper.why_to_stop(live.process, live.launch)
            live.talk.proceed(ruling or Decision.SELECTED, resumes=True)
            # The thread finds these orders waiting when its launch call returns.
            if keeping.has_inputs and self._settings.outputs:
                live.reader.start_synchronizing(self._settings.kernel_timeout, keeping.outputs)
            await_launch()
            if live.launch.accepted and keeping.has_inputs:
                with noting_failure(record):
                    self._take_outputs()
            live.talk.results()
        finally:
            with keeping.finishing(was_accepted=live.launch.accepted), self._keeper.recording.lock:
                if live.launch.accepted and keeping.has_inputs and not self._keeper.triggers.are_after_the_kernel:
                    self._keeper.triggers.count_hit(live.process.record.pid, record)

    def _take_inputs(self, store_earlier: Callable[[], object]) -> None:
        live, keeping, triggers = self._live, self._keeping, self._keeper.triggers
        live.complete_arguments(self._drain)
        triggers.require_admission(live.process.record.pid, self._record)
        if triggers.are_after_the_kernel and not live.launch.awaits_types:
            triggers.require_floats(self._record)
        # Planned before waiting, so that a launch that cannot fit a spent budget costs no synchronise.
        keeping.shorten_guesses()
        keeping.plan()
        self._drain(keeping.inputs)
        store_earlier()
        if live.follow_pointers_in_tensors():
            keeping.shorten_guesses()
            keeping.plan()
        keeping.take_inputs(self._lasting(keeping.inputs))

    def _take_outputs(self) -> None:
        status = self._finish_synchronizing() if self._settings.outputs else 0
        if status == STREAM_SYNC_TIMEOUT:
            raise CannotDump(reasons.KERNEL_TIMEOUT.given(amount=self._settings.kernel_timeout))
        if is_execution_error(status):
            self._record.error = status
            raise CannotDump(reasons.KERNEL_FAILED.given(status=status))
        if status:
            raise CannotDump(reasons.KERNEL_WAIT_FAILED.given(status=status))
        self._keeping.take_outputs(self._live.reader)

    def _lasting(self, extents: Sequence[Extent]) -> Memory:
        """Copies the inputs to a temporary file if they are needed after the launch."""
        if not self._keeping.holds_inputs:
            return self._live.reader
        with tempfile.TemporaryFile(dir=self._keeper.recording.journal_folder.parent) as file:
            with self._live.reader.chunks(extents) as chunks:
                file.writelines(chunks)
            file.flush()
            rest = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b"")
        by_address = {}
        for address, size in extents:
            by_address[address], rest = rest[:size], rest[size:]
        return Copies(by_address)

    def _finish_synchronizing(self) -> int:
        status = self._live.reader.finish_synchronizing()
        self._live.note_stalling(is_stalled=status == STREAM_SYNC_TIMEOUT)
        return status

    def _drain(self, wanted_next: Sequence[Extent] = ()) -> None:
        if self._live.is_drained:
            return
        timeout = self._settings.stream_timeout
        self._live.reader.start_synchronizing(self._live.patience(timeout), wanted_next)
        status = self._finish_synchronizing()
        self._live.is_drained = self._record.synchronized = status not in _REFUSALS
        if status == STREAM_SYNC_TIMEOUT:
            raise CannotDump(reasons.STREAM_TIMEOUT.given(amount=timeout))
        if is_execution_error(status):
            self._record.notes.append(reasons.EARLIER_FAILURE.given(status=status))
        elif status:
            raise CannotDump(reasons.STREAM_WAIT_FAILED.given(status=status))

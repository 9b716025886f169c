"""Turns one process's journal into launch records, numbered and written in order."""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from msdump._acl.calls import CALLS, Call
from msdump._format import ArgBlock, LaunchRecord, ProcessRecord
from msdump._kernel.arguments import SignatureMismatch, describe_arguments
from msdump._kernel.regions import is_tensor
from msdump._kernel.signature import find_signature
from msdump._mirror.process import Fields, ProcessMirror, SeenLaunch, text_of
from msdump._record import reasons
from msdump._record.hook_report import HookReport
from msdump._record.journal import JournalReader
from msdump._record.protocol import Decision, Notice
from msdump._record.recording import Recording
from msdump._store.writer import ProcessWriter

_NO_DEVICE = 0xFFFFFFFF
_MAX_SHOWN_RUNNING = 256


@dataclass(slots=True)
class OpenLaunch:
    """A launch whose record has not been written yet."""

    seen: SeenLaunch
    record: LaunchRecord
    # True while the dumper is filling in the record.
    busy: bool = False
    accepted: bool = False


class TracedProcess:
    """Every method needs the recording's lock."""

    def __init__(
        self, recording: Recording, journal_id: int, find_parent: Callable[[int, int], "TracedProcess"]
    ) -> None:
        self.mirror = ProcessMirror(recording.keep_image)
        self.journal = JournalReader(recording.journal_folder, journal_id)
        self.record = ProcessRecord(recording.writer.run_id, recording.host, pid=0)
        # By thread: selected launches that the runtime has not answered yet.
        self.announced: dict[int, OpenLaunch] = {}
        self._recording = recording
        self._find_parent = find_parent
        self._hooks = HookReport()
        self._writer: ProcessWriter | None = None
        self._unwritten: deque[OpenLaunch] = deque()
        self._launch_count = 0
        self._shown_running = 0

    def read_batch(self) -> bool:
        """Returns False when the journal had nothing new."""
        records = self.journal.read()
        for number, decision, status, thread, fields in records:
            if number >= len(CALLS):
                self._on_notice(number, fields)
            elif "blocks" in fields:
                self._on_launch(CALLS[number], decision, status, thread, fields)
            else:
                self.mirror.apply(CALLS[number], status, thread, fields)
        self.flush()
        return bool(records)

    def describe(self, record: LaunchRecord, block: ArgBlock) -> None:
        find = self.mirror.allocations.find
        record.block = block
        try:
            signature = find_signature(self._recording.settings.kernels, record.kernel)
            record.args = describe_arguments(block, find, signature)
        except SignatureMismatch as mismatch:
            record.notes.append(f"the signature of {record.kernel} was not used: {mismatch}")
            self._recording.tally.warn(record.notes[-1])
            record.args = describe_arguments(block, find, None)
        allocations = (find(arg.data_at) for arg in record.args if is_tensor(arg))
        record.allocations = list(dict.fromkeys(filter(None, allocations)))

    def flush(self) -> None:
        ready = []
        while self._unwritten and not self._unwritten[0].busy:
            ready.append(self._unwritten.popleft().record)
        if not ready:
            return
        writer = self._open_writer()
        writer.append(ready)
        for record in ready:
            self._recording.tally.count(writer.number, record)
        if self._shown_running:
            self._shown_running = 0
            writer.set_running([])

    def show_running(self) -> None:
        """A kernel that hangs must be in the capture while it does, and stay there if msdump is killed."""
        waiting = list(itertools.islice(self._unwritten, _MAX_SHOWN_RUNNING))
        if len(waiting) > self._shown_running:
            self._shown_running = len(waiting)
            records = [replace(w.record, reason=reasons.STILL_RUNNING) if w.busy else w.record for w in waiting]
            self._open_writer().set_running(records)

    def _open_writer(self) -> ProcessWriter:
        if self._writer is None:
            self._writer = self._recording.writer.add_process(self.record)
            self._recording.tally.processes += 1
            self._recording.tally.ranks |= {self.record.rank} if self.record.rank is not None else set()
        return self._writer

    def close(self, reason: str | None = None) -> None:
        """A launch that never returned is the first suspect of a crash, so it is kept."""
        for launch in self.announced.values():
            launch.record.reason = reason or (reasons.NEVER_RETURNED if launch.record.dump else reasons.INCOMPLETE)
            self._enqueue(launch)
        self.flush()
        tally = self._recording.tally
        for problem in self._hooks.problems():
            tally.warn(problem)
        if self.journal.abandoned:
            tally.warn(f"process {self.record.pid} could not write to TMPDIR; its later launches are missing")

    def _on_notice(self, notice: int, fields: Fields) -> None:
        if notice == Notice.START:
            self.record.pid = fields["pid"]
            if fields["parent"]:
                self.mirror.inherit(self._find_parent(fields["parent"], fields["forked_at"]).mirror)
        elif notice == Notice.HOOK:
            self._recording.tally.runtime_seen = True
            self._hooks.add(text_of(fields["symbol"]), text_of(fields["problem"]))
        else:
            self.mirror.soc = self.record.soc = text_of(fields["soc"]) or None
            self.record.rank = int(fields["rank"]) if fields["rank"].isdigit() else None
            self.record.command = text_of(fields["command"]).split("\0")[:-1]

    def _on_launch(self, call: Call, decision: int, status: int, thread: int, fields: Fields) -> None:
        if decision == Decision.ANNOUNCED:
            self.announced[thread] = self._open(call, thread, fields, Decision.UNREACHABLE)
            return
        announced = self.announced.pop(thread, None)
        if status != 0:
            self._recording.tally.refused += 1
        else:
            self._enqueue(announced or self._open(call, thread, fields, decision))

    def _open(self, call: Call, thread: int, fields: Fields, decision: int) -> OpenLaunch:
        seen = self.mirror.launch(call, fields)
        binary = seen.function.binary
        record = LaunchRecord(
            number=0,
            kernel=seen.function.name,
            api=seen.api,
            block_dim=seen.block_dim,
            time_ns=fields["time_ns"],
            thread=thread,
            device=None if fields["device"] == _NO_DEVICE else fields["device"],
            stream=seen.stream,
            tiling_key=seen.function.tiling_key,
            attributes=seen.attributes,
            binary_hash=binary.image.hash if binary and binary.image else None,
            reason=reasons.OF_DECISION[decision],
        )
        if seen.block:
            self.describe(record, seen.block)
        return OpenLaunch(seen, record)

    def _enqueue(self, launch: OpenLaunch) -> None:
        launch.accepted = True
        launch.record.number = self._launch_count
        self._launch_count += 1
        self._unwritten.append(launch)

"""Numbers one process's records, gathers listed launches into rows, and writes all of them in order."""

import functools
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from msdump import _reasons as reasons
from msdump._format import LaunchRecord, ProcessRecord, Row
from msdump._mirror.fields import Fields
from msdump._mirror.process import ProcessMirror
from msdump._record.describer import Describer
from msdump._record.kinds import FirstOfKind, KeyAndBytes, template_of
from msdump._record.open_launch import OpenLaunch
from msdump._record.recording import Recording
from msdump._store.rows import MAX_ROW_BYTES, RowGroup, StoredRows
from msdump._store.templates import Descriptions, Kind, ListedLaunch
from msdump._store.writer import ProcessWriter

_MAX_SHOWN_RUNNING = 256


@dataclass(slots=True)
class OpenRows:
    """Rows that have not been written yet."""

    record: RowGroup
    # The template of each row.
    firsts: list[FirstOfKind]
    busy = held = awaits_types = False

    def described(self) -> Iterator[LaunchRecord]:
        rows = StoredRows(self.record.number, self.record.times, self.record.table, self.record.executions_before)
        kinds, known = functools.cache(FirstOfKind.kind), Descriptions()
        for position, first in enumerate(self.firsts):
            kind = kinds(first)
            assert isinstance(kind, Kind)
            yield ListedLaunch(kind, rows, position, known).described()


class RecordQueue:
    """Every method needs the recording's lock."""

    def __init__(self, recording: Recording, process: ProcessRecord, mirror: ProcessMirror) -> None:
        self._recording = recording
        self._process = process
        self._mirror = mirror
        self._writer: ProcessWriter | None = None
        self._unwritten: deque[OpenLaunch | OpenRows] = deque()
        # The last of those, while it takes more rows.
        self._rows: OpenRows | None = None
        self._shown_running = 0
        # No reader may see a record while it names blobs that are not stored yet.
        self.may_show_running = True
        # Of all records so far, and of those among them that are executions.
        self.count = 0
        self.execution_count = 0

    @property
    def waiting(self) -> int:
        return self.count - self._unwritten[0].record.number if self._unwritten else 0

    @property
    def writer(self) -> ProcessWriter:
        """A process gets its number only when it has something to write."""
        if self._writer is None:
            self._writer = self._recording.writer.add_process(self._process)
            self._recording.run_stats.processes += 1
            self._recording.run_stats.ranks |= {self._process.rank} if self._process.rank is not None else set()
        return self._writer

    def add(self, launch: OpenLaunch) -> None:
        self._end_rows()
        launch.accepted = True
        launch.record.number, launch.record.executions_before = self.count, self.execution_count
        self.execution_count += launch.record.execution is not None
        self.count += 1
        self._unwritten.append(launch)

    def add_row(self, kind: KeyAndBytes, fields: Fields) -> FirstOfKind | None:
        """Returns None if the launch has no template, or if a reader could not describe it."""
        key, own = kind
        if (first := self._recording.kinds.get(key)) is None:
            return None
        views, sizes, call = fields["views"], fields["sizes"], fields.get("call")
        tensors = fields["record"].tensors if call else b""
        size = len(own) + len(views) + len(sizes) + len(tensors)
        if size > MAX_ROW_BYTES or first.strided or not self._mirror.sizes.take_if_enough(sizes, own):
            return None
        if (rows := self._rows) is None:
            self._unwritten.append(rows := OpenRows(RowGroup(self.count, self.execution_count), []))
            self._rows = rows
        rows.firsts.append(first)
        row = Row(first.number, fields.get("blocks", first.block_dim), own, views, sizes)
        if call:
            launch_number = self.count - self.execution_count
            row.call_offset, row.tensors = launch_number - call.first_launch(launch_number), tensors
        if not rows.record.add(row, fields["time_ns"], size):
            self._end_rows()
        self.count += 1
        first.rows_left -= 1
        if not first.rows_left:
            del self._recording.kinds[key]
        return first

    def learn_kind(self, kind: KeyAndBytes, launch: OpenLaunch, fields: Fields, describer: Describer) -> None:
        """Makes the launch the template of its kind, if the kind has no template yet."""
        (key, own), record, seen = kind, launch.record, launch.seen
        if key in self._recording.kinds:
            return
        record.template = template_of(self._mirror, seen, fields, len(own), describer.facts_of(seen.function))
        strided, line = describer.strided_history(seen.function), msgspec.json.encode(record)
        first = FirstOfKind(record.number, record.kernel, record.reason or "", record.block_dim, strided, line)
        is_usable = first.gives(own, seen)
        self._recording.kinds.learn(key, first if is_usable else None, len(own))
        if not is_usable:
            record.template = None

    def note_memory(self) -> None:
        """Call this before the mirror's allocations change, because the open rows may point into them."""
        if self._rows:
            self._rows.record.note_memory(self._mirror.memory.allocations, self._mirror.memory.system_addresses)

    def hold_none(self) -> None:
        for waiting in self._unwritten:
            if waiting.held:
                waiting.held = False

    def flush(self) -> None:
        self._end_rows()
        ready: list[LaunchRecord | RowGroup] = []
        while self._unwritten and not ((first := self._unwritten[0]).busy or first.held or first.awaits_types):
            ready.append(self._unwritten.popleft().record)
        if not ready:
            return
        self.writer.append(ready)
        for record in ready:
            if isinstance(record, LaunchRecord):
                self._recording.run_stats.count(self.writer.number, record)
        if self._shown_running:
            self._shown_running = 0
            self.writer.set_running([])

    def show_running(self, *, changed: bool = False) -> None:
        """A kernel that hangs must be in the capture while it does, and stay there if msdump is killed."""
        count = min(self.waiting, _MAX_SHOWN_RUNNING)
        if self.may_show_running and (changed or count > self._shown_running):
            self._shown_running = count
            waiting = itertools.chain.from_iterable(map(_as_shown, self._unwritten))
            self.writer.set_running(list(itertools.islice(waiting, count)))

    def _end_rows(self) -> None:
        if rows := self._rows:
            self.note_memory()
            self._rows = None
            self._recording.run_stats.count_rows([f.kernel for f in rows.firsts], [f.reason for f in rows.firsts])


def _as_shown(launch: OpenLaunch | OpenRows) -> Iterable[LaunchRecord]:
    if isinstance(launch, OpenRows):
        return launch.described()
    return [replace(launch.record, reason=reasons.STILL_RUNNING) if launch.busy else launch.record]

"""Turns one process's journal into launch records, numbered and written in order."""

import ctypes
import functools
import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec.structs import replace

from msdump import _reasons as reasons
from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call
from msdump._format import Culprit, LaunchRecord, ProcessRecord, Reason, Row
from msdump._journal.decisions import REASON_OF_DECISION, REASON_OF_MEANING
from msdump._journal.hook_report import HookReport
from msdump._journal.kernel_times import KernelTimes
from msdump._journal.protocol import Decision, Notice
from msdump._journal.reader import JournalReader
from msdump._kernel.names import operator_of
from msdump._mirror.fields import Fields, text_of
from msdump._mirror.graphs import SeenGraph
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.memory import CHANGES_MEMORY
from msdump._mirror.process import ProcessMirror
from msdump._record.call_stacks import CallStacks
from msdump._record.culprits import Culprits, Failure, Queued
from msdump._record.describer import Describer
from msdump._record.description import Description
from msdump._record.graph_tasks import GRAPH_CALLS, Execution, GraphTask, GraphTasks, Shadow
from msdump._record.graph_times import GraphTimes
from msdump._record.kinds import FirstOfKind, KeyAndBytes, kind_of, template_of
from msdump._record.operator_calls import OperatorCalls, OperatorRecord
from msdump._record.recording import Recording
from msdump._record.refusals import RefusedLaunch, likely_cause
from msdump._record.run_stats import Suspect
from msdump._record.selection import is_unnamed_hccl_kernel
from msdump._store.rows import MAX_ROW_BYTES, RowGroup, StoredRows
from msdump._store.templates import Descriptions, Kind, ListedLaunch
from msdump._store.writer import ProcessWriter

_NO_DEVICE = 0xFFFFFFFF
_MAX_SHOWN_RUNNING = 256
_MAX_FORKS_KEPT = 256
_LAUNCHES = frozenset(number for number, call in enumerate(CALLS) if call.meaning.is_launch)
_MEMORY_CHANGES = frozenset(number for number, call in enumerate(CALLS) if call.meaning in CHANGES_MEMORY)
_BUILT = int(Notice.BUILT)
# Behind a launch whose operator record has not come.
_MAX_WAITING_FOR_RECORD = 50_000
_NOT_RUN = frozenset({Decision.IN_GRAPH, Decision.IN_UPDATE, Decision.IN_MODEL})
_OF_QUEUED_COPIES = frozenset({Decision.COPIED, Decision.COPY_FAILED, Decision.RING_FULL, Decision.AFTER_FAILURE})
# The outcomes of a launch that the runtime accepted and that may need no record of its own.
_MAY_BE_PAST_WINDOW = frozenset(each << 32 for each in _OF_QUEUED_COPIES - {Decision.COPY_FAILED})
_TRACED = frozenset(each << 32 for each in set(Decision) - {Decision.ANNOUNCED, Decision.SELECTED, *_OF_QUEUED_COPIES})


@dataclass(slots=True)
class OpenLaunch:
    """A launch whose record has not been written yet."""

    seen: SeenLaunch
    record: LaunchRecord
    # True while the dumper is filling in the record.
    busy: bool = False
    # True while its copies may still make it a dump.
    held: bool = False
    accepted: bool = False
    # True until its operator record has come, or none can.
    awaits_types: bool = False
    description: Description | None = None
    # These two are of a selected launch that is recorded into a graph.
    graph: SeenGraph | None = None
    shadow: Shadow | None = None


@dataclass(slots=True)
class OpenRows:
    """The same, for launches that are rows."""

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


class Pipeline(Protocol):
    def holds(self, name: int) -> bool: ...

    def admit(self, launch: OpenLaunch, name: int, *, may_hold: bool) -> None: ...

    def admit_execution(self, execution: Execution, name: int) -> None: ...

    def trim(self) -> None: ...


class TracedProcess:
    """Every method needs the recording's lock."""

    def __init__(
        self, recording: Recording, journal_id: int, find_parent: Callable[[int, int], "TracedProcess"]
    ) -> None:
        self.mirror = ProcessMirror(recording.keep_image)
        self.journal = JournalReader(recording.journal_folder, journal_id)
        self.record = ProcessRecord(recording.writer.run_id, recording.host, pid=0, graphs=recording.settings.graphs)
        # By thread: selected launches that the runtime has not answered yet.
        self.announced: dict[int, OpenLaunch] = {}
        self._recording = recording
        self._find_parent = find_parent
        # By position in the journal: what a child that was forked there starts with.
        self.forks: dict[int, ProcessMirror] = {}
        self.describer = Describer(recording, self.mirror)
        self.culprits = Culprits()
        self.graphs = GraphTasks(self.mirror.graphs)
        self.operator_calls = OperatorCalls(_LAUNCHES)
        self.pipeline: Pipeline | None = None
        self.has_ended = False
        self._stacks = CallStacks()
        self._hooks = HookReport()
        self._times = KernelTimes()
        self._graph_times = GraphTimes()
        self._writer: ProcessWriter | None = None
        self._unwritten: deque[OpenLaunch | OpenRows] = deque()
        # The last of those, while it takes more rows.
        self._rows: OpenRows | None = None
        self._launch_count = 0
        self._execution_count = 0
        self._shown_running = 0

    @property
    def waiting_records(self) -> int:
        return self._launch_count - self._unwritten[0].record.number if self._unwritten else 0

    def id_of(self, record: LaunchRecord) -> str:
        return record.id_in(self._open_writer().number)

    def accuse(self, record: LaunchRecord, what: Reason) -> None:
        culprit = Culprit(self._open_writer().number, record.launch_number, record.kernel, what)
        self._recording.run_stats.suspects.append(Suspect(culprit, record))

    def _suspect_of(self, failure: Failure, queued: Queued) -> Suspect:
        number, kernel, record = queued.number - queued.executions_before, queued.kernel, queued.record
        what, execution, task = reasons.FAILED.given(status=failure.code), None, queued.graph_task
        if task and (found := self.graphs.failed_execution(task, failure.unsettled)):
            execution, doubt = found
            what = reasons.FAILED_BY_THEN.given(status=failure.code, amount=doubt) if doubt else what
            if task not in execution.launches:
                # Every command can then find the culprit's id.
                execution.launches[task] = launch = OpenLaunch(*execution.failure_of(task, failure.code))
                self._enqueue(launch)
            record = execution.launches[task].record
            kernel = record.kernel
        culprit = Culprit(self._open_writer().number, number, kernel, what, execution.number if execution else None)
        return Suspect(culprit, record, is_fault=True, stack=queued.stack, is_in_graph=task is not None)

    def read_batch(self) -> bool:
        """Returns False when the journal had nothing new."""
        records = self.journal.read()
        for number, fields in self.operator_calls.join(records):
            if number in _LAUNCHES:
                is_only_listed = fields["outcome"] in _TRACED or self._is_past_window(fields)
                is_source = self.graphs.updates and self.graphs.needs_arguments(fields.get("stream", 0))
                kind = kind_of(self.mirror, number, fields) if is_only_listed and not is_source else None
                if kind and self._stacks.origins:
                    # A row has the stack of its template.
                    kind = (kind[0], self._stacks.origins.get(fields["thread"])), kind[1]
                if not (kind and self._add_row(kind, fields)):
                    self._on_launch(CALLS[number], fields, kind, is_only_listed=is_only_listed)
            elif number == _BUILT:
                self.mirror.note_built(fields)
            elif number >= len(CALLS):
                self._on_notice(number, fields)
            elif number in GRAPH_CALLS:
                self.graphs.note_call(CALLS[number].meaning, fields)
            else:
                if self._rows and number in _MEMORY_CHANGES:
                    self._note_memory()
                self.mirror.apply(CALLS[number], fields["outcome"], fields["thread"], fields)
        if self.pipeline and records:
            self.pipeline.trim()
        self.flush()
        if timings := self._times.take():
            self._open_writer().append_timings(timings)
            self._recording.run_stats.timed += len(timings)
        return bool(records)

    def catch_up(self, max_batches: int | None = None) -> bool:
        """Reads what has been journalled so far. Returns whether it got through."""
        return self.read_to(self.journal.end(), max_batches)

    def read_to(self, position: int, max_batches: int | None = None) -> bool:
        for _ in itertools.islice(itertools.count(), max_batches):
            if self.journal.position >= position or not self.read_batch():
                return True
        return False

    def flush(self) -> None:
        self._end_rows()
        ready: list[LaunchRecord | RowGroup] = []
        if self.has_ended or self.waiting_records > _MAX_WAITING_FOR_RECORD:
            self.operator_calls.stop_waiting()
        while self._unwritten and not ((first := self._unwritten[0]).busy or first.held or first.awaits_types):
            ready.append(self._unwritten.popleft().record)
        if not ready:
            return
        writer = self._open_writer()
        writer.append(ready)
        for record in ready:
            if isinstance(record, LaunchRecord):
                self._recording.run_stats.count(writer.number, record)
        if self._shown_running:
            self._shown_running = 0
            writer.set_running([])

    def show_running(self, *, changed: bool = False) -> None:
        """A kernel that hangs must be in the capture while it does, and stay there if msdump is killed."""
        count = min(self.waiting_records, _MAX_SHOWN_RUNNING)
        if changed or count > self._shown_running:
            self._shown_running = count
            waiting = itertools.chain.from_iterable(map(_as_shown, self._unwritten))
            self._open_writer().set_running(list(itertools.islice(waiting, count)))

    def _open_writer(self) -> ProcessWriter:
        if self._writer is None:
            self._writer = self._recording.writer.add_process(self.record)
            self._recording.run_stats.processes += 1
            self._recording.run_stats.ranks |= {self.record.rank} if self.record.rank is not None else set()
        return self._writer

    def close(self, reason: Reason | None = None) -> None:
        """A launch that never returned is the first suspect of a crash, so it is kept."""
        self.operator_calls.stop_waiting()
        for launch in self.announced.values():
            launch.awaits_types = False
            launch.record.reason = reason or (reasons.NEVER_RETURNED if launch.record.dump else reasons.INCOMPLETE)
            self._enqueue(launch)
        for waiting in self._unwritten:
            if waiting.held:
                waiting.held = False
        run_stats = self._recording.run_stats
        for failure in self.culprits.failures:
            if failure.launch:
                run_stats.suspects.append(self._suspect_of(failure, failure.launch))
            else:
                run_stats.warn(failure.without_launch(self.record.pid))
        self.flush()
        run_stats.graphs += [graph.record(self.record.pid) for graph in self.mirror.graphs.all]
        for call, problem in self._hooks.problems():
            (run_stats.miss_launches if call.meaning.is_launch else run_stats.warn)(problem)
        if self.journal.abandoned:
            run_stats.miss_launches(reasons.NO_JOURNAL.given(self.record.pid))

    def _note_fork(self, position: int) -> None:
        self.forks[position] = ProcessMirror(self._recording.keep_image)
        self.forks[position].inherit(self.mirror)
        if len(self.forks) > _MAX_FORKS_KEPT:
            del self.forks[next(iter(self.forks))]

    def _inherit(self, parent: "TracedProcess", position: int) -> None:
        if position in parent.forks:
            self.mirror.inherit(parent.forks[position])
        else:
            self._recording.run_stats.warn(reasons.LATE_CHILD.given(self.record.pid, _MAX_FORKS_KEPT))

    def _on_notice(self, notice: int, fields: Fields) -> None:
        if notice == Notice.START:
            self.record.pid = fields["pid"]
            if fields["parent"]:
                self._inherit(self._find_parent(fields["parent"], fields["forked_at"]), fields["forked_at"])
        elif notice == Notice.ORIGIN:
            self._stacks.note_origin(fields)
        elif notice == Notice.STACK:
            self._stacks.note_stack(fields)
        elif notice == Notice.FORK:
            self._note_fork(fields["position"])
        elif notice == Notice.FAILURE:
            if failure := self.culprits.note_failure(
                fields["device"], fields["task"], fields["code"], fields["unsettled"]
            ):
                self.graphs.suspect(failure.unsettled)
        elif notice == Notice.EXECUTION:
            self._on_execution(fields)
        elif notice == Notice.TIMING:
            self._times.note_time(fields)
            self._graph_times.note_time(fields)
        elif notice == Notice.HOOK:
            self._recording.run_stats.runtime_seen = True
            self._hooks.add(text_of(fields["symbol"]), text_of(fields["problem"]))
        elif notice == Notice.RECOVERED_BINARY:
            self.mirror.code.recover_binary(fields)
        elif notice == Notice.RECOVERED_FUNCTION:
            self._note_memory()
            self.mirror.code.recover_function(fields)
            self.mirror.memory.note_system_address("ffts", fields["ffts"])
            self.mirror.memory.note_system_address("overflow", fields["overflow"])
        else:
            self.mirror.soc = self.record.soc = text_of(fields["soc"]) or None
            self.record.simulated = self._recording.run_stats.simulated = bool(fields["simulated"])
            self.record.rank = int(fields["rank"]) if fields["rank"].isdigit() else None
            self.record.command = text_of(fields["command"]).split("\0")[:-1]

    def _on_launch(self, call: Call, fields: Fields, kind: KeyAndBytes | None, *, is_only_listed: bool) -> None:
        thread = fields["thread"]
        decision, status = divmod(fields["outcome"], 1 << 32)
        if decision == Decision.ANNOUNCED:
            self.announced[thread] = launch = self._open(call, thread, fields, Decision.UNREACHABLE)
            if fields["graph"]:
                launch.graph, launch.record.not_run = self.mirror.graphs.being_recorded(fields["graph"]), True
            return
        announced = self.announced.pop(thread, None)
        if status != 0:
            function, blocks = self.mirror.refused_launch(call, thread, fields)
            cause = likely_cause(status, blocks, decision)
            self._recording.run_stats.refusals.add(RefusedLaunch(function.name, call.name, status, cause))
        else:
            launch = announced or self._open(call, thread, fields, decision)
            record = launch.record
            self._enqueue(launch)
            if operator_call := fields.get("call"):
                record.call = operator_call.first_launch(record.launch_number)
            task = self.graphs.add_task(launch, fields) if fields["graph"] else None
            if launch.shadow:
                record.reason = REASON_OF_DECISION[decision]
            if decision in _OF_QUEUED_COPIES:
                self._note_snapshot(launch, decision, fields["snapshot"], may_hold=not is_only_listed)
            self._note_queued(fields, record.number, record.kernel, None if is_only_listed or task else record, task)
            self.operator_calls.when_described(fields, functools.partial(self._on_described, launch, task, decision))
            if kind and kind[0] not in self._recording.kinds:
                self._learn_kind(*kind, launch, fields)
        self.mirror.launch_returned(call, status, thread)

    def _on_described(
        self, launch: OpenLaunch, task: GraphTask | None, decision: int, described: OperatorRecord
    ) -> None:
        """An execution that waits for an update copies the launch's record, so that record must be whole by then."""
        if launch.awaits_types:
            self._take_types(launch, described)
        if task:
            task.recorded.operator = launch.record.operator
        if decision == Decision.IN_UPDATE:
            self.graphs.note_update(launch.record.stream, launch.record.kernel, launch)

    def _take_types(self, launch: OpenLaunch, described: OperatorRecord) -> None:
        record, launch.awaits_types = launch.record, False
        if described.operator:
            self._name_operator(launch, described.operator)
        is_copied = launch.busy or launch.held or record.dump is not None or (record.not_run and self.record.graphs)
        if launch.description and not launch.description.apply_tensors(described.tensors, may_grow=not is_copied):
            self._recording.run_stats.remark(reasons.OPERATOR_RECORD_MISFIT.given(record.kernel))

    def _name_operator(self, launch: OpenLaunch, name: bytes) -> None:
        operator = self.describer.stated_operators[launch.seen.function] = text_of(name)
        launch.record.operator = None if operator == operator_of(launch.record.kernel) else operator

    def _is_past_window(self, fields: Fields) -> bool:
        """When launches come fast, most have left the window by the time their records are read."""
        if fields["outcome"] not in _MAY_BE_PAST_WINDOW or fields["thread"] in self.announced:
            return False
        return not (fields["snapshot"] and self.pipeline and self.pipeline.holds(fields["snapshot"]))

    def _on_execution(self, fields: Fields) -> None:
        settings, decision = self._recording.settings, fields["decision"]
        is_wanted = decision in _OF_QUEUED_COPIES
        execution = self.graphs.begin_execution(fields, self._launch_count, settings.counted if is_wanted else range(0))
        if fields["ticket"]:
            self._graph_times.await_time(fields["ticket"], execution.graph, execution.number)
        if decision == Decision.COPIED and self.pipeline:
            self.pipeline.admit_execution(execution, fields["snapshot"])
            return
        for task in execution.sources if settings.mode == "dump" else ():
            launch = self.list_execution(execution, task)
            self._note_snapshot(launch, decision, fields["snapshot"], may_hold=False)
            if decision == Decision.RING_FULL:
                launch.record.reason = reasons.RING_STAYED_FULL
        execution.let_go()

    def list_execution(self, execution: Execution, task: GraphTask) -> OpenLaunch:
        launch = execution.launches[task] = execution.launch_of(task)
        execution.graph.listed += 1
        self._enqueue(launch)
        return launch

    def _note_snapshot(self, launch: OpenLaunch, decision: int, detail: int, *, may_hold: bool) -> None:
        launch.record.reason = REASON_OF_DECISION[decision]
        if decision == Decision.COPY_FAILED:
            launch.record.reason = reasons.QUEUEING_FAILED.given(status=ctypes.c_int64(detail).value)
        elif decision == Decision.COPIED and self.pipeline:
            self.pipeline.admit(launch, detail, may_hold=may_hold)

    def _add_row(self, kind: KeyAndBytes, fields: Fields) -> bool:
        """Returns False if the launch has no template, or if a reader could not describe it."""
        key, own = kind
        if (first := self._recording.kinds.get(key)) is None:
            return False
        views, sizes, number = fields["views"], fields["sizes"], self._launch_count
        call = fields.get("call")
        tensors = fields["record"].tensors if call else b""
        size = len(own) + len(views) + len(sizes) + len(tensors)
        if size > MAX_ROW_BYTES or first.strided or not self.mirror.sizes.take_if_enough(sizes, own):
            return False
        if (rows := self._rows) is None:
            self._unwritten.append(rows := OpenRows(RowGroup(number, self._execution_count), []))
            self._rows = rows
        rows.firsts.append(first)
        row = Row(first.number, fields.get("blocks", first.block_dim), own, views, sizes)
        if call:
            launch_number = number - self._execution_count
            row.call_offset, row.tensors = launch_number - call.first_launch(launch_number), tensors
        if not rows.record.add(row, fields["time_ns"], size):
            self._end_rows()
        self._launch_count = number + 1
        self._note_queued(fields, number, first.kernel, None)
        if self.graphs.updates:
            self.graphs.note_update(fields.get("stream", 0), first.kernel, None)
        first.rows_left -= 1
        if not first.rows_left:
            del self._recording.kinds[key]
        return True

    def _note_memory(self) -> None:
        if self._rows:
            self._rows.record.note_memory(self.mirror.memory.allocations, self.mirror.memory.system_addresses)

    def _end_rows(self) -> None:
        if rows := self._rows:
            self._note_memory()
            self._rows = None
            self._recording.run_stats.count_rows([f.kernel for f in rows.firsts], [f.reason for f in rows.firsts])

    def _learn_kind(self, key: Hashable, own: bytes, launch: OpenLaunch, fields: Fields) -> None:
        record, seen = launch.record, launch.seen
        record.template = template_of(self.mirror, seen, fields, len(own), self.describer.facts_of(seen.function))
        strided, line = self.describer.strided_history(seen.function), msgspec.json.encode(record)
        first = FirstOfKind(record.number, record.kernel, record.reason or "", record.block_dim, strided, line)
        is_usable = first.gives(own, seen)
        self._recording.kinds.learn(key, first if is_usable else None, len(own))
        if not is_usable:
            record.template = None

    def _note_queued(
        self, fields: Fields, number: int, kernel: str, record: LaunchRecord | None, graph_task: GraphTask | None = None
    ) -> None:
        if fields["ticket"]:
            self._times.await_time(fields["ticket"], number)
        if task := fields["task"]:
            stack = self._stacks.of_launch(fields["thread"]) if self._stacks.origins else ()
            queued = Queued(task, number, kernel, record, stack, self._execution_count, graph_task)
            self.culprits.note_launch(fields["device"], queued)

    def _open(self, call: Call, thread: int, fields: Fields, decision: int) -> OpenLaunch:
        seen = self.mirror.launch(call, thread, fields)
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
            operator=self.describer.operator_of(seen.function),
            attributes=seen.attributes,
            binary_hash=binary.image.hash if binary and binary.image else None,
            source=self.describer.source_of(seen.function),
            simt=seen.simt,
            not_run=decision in _NOT_RUN,
            reason=self._reason(call, seen, decision),
            stack=self._stacks.of_launch(thread),
        )
        if binary and binary.is_recovered and binary.image:
            record.notes.append(reasons.UNKNOWN_CORE)
        launch = OpenLaunch(seen, record)
        if operator_call := fields.get("call"):
            record.api_name = text_of(operator_call.name) or None
            launch.awaits_types = seen.is_typed_later = operator_call.has_records
            if operator_call.operator and not (record.operator or operator_of(record.kernel)):
                self._name_operator(launch, operator_call.operator)
        launch.description = self.describer.describe(record, seen, seen.block) if seen.block else None
        return launch

    def _reason(self, call: Call, seen: SeenLaunch, decision: int) -> Reason:
        if decision == Decision.NOT_DUMPABLE:
            return REASON_OF_MEANING[call.meaning]
        if decision == Decision.FILTERED and is_unnamed_hccl_kernel(self._recording.settings.select, seen.function):
            return reasons.HCCL
        return REASON_OF_DECISION[decision]

    def _enqueue(self, launch: OpenLaunch) -> None:
        self._end_rows()
        launch.accepted = True
        launch.record.number, launch.record.executions_before = self._launch_count, self._execution_count
        self._execution_count += launch.record.execution is not None
        self._launch_count += 1
        self._unwritten.append(launch)


def _as_shown(launch: OpenLaunch | OpenRows) -> Iterable[LaunchRecord]:
    if isinstance(launch, OpenRows):
        return launch.described()
    return [replace(launch.record, reason=reasons.STILL_RUNNING) if launch.busy else launch.record]

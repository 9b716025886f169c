"""Reads one process's journal, and hands each record to the part that it concerns."""

import ctypes
import functools
import itertools
from collections.abc import Callable
from typing import Protocol

from msdump import _reasons as reasons
from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call
from msdump._format import Culprit, LaunchRecord, ProcessRecord, Reason
from msdump._journal.decisions import REASON_OF_DECISION
from msdump._journal.hook_report import HookReport
from msdump._journal.kernel_times import KernelTimes
from msdump._journal.protocol import Decision, Notice
from msdump._journal.reader import JournalReader
from msdump._mirror.fields import Fields, text_of
from msdump._mirror.memory import CHANGES_MEMORY
from msdump._mirror.process import ProcessMirror
from msdump._record.call_stacks import CallStacks
from msdump._record.culprits import Culprits, Failure, Queued
from msdump._record.describer import Describer
from msdump._record.graph_tasks import GRAPH_CALLS, Execution, GraphTask, GraphTasks
from msdump._record.graph_times import GraphTimes
from msdump._record.kinds import KeyAndBytes, kind_of
from msdump._record.launch_builder import LaunchBuilder
from msdump._record.open_launch import OpenLaunch
from msdump._record.operator_calls import OperatorCalls, OperatorRecord
from msdump._record.record_queue import RecordQueue
from msdump._record.recording import Recording
from msdump._record.refusals import RefusedLaunch, likely_cause
from msdump._record.run_stats import Suspect

_MAX_FORKS_KEPT = 256
_LAUNCHES = frozenset(number for number, call in enumerate(CALLS) if call.meaning.is_launch)
_MEMORY_CHANGES = frozenset(number for number, call in enumerate(CALLS) if call.meaning in CHANGES_MEMORY)
_BUILT = int(Notice.BUILT)
# Behind a launch whose operator record has not come.
_MAX_WAITING_FOR_RECORD = 50_000
_OF_QUEUED_COPIES = frozenset({Decision.COPIED, Decision.COPY_FAILED, Decision.RING_FULL, Decision.AFTER_FAILURE})
# The outcomes of a launch that the runtime accepted and that may need no record of its own.
_MAY_BE_PAST_WINDOW = frozenset(each << 32 for each in _OF_QUEUED_COPIES - {Decision.COPY_FAILED})
_TRACED = frozenset(each << 32 for each in set(Decision) - {Decision.ANNOUNCED, Decision.SELECTED, *_OF_QUEUED_COPIES})


class Pipeline(Protocol):
    holds: Callable[[int], bool]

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
        self.records = RecordQueue(recording, self.record, self.mirror)
        self._builder = LaunchBuilder(recording, self.mirror, self.describer, self._stacks)
        self._hooks = HookReport()
        self._times = KernelTimes()
        self._graph_times = GraphTimes()

    def accuse(self, record: LaunchRecord, what: Reason) -> None:
        culprit = Culprit(self.records.writer.number, record.launch_number, record.kernel, what)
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
                self.records.add(launch)
            record = execution.launches[task].record
            kernel = record.kernel
        culprit = Culprit(self.records.writer.number, number, kernel, what, execution.number if execution else None)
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
                if first := kind and self.records.add_row(kind, fields):
                    self._note_queued(fields, self.records.count - 1, first.kernel, None)
                    if self.graphs.updates:
                        self.graphs.note_update(fields.get("stream", 0), first.kernel, None)
                else:
                    self._on_launch(CALLS[number], fields, kind, is_only_listed=is_only_listed)
            elif number == _BUILT:
                self.mirror.note_built(fields)
            elif number >= len(CALLS):
                self._on_notice(number, fields)
            elif number in GRAPH_CALLS:
                self.graphs.note_call(CALLS[number].meaning, fields)
            else:
                if number in _MEMORY_CHANGES:
                    self.records.note_memory()
                self.mirror.apply(CALLS[number], fields["outcome"], fields["thread"], fields)
        if self.pipeline and records:
            self.pipeline.trim()
        self.flush()
        if timings := self._times.take():
            self.records.writer.append_timings(timings)
            self._recording.run_stats.timed += len(timings)
        return bool(records)

    def catch_up(self, max_batches: int | None = None) -> bool:
        """Reads what has been journalled so far. Returns whether it reached the end."""
        return self.read_to(self.journal.end(), max_batches)

    def read_to(self, position: int, max_batches: int | None = None) -> bool:
        for _ in itertools.islice(itertools.count(), max_batches):
            if self.journal.position >= position or not self.read_batch():
                return True
        return False

    def flush(self) -> None:
        if self.has_ended or self.records.waiting > _MAX_WAITING_FOR_RECORD:
            self.operator_calls.stop_waiting()
        self.records.flush()

    def close(self, reason: Reason | None = None) -> None:
        """A launch whose call never returned is the most likely cause of a crash, so it is kept."""
        self.operator_calls.stop_waiting()
        for launch in self.announced.values():
            launch.awaits_types = False
            launch.record.reason = reason or (reasons.NEVER_RETURNED if launch.record.dump else reasons.INCOMPLETE)
            self.records.add(launch)
        self.records.hold_none()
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
            self.records.note_memory()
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
            self.announced[thread] = launch = self._builder.open(call, thread, fields, Decision.UNREACHABLE)
            if fields["graph"]:
                launch.graph, launch.record.not_run = self.mirror.graphs.being_recorded(fields["graph"]), True
            return
        announced = self.announced.pop(thread, None)
        if status != 0:
            function, blocks = self.mirror.refused_launch(call, thread, fields)
            cause = likely_cause(status, blocks, decision)
            self._recording.run_stats.refusals.add(RefusedLaunch(function.name, call.name, status, cause))
        else:
            launch = announced or self._builder.open(call, thread, fields, decision)
            record = launch.record
            self.records.add(launch)
            if operator_call := fields.get("call"):
                record.call = operator_call.first_launch(record.launch_number)
            task = self.graphs.add_task(launch, fields) if fields["graph"] else None
            if launch.shadow:
                record.reason = REASON_OF_DECISION[decision]
            if decision in _OF_QUEUED_COPIES:
                self._note_snapshot(launch, decision, fields["snapshot"], may_hold=not is_only_listed)
            self._note_queued(fields, record.number, record.kernel, None if is_only_listed or task else record, task)
            self.operator_calls.when_described(fields, functools.partial(self._on_described, launch, task, decision))
            if kind:
                self.records.learn_kind(kind, launch, fields, self.describer)
        self.mirror.launch_returned(call, status, thread)

    def _on_described(
        self, launch: OpenLaunch, task: GraphTask | None, decision: int, described: OperatorRecord
    ) -> None:
        """An execution that waits for an update copies the launch's record, so that record must be whole by then."""
        if launch.awaits_types:
            self._builder.take_types(launch, described)
        if task:
            task.recorded.operator = launch.record.operator
        if decision == Decision.IN_UPDATE:
            self.graphs.note_update(launch.record.stream, launch.record.kernel, launch)

    def _is_past_window(self, fields: Fields) -> bool:
        """Whether the launch has already left the flight window. When launches come fast, most have."""
        if fields["outcome"] not in _MAY_BE_PAST_WINDOW or fields["thread"] in self.announced:
            return False
        return not (fields["snapshot"] and self.pipeline and self.pipeline.holds(fields["snapshot"]))

    def _on_execution(self, fields: Fields) -> None:
        settings, decision = self._recording.settings, fields["decision"]
        is_wanted = decision in _OF_QUEUED_COPIES
        execution = self.graphs.begin_execution(fields, self.records.count, settings.counted if is_wanted else range(0))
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
        self.records.add(launch)
        return launch

    def _note_snapshot(self, launch: OpenLaunch, decision: int, detail: int, *, may_hold: bool) -> None:
        launch.record.reason = REASON_OF_DECISION[decision]
        if decision == Decision.COPY_FAILED:
            launch.record.reason = reasons.QUEUEING_FAILED.given(status=ctypes.c_int64(detail).value)
        elif decision == Decision.COPIED and self.pipeline:
            self.pipeline.admit(launch, detail, may_hold=may_hold)

    def _note_queued(
        self, fields: Fields, number: int, kernel: str, record: LaunchRecord | None, graph_task: GraphTask | None = None
    ) -> None:
        if fields["ticket"]:
            self._times.await_time(fields["ticket"], number)
        if task := fields["task"]:
            stack = self._stacks.of_launch(fields["thread"]) if self._stacks.origins else ()
            queued = Queued(task, number, kernel, record, stack, self.records.execution_count, graph_task)
            self.culprits.note_launch(fields["device"], queued)

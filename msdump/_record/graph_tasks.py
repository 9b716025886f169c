"""The kernels that one process has put into graphs, their updates, and the executions of those graphs.

An update applies to an execution that is still running, as in vLLM. It applies to the next execution if it is on the
running one's own stream, or if that execution already had an update of this group before it started.
"""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from msdump import _reasons as reasons
from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Meaning
from msdump._format import ArgRecord, LaunchRecord
from msdump._journal.protocol import MAX_FOLLOWED_EXECUTIONS
from msdump._mirror.binaries import Function
from msdump._mirror.fields import Fields
from msdump._mirror.graphs import GraphMirror, SeenGraph
from msdump._mirror.launches import SeenLaunch
from msdump._record.open_launch import OpenLaunch, Shadow

_MEANINGS = (
    Meaning.BEGIN_GROUP,
    Meaning.END_GROUP,
    Meaning.BEGIN_UPDATE,
    Meaning.END_UPDATE,
    Meaning.END_GRAPH,
    Meaning.DESTROY_GRAPH,
)
GRAPH_CALLS = frozenset(number for number, call in enumerate(CALLS) if call.meaning in _MEANINGS)
_decode_args = msgspec.msgpack.Decoder(list[ArgRecord]).decode


@dataclass(eq=False)
class GraphTask:
    graph: SeenGraph
    # The record of the launch that was recorded, but without its arguments unless the task has a shadow.
    recorded: LaunchRecord
    # An update may change it.
    kernel: str
    shadow: Shadow | None
    # With a shadow: the launch whose arguments the next execution gets.
    source: OpenLaunch | None


@dataclass(eq=False)
class Execution:
    graph: SeenGraph
    number: int
    fields: Fields
    # How many records of its process came before it.
    position: int
    # The tasks whose tensors are to be kept, and the launch that gave each its arguments.
    sources: dict[GraphTask, OpenLaunch] = field(default_factory=dict)
    # Those of them that have a record.
    launches: dict[GraphTask, OpenLaunch] = field(default_factory=dict)
    # The groups that were updated between the previous execution and this one.
    updated_before: set[int] = field(default_factory=set)
    # The tasks that the stamps show to have started and not ended.
    interrupted: list[GraphTask] = field(default_factory=list)
    # Whether its stamps have been read.
    is_copied: bool = False

    def record_of(self, task: GraphTask, source: LaunchRecord) -> LaunchRecord:
        return replace(
            source,
            time_ns=self.fields["time_ns"],
            thread=self.fields["thread"],
            stream=self.fields["stream"],
            graph=self.graph.number,
            recorded=task.recorded.launch_number,
            execution=self.number,
            not_run=False,
            args=_decode_args(msgspec.msgpack.encode(source.args)),
            notes=list(source.notes),
            stack=task.recorded.stack,
            call=task.recorded.call,
            template=None,
        )

    def failure_of(self, task: GraphTask, code: int) -> tuple[SeenLaunch, LaunchRecord]:
        """Makes the record of a kernel that failed in an execution whose tensors were not kept."""
        record = self.record_of(task, replace(task.recorded, block=None, args=[], allocations=[]))
        record.kernel, record.error, record.reason = task.kernel, code, reasons.EXECUTION_NOT_COPIED
        return SeenLaunch(record.api, Function(task.kernel, None, None), record.block_dim, record.stream, []), record

    def let_go(self) -> None:
        """Frees memory after the execution's tensors have been handled.

        It keeps only the records of possible culprits.
        """
        self.sources = {}
        if self.is_copied:
            self.launches = {task: self.launches[task] for task in self.interrupted if task in self.launches}

    def launch_of(self, task: GraphTask) -> OpenLaunch:
        source = self.sources[task]
        record = self.record_of(task, source.record)
        return dataclasses.replace(
            source, record=record, description=source.description and source.description.of(record)
        )


class _Update(NamedTuple):
    group: int
    tasks: list[GraphTask]
    # The execution that was waiting for it.
    waiting: Execution | None


class GraphTasks:
    """Every method needs the recording's lock."""

    def __init__(self, mirror: GraphMirror) -> None:
        self._mirror = mirror
        self._shadowed: defaultdict[int, list[GraphTask]] = defaultdict(list)
        self._groups: dict[int, list[GraphTask]] = {}
        # These two are by stream.
        self._open_groups: dict[int, list[GraphTask]] = {}
        self.updates: dict[int, _Update] = {}
        # By graph: the groups that have been updated for its next execution.
        self._updated: defaultdict[int, set[int]] = defaultdict(set)
        # By serial number: the latest executions, and those that a failure may need.
        self._executions: dict[int, Execution] = {}
        self._suspected: dict[int, Execution | None] = {}

    def note_call(self, meaning: Meaning, fields: Fields) -> None:
        stream, is_accepted = fields.get("stream", 0), not fields["outcome"]
        if meaning is Meaning.DESTROY_GRAPH:
            self._destroy(fields["graph"] if is_accepted else 0)
        elif meaning is Meaning.END_GRAPH and is_accepted:
            self._mirror.end(fields["graph"])
        elif meaning is Meaning.END_GRAPH:
            self._destroy(fields["lost"])
        elif meaning is Meaning.END_UPDATE:
            self.updates.pop(stream, None)
        elif meaning is Meaning.END_GROUP:
            self._groups[fields["group"]] = self._open_groups.pop(stream, [])
        elif is_accepted and meaning is Meaning.BEGIN_GROUP:
            self._open_groups[stream] = []
        elif is_accepted:
            self._begin_update(stream, fields["group"], self._executions.get(fields["running"]))

    def _begin_update(self, stream: int, group: int, running: Execution | None) -> None:
        """vLLM starts a graph first, which then waits for an event that follows the update on another stream."""
        tasks = self._groups.get(group, [])
        if running and (group in running.updated_before or running.fields["stream"] == stream):
            running = None
        if tasks and not running:
            self._updated[tasks[0].graph.number].add(group)
        self.updates[stream] = _Update(group, tasks[::-1], running)

    def needs_arguments(self, stream: int) -> bool:
        """Whether the stream's next launch replaces a task that has a shadow."""
        update = self.updates.get(stream)
        return bool(update and update.tasks and update.tasks[-1].shadow)

    def note_update(self, stream: int, kernel: str, launch: OpenLaunch | None) -> None:
        if not ((update := self.updates.get(stream)) and update.tasks):
            return
        task, waiting = update.tasks.pop(), update.waiting
        task.kernel = kernel
        if not (task.shadow and launch):
            return
        task.source = launch
        if waiting and task in waiting.sources:
            waiting.sources[task] = launch
            if listed := waiting.launches.get(task):
                old, new = listed.record, waiting.launch_of(task)
                listed.seen, listed.record, listed.description = new.seen, new.record, new.description
                new.record.number, new.record.executions_before = old.number, old.executions_before
                new.record.reason = old.reason

    def add_task(self, launch: OpenLaunch, fields: Fields) -> GraphTask:
        graph, record = self._mirror.add_launch(fields["graph"], launch.record.kernel), launch.record
        record.graph = graph.number
        if (shadow := launch.shadow) and fields["snapshot"]:
            shadow.address = fields["snapshot"]
            self._shadowed[graph.number].append(task := GraphTask(graph, record, record.kernel, shadow, launch))
        else:
            task = GraphTask(graph, replace(record, block=None, args=[], allocations=[]), record.kernel, None, None)
        if (group := self._open_groups.get(record.stream)) is not None:
            group.append(task)
        return task

    def _destroy(self, handle: int) -> None:
        if graph := self._mirror.destroy(handle):
            self._shadowed.pop(graph.number, None)
            self._updated.pop(graph.number, None)
            self._groups = {
                name: tasks for name, tasks in self._groups.items() if tasks and tasks[0].graph is not graph
            }

    def begin_execution(self, fields: Fields, position: int, wanted: range) -> Execution:
        """`wanted` holds the positions, among all selected launches, that --skip and --count allow."""
        graph, serial = self._mirror.run(fields["graph"]), fields["serial"]
        execution = self._executions[serial] = Execution(graph, graph.executions - 1, fields, position)
        execution.updated_before = self._updated.pop(graph.number, set())
        for number, task in enumerate(self._shadowed.get(graph.number, ()) if wanted else (), fields["matched"]):
            if task.source and number in wanted:
                execution.sources[task] = task.source
        if serial in self._suspected:
            self._suspected[serial] = execution
        if len(self._executions) > MAX_FOLLOWED_EXECUTIONS:
            del self._executions[next(iter(self._executions))]
        return execution

    def suspect(self, unsettled: dict[int, bool]) -> None:
        self._suspected |= {serial: self._executions.get(serial) for serial in unsettled}

    def failed_execution(self, task: GraphTask, unsettled: dict[int, bool]) -> tuple[Execution, int] | None:
        """Returns the execution that most likely failed, and how many earlier ones may have failed instead.

        The doubt exists because the runtime may report a failure late. `unsettled` holds each execution that no
        synchronise has confirmed as successful, and says whether it had ended when the failure was reported.
        """
        found = [each for serial in unsettled if (each := self._suspected[serial]) and each.graph is task.graph]
        running = next((each for each in found if not unsettled[each.fields["serial"]]), None)
        likeliest = running or (found[-1] if found else None)
        if likeliest is None:
            return None
        earlier = found[: found.index(likeliest)]
        proven = next((each for each in (likeliest, *reversed(earlier)) if task in each.interrupted), None)
        return (proven, 0) if proven else (likeliest, len(earlier))

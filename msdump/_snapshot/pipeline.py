"""One process's launches on their way from the stream to the capture. A subclass decides which of them to keep."""

import threading
import time
import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from msdump import _reasons as reasons
from msdump._arguments.allocations import Allocations
from msdump._arguments.block import label, with_members
from msdump._arguments.regions import Span, covered_spans, is_tensor
from msdump._format import Allocation, LaunchRecord
from msdump._journal.conversation import CannotDump, Conversation, Extent
from msdump._journal.protocol import RULE_VERSIONS, Refusal, Reuse
from msdump._mirror.binaries import Function
from msdump._record.open_launch import OpenLaunch
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.pointer_search import PointerSearch
from msdump._snapshot.ring import Copies, Ring
from msdump._snapshot.rules import Rule

# Records are written in order, so those behind the oldest launch that is held wait in memory.
MAX_WAITING_RECORDS = 50_000


@dataclass(eq=False)
class Entry:
    launch: OpenLaunch
    name: int
    stream: int
    # When it was first seen to be the next on its stream, and whether it had started by then.
    waiting_since: tuple[float, bool] | None = None

    def seconds_waited(self, *, has_started: bool) -> float:
        now = time.monotonic()
        if self.waiting_since is None or self.waiting_since[1] != has_started:
            self.waiting_since = (now, has_started)
        return now - self.waiting_since[0]


def spans_of(record: LaunchRecord) -> list[Span]:
    for index, arg in enumerate(record.args):
        for each in with_members([arg]) if arg.members else [arg]:
            if each.size_source == "unknown":
                raise CannotDump(reasons.UNKNOWN_SIZE.given(text=label(arg, index)))
    # Only tensors that touch need an allocation, and few do.
    allocations: list[Allocations] = []

    def find(address: int) -> Allocation | None:
        if not allocations:
            allocations.append(Allocations(record.allocations))
        return allocations[0].find(address)

    return covered_spans(record.args, find)


def extents_of(spans: list[Span]) -> tuple[list[Extent], list[Extent]]:
    """Returns the extents to copy before the kernel, and the extents to copy after it."""
    inputs = [(span.address, span.size) for span in spans]
    return inputs, [extent for extent, span in zip(inputs, spans, strict=True) if span.may_be_written]


class Pipeline:
    """The methods that take no conversation need the recording's lock."""

    def __init__(self, recording: Recording, process: TracedProcess, room: int, *, wants_outputs: bool) -> None:
        self.wants_outputs = wants_outputs
        self.ring = Ring(room)
        self.holds: Callable[[int], bool] = self.ring.holds
        self._recording = recording
        self._process = process
        self._handover = threading.Lock()
        # By stream, the oldest first.
        self._unfinished: dict[int, deque[Entry]] = defaultdict(deque)
        # For the functions whose rules have fallen short.
        self._least_reuse: weakref.WeakKeyDictionary[Function, Reuse] = weakref.WeakKeyDictionary()
        self._given_reuse: weakref.WeakKeyDictionary[Function, Reuse] = weakref.WeakKeyDictionary()
        self._version_places: weakref.WeakKeyDictionary[Function, int] = weakref.WeakKeyDictionary()
        process.mirror.memory.freed = Allocations()

    def pin(self, talk: Conversation) -> int:
        """Returns the runtime's code, or a refusal."""
        with self._handover:
            file = self.ring.file
            status = talk.pin(self.ring.size, None if file.closed else file.fileno())
            if status != Refusal.NO_MEMORY:
                file.close()
            return status

    def give_rule(self, launch: OpenLaunch, rule: Rule, talk: Conversation) -> tuple[Reuse, int, int]:
        """Returns what `Conversation.queue_copies` takes."""
        function = launch.seen.function
        with self._recording.lock:
            has_inner_pointers = any(arg.members or arg.unfollowed for arg in filter(is_tensor, launch.record.args))
            if has_inner_pointers or self._process.describer.has_strided_history(function):
                self._distrust(function, Reuse.NEVER)
            reuse = self._given_reuse[function] = max(rule.reuse, self._least_reuse.get(function, rule.reuse))
            version_place = self._version_places.setdefault(function, len(self._version_places) % RULE_VERSIONS)
            version = self.ring.rule_versions[version_place]
        talk.give_terms(launch.record.allocations, rule.terms_for(reuse))
        return reuse, version_place, version

    def revoke_rules(self, function: Function) -> None:
        """Makes the recorder ask for a new rule at the function's next launch."""
        version_place = self._version_places.get(function, 0)
        self.ring.rule_versions[version_place] = (self.ring.rule_versions[version_place] + 1) % 256

    def _distrust(self, function: Function, reuse: Reuse) -> None:
        if reuse > self._least_reuse.get(function, Reuse.SAME_LAYOUT):
            self._least_reuse[function] = reuse
            self.revoke_rules(function)

    def _enqueue(self, entry: Entry) -> None:
        self._unfinished[entry.stream].append(entry)

    def _forget_freed_memory(self) -> None:
        """Call this only when no launch is held."""
        self._process.mirror.memory.freed = Allocations()

    def _check_against(self, launch: OpenLaunch, inputs: Copies) -> None:
        """The recorder copied what a rule told it to. Anything more that the full description needs becomes a gap."""
        seen, description = launch.seen, launch.description
        if description is None:
            raise CannotDump(reasons.UNREAD_ARGUMENTS)
        if (place := seen.device_args) and seen.block and inputs.read(place.address, place.size) != seen.block.data:
            raise CannotDump(reasons.ARGUMENTS_CHANGED)
        for arg in with_members(launch.record.args):
            if is_tensor(arg) and (copied := len(inputs.at(arg.data_at))) < arg.data_size:
                if not arg.cut and launch.record.execution is None:
                    looser = self._given_reuse.get(seen.function) is Reuse.SAME_LAYOUT
                    self._distrust(seen.function, Reuse.SAME_VALUES if looser else Reuse.NEVER)
                arg.data_size, arg.shape, arg.cut = copied, None, True
        freed = self._process.mirror.memory.freed
        if (
            PointerSearch(description, inputs.read, self._recording.lock, freed=freed).mark_unfollowed()
            and launch.record.execution is None
        ):
            self._note_unfollowed(launch)

    def _note_unfollowed(self, launch: OpenLaunch) -> None:
        raise NotImplementedError

"""Decides what a graph copies for each of its kernels, and reads those copies after an execution."""

from contextlib import closing
from dataclasses import dataclass

from msdump import _reasons as reasons
from msdump._arguments.allocations import Allocations
from msdump._arguments.block import WORD, label, with_members
from msdump._arguments.regions import is_tensor
from msdump._format import LaunchRecord
from msdump._journal.conversation import CannotDump, Conversation, Extent, Term
from msdump._journal.protocol import ENTRY_ALIGNMENT, Refusal, Source
from msdump._record.open_launch import OpenLaunch, Shadow
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.keeper import noting_failure
from msdump._snapshot.live_arguments import LiveArguments
from msdump._snapshot.pipeline import Pipeline, extents_of, spans_of
from msdump._snapshot.ring import Copies, Ring, aligned
from msdump._snapshot.staging import Staging

# Each byte takes device memory for as long as the graph lives.
LONGEST_GUESS = 256 << 10
# Memory is mapped in multiples of this, and the program may unmap what lies behind a tensor's own piece.
_PAGE = 2 << 20


def give_shadow(
    recording: Recording, process: TracedProcess, launch: OpenLaunch, talk: Conversation, staging: Staging
) -> None:
    """Answers a launch that is being recorded into a graph. If the launch gets no shadow, its reason says why."""
    pipeline, graph, record = process.pipeline, launch.graph, launch.record
    assert isinstance(pipeline, Pipeline)
    assert graph is not None
    with closing(LiveArguments(recording, process, launch, talk, staging, set())) as live, noting_failure(record):
        if graph.conditional:
            raise CannotDump(reasons.IN_CONDITIONAL)
        if status := pipeline.pin(talk):
            raise CannotDump(reasons.PINNING_FAILED.given(status=status))
        live.complete_arguments(await_stream=None)
        shadow = _shadow_for(launch, wants_outputs=pipeline.wants_outputs)
        size = ENTRY_ALIGNMENT + sum(aligned(size) for _, size in shadow.inputs + shadow.outputs)
        with recording.lock:
            # With two executions in the ring, the program need not wait while one of them is stored.
            if graph.shadow_bytes + size > pipeline.ring.room // 2:
                raise CannotDump(reasons.GRAPH_OVER_RING)
            if process.mirror.graphs.shadow_bytes + size > recording.settings.dump.graph_bytes:
                raise CannotDump(reasons.OVER_GRAPH_BYTES)
        if place := _device_tiling(record):
            shadow.tiling = (place[0], live.reader.read(*place))
        terms = [Term(at, Source.UNCHECKED, length, (at, length) in shadow.outputs) for at, length in shadow.inputs]
        if (status := talk.record_copies(record.allocations, terms)) == Refusal.UNSEEN_CAPTURE:
            raise CannotDump(reasons.BEGUN_BEFORE_ATTACH)
        if status:
            raise CannotDump(reasons.SHADOW_FAILED.given(status=status))
        with recording.lock:
            graph.shadow_bytes += size
            launch.shadow = shadow


def _shadow_for(launch: OpenLaunch, *, wants_outputs: bool) -> Shadow:
    record = launch.record
    find = Allocations(record.allocations).find
    for index, top in enumerate(record.args):
        for arg in filter(is_tensor, with_members([top])):
            # A copy of memory that does not exist would fail the program's graph.
            if (home := find(arg.data_at)) is None or arg.data_at + arg.data_size > home.end:
                raise CannotDump(reasons.UNKNOWN_SIZE.given(text=label(top, index)))
            longest = min(LONGEST_GUESS, _PAGE - arg.data_at % _PAGE)
            if arg.size_source == "allocation" and (arg.cut or home.pool) and arg.data_size > longest:
                arg.data_size, arg.cut = longest, True
    inputs, outputs = extents_of(spans_of(record))
    if (place := launch.seen.device_args) and not any(at <= place.address < at + size for at, size in inputs):
        inputs = sorted([*inputs, (place.address, place.size)])
    return Shadow(inputs, outputs * wants_outputs)


def _device_tiling(record: LaunchRecord) -> Extent | None:
    """Ignores tiling whose size is a guess in a pool, because that range would include other, changing tensors."""
    find = Allocations(record.allocations).find
    for arg in filter(is_tensor, record.args):
        home = find(arg.data_at)
        if arg.role == "tiling" and home and not (arg.size_source == "allocation" and (arg.cut or home.pool)):
            return arg.data_at, arg.tiling_size or arg.data_size
    return None


@dataclass(frozen=True)
class Shadowed:
    """One kernel's part of an execution's entry."""

    has_started: bool
    has_ended: bool
    inputs: Copies
    outputs: Copies


def shadowed(ring: Ring, name: int, chunks: Copies, shadow: Shadow) -> Shadowed:
    rest = chunks.at(shadow.address)
    stamps = [rest[at : at + WORD] == ring.sealed(name).to_bytes(WORD, "little") for at in (0, WORD)]
    rest, parts = rest[ENTRY_ALIGNMENT:], []
    for extents in (shadow.inputs, shadow.outputs):
        by_address = {}
        for address, size in extents:
            by_address[address], rest = rest[:size], rest[aligned(size) :]
        parts.append(Copies(by_address))
    return Shadowed(stamps[0], stamps[1], parts[0], parts[1])


def note_changed_tiling(recording: Recording, launch: OpenLaunch, shadow: Shadow, inputs: Copies) -> None:
    """It needs the recording's lock. An update brings its own tiling, so only the recorded launch can be stale."""
    if (
        launch.shadow is shadow
        and shadow.tiling
        and inputs.read(shadow.tiling[0], len(shadow.tiling[1])) != shadow.tiling[1]
    ):
        recording.run_stats.remark(reasons.TILING_CHANGED.given(launch.record.kernel, launch.record.graph or 0))

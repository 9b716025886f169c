"""Makes a launch's record from what the journal says of it."""

from msdump import _reasons as reasons
from msdump._acl.vocabulary import Call
from msdump._format import LaunchRecord, Reason
from msdump._journal.decisions import REASON_OF_DECISION, REASON_OF_MEANING
from msdump._journal.protocol import Decision
from msdump._kernel.names import operator_of
from msdump._mirror.fields import Fields, text_of
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.process import ProcessMirror
from msdump._record.call_stacks import CallStacks
from msdump._record.describer import Describer
from msdump._record.open_launch import OpenLaunch
from msdump._record.operator_calls import OperatorRecord
from msdump._record.recording import Recording
from msdump._record.selection import is_unnamed_hccl_kernel

_NO_DEVICE = 0xFFFFFFFF
_NOT_RUN = frozenset({Decision.IN_GRAPH, Decision.IN_UPDATE, Decision.IN_MODEL})


class LaunchBuilder:
    """Each process has its own builder. Every method needs the recording's lock."""

    def __init__(self, recording: Recording, mirror: ProcessMirror, describer: Describer, stacks: CallStacks) -> None:
        self._recording = recording
        self._mirror = mirror
        self._describer = describer
        self._stacks = stacks

    def open(self, call: Call, thread: int, fields: Fields, decision: int) -> OpenLaunch:
        seen = self._mirror.launch(call, thread, fields)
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
            operator=self._describer.operator_of(seen.function),
            attributes=seen.attributes,
            binary_hash=binary.image.hash if binary and binary.image else None,
            source=self._describer.source_of(seen.function),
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
        launch.description = self._describer.describe(record, seen, seen.block) if seen.block else None
        return launch

    def _reason(self, call: Call, seen: SeenLaunch, decision: int) -> Reason:
        if decision == Decision.NOT_DUMPABLE:
            return REASON_OF_MEANING[call.meaning]
        if decision == Decision.FILTERED and is_unnamed_hccl_kernel(self._recording.settings.select, seen.function):
            return reasons.HCCL
        return REASON_OF_DECISION[decision]

    def take_types(self, launch: OpenLaunch, described: OperatorRecord) -> None:
        record, launch.awaits_types = launch.record, False
        if described.operator:
            self._name_operator(launch, described.operator)
        is_copied = (
            launch.busy
            or launch.held
            or record.dump is not None
            or (record.not_run and self._recording.settings.graphs)
        )
        if launch.description and not launch.description.apply_tensors(described.tensors, may_grow=not is_copied):
            self._recording.run_stats.remark(reasons.OPERATOR_RECORD_MISFIT.given(record.kernel))

    def _name_operator(self, launch: OpenLaunch, name: bytes) -> None:
        operator = self._describer.stated_operators[launch.seen.function] = text_of(name)
        launch.record.operator = None if operator == operator_of(launch.record.kernel) else operator

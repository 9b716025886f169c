"""Fills in a launch's arguments. It depends on its parameters alone, so a reader gets what the recording would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msdump import _reasons as reasons
from msdump._arguments.block import FindAllocation, inline_bytes, with_members
from msdump._arguments.declared import SignatureMismatch, apply_signature
from msdump._arguments.evidence import Evidence, Observer
from msdump._arguments.members import MAX_MEMBERS
from msdump._arguments.parameters import TypedParameter, apply_parameters
from msdump._arguments.regions import is_tensor, limit_guesses, size_before_next, starts_of
from msdump._arguments.signature import Signature
from msdump._arguments.size_records import SizeRecords
from msdump._arguments.system_slots import with_system_slots
from msdump._arguments.views import StridedHistory, read_views
from msdump._format import SIMT_PREFIX, ArgBlock, ArgRecord, Content, LaunchRecord, Reason, SystemSlotKind
from msdump._kernel.slots import Slot

# Each guess in a pool covers its neighbours too, and comparing thousands of such guesses would take hours.
_MAX_OVERLAPPING_MEMBERS = 64


@dataclass(frozen=True, slots=True)
class KernelFacts:
    """What holds for every launch of a function."""

    slots: Sequence[Slot]
    signature: Signature | None
    # Where the tiling's layout is stored, from the signature or from a TBE kernel's sidecar.
    tiling_layout: Content | None
    max_guess: int
    parameters: Sequence[TypedParameter] = ()


@dataclass(slots=True)
class LaunchFacts:
    block: ArgBlock
    tiling_slot: int | None
    views: bytes
    sizes: SizeRecords | None
    find: FindAllocation
    system_addresses: Mapping[int, SystemSlotKind]
    strided: StridedHistory
    is_typed_later: bool = False


def describe(
    record: LaunchRecord, kernel: KernelFacts, launch: LaunchFacts
) -> tuple[Observer, Signature | None, list[Reason]]:
    """Returns what can follow pointers further, the signature if it fits, and the notes that deserve a warning."""
    slots, signature, find = kernel.slots, kernel.signature, launch.find
    origin = SIMT_PREFIX.size if record.simt else 0
    record.block = block = with_system_slots(launch.block, launch.system_addresses, () if origin else slots)
    views = read_views(launch.views)
    evidence = Evidence(find, views, slots, launch.sizes, launch.tiling_slot, origin, record.thread, launch.strided)
    evidence.is_typed_later = launch.is_typed_later
    observer = Observer(block, evidence)
    record.args = observer.arguments()
    if kernel.parameters:
        record.args = apply_parameters(block, find, record.args, kernel.parameters, origin) or record.args
    problem = None
    try:
        record.args = apply_signature(block, find, record.args, signature)
    except SignatureMismatch as mismatch:
        problem, signature = reasons.SIGNATURE_UNUSED.given(str(mismatch)), None
    record.tiling_layout = kernel.tiling_layout if signature or not kernel.signature else None
    if signature and signature.tiling:
        parts = [arg for arg in record.args if arg.role == "tiling"]
        if all(arg.kind != "pointer" for arg in parts):
            data = b"".join(inline_bytes(arg, block)[: arg.tiling_size] for arg in parts)
            problem = signature.tiling.disagreement(data if parts else None)
    warnings = [reasons.OF_KERNEL.given(record.kernel, problem)] if problem else []
    record.notes = [note for note in record.notes if not reasons.has_code(note, reasons.OF_KERNEL)] + warnings
    if any(slot.role == "mc2" for slot in slots):
        record.notes.append(reasons.OF_KERNEL.given(record.kernel, reasons.NEEDS_PEERS))
    settle(record, find, kernel.max_guess)
    return observer, signature, warnings


def settle(record: LaunchRecord, find: FindAllocation, max_guess: int) -> None:
    """Applies the limits on members and on guesses."""
    room, tensors = MAX_MEMBERS, []
    for arg in with_members(record.args):
        if arg.members:
            room -= _limit_members(arg, room)
        if is_tensor(arg):
            tensors.append(arg)
    limit_guesses(tensors, find, max_guess)
    record.allocations = list(dict.fromkeys(filter(None, [find(arg.data_at) for arg in tensors])))


def _limit_members(holder: ArgRecord, room: int) -> int:
    """Returns how many it keeps."""
    if len(holder.members) > room:
        del holder.members[room:]
        holder.unfollowed = True
    if len(holder.members) > _MAX_OVERLAPPING_MEMBERS:
        starts = starts_of(holder.members)
        for member in holder.members:
            if (size := size_before_next(member, starts)) < member.data_size:
                member.data_size, member.cut = size, False
    return len(holder.members)

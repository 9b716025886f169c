"""Reads an argument block with all that is known without the user's help. Weaker sources are applied first."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from msgspec.structs import replace

from msdump._arguments.block import WORD, FindAllocation, cut_block, inline_bytes, pointer_at
from msdump._arguments.members import list_members, scanned_pointers
from msdump._arguments.operator_tensors import Operands
from msdump._arguments.size_records import (
    INDEX_BYTES,
    RecordedSize,
    SizeRecords,
    dfx_sizes,
    empty_tensors,
    ends_in_index,
    exception_sizes,
)
from msdump._arguments.views import SIZE_SLACK, StridedHistory, View
from msdump._format import MAX_RANK, Access, ArgBlock, ArgRecord, Role
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.slots import Slot

_ACCESS: dict[str, Access] = {"input": "in", "output": "out"}
_ROLES: dict[str, Role] = {"tiling": "tiling", "workspace": "workspace"}
_PRESUMED_TENSOR, _PRESUMED_LIST = Slot("tensor", "direct"), Slot("tensor", "list")
_NOT_RECORDED = RecordedSize()
_STATED_SIZES = ("size record", "descriptor", "metadata")
# The views that surely belong to an argument, and those from which its type may be guessed.
_CertainAndLikely = tuple[Sequence[View], Sequence[View]]


@dataclass(slots=True)
class Evidence:
    find: FindAllocation
    find_views: Callable[[int], Sequence[View]] = lambda _address: ()
    slots: Sequence[Slot] = ()
    sizes: SizeRecords | None = None
    # The offset that the launch call names as tiling.
    tiling_slot: int | None = None
    # Where slot 0 is in the block.
    origin: int = 0
    # The launching thread.
    thread: int | None = None
    strided: StridedHistory = field(default_factory=StridedHistory)
    # An operator record will give the types, so none is guessed: a wrong one could shorten a tensor.
    is_typed_later: bool = False


class Observer:
    def __init__(self, block: ArgBlock, evidence: Evidence) -> None:
        self._block = block
        self._evidence = evidence
        self._find = evidence.find
        slots = self._passed_slots()
        fits = evidence.origin + WORD * len(slots) <= len(block.data)
        self._slots = dict(zip(count(evidence.origin, WORD), slots)) if fits else {}
        self._recorded: dict[int, RecordedSize] = {}
        self._as_cut: list[ArgRecord] = []
        self._strided: set[int] = set()
        self._empty_tensors = 0

    def arguments(self) -> list[ArgRecord]:
        args = cut_block(self._block, self._find)
        for position, arg in enumerate(args):
            if slot := self._slots.get(arg.offset):
                args[position] = self._with_slot(arg, slot)
            if arg.kind == "placeholder":
                self._find_members(arg, inline_bytes(arg, self._block), slot)
        if self._evidence.sizes and self._evidence.sizes.exception:
            self._recorded = self._by_offset(exception_sizes(*self._evidence.sizes.exception))
        index = self._mark_tiling(args)
        if not self._recorded and index is not None and self._evidence.sizes:
            slots = dict(enumerate(self._slots.values())) or self._presumed_slots(args)
            words = self._evidence.sizes.words_at(index) or ()
            self._recorded = self._by_offset(dfx_sizes(words, slots))
            self._empty_tensors = empty_tensors(words, slots) if 0 in words else 0
            scalars = (arg for arg in args if arg.kind == "value")
            if not self._slots and any(self._recorded.get(arg.offset, _NOT_RECORDED).size for arg in scalars):
                self._recorded = {}  # the presumed slots were wrong, or it is another launch's record
        # Few launches need `_has_all_views`, so it works later on these copies, which no step changes.
        self._as_cut = list(map(replace, args))
        return list(map(self._refined, args))

    def follow(self, arg: ArgRecord, data: bytes, top_level: bool) -> None:
        """Finds the pointers in a tensor, given its first bytes."""
        slot = self._slots.get(arg.offset) if top_level else None
        self._find_members(arg, data, slot)
        self._refine_members(arg, slot, self._recorded.get(arg.offset) if top_level else None)
        if arg.role == "tiling":
            self._find_index(arg, data)

    def operands(self) -> Operands:
        return Operands(self._slots, self._recorded, self._strided, self._empty_tensors)

    def holds_pointers(self, arg: ArgRecord) -> bool:
        slot, recorded = self._slots.get(arg.offset, _PRESUMED_TENSOR), self._recorded.get(arg.offset, _NOT_RECORDED)
        return arg.role == "tiling" or slot.form != "direct" or recorded.form != "direct"

    def size_record_word(self, arg: ArgRecord) -> int | None:
        """Which word of the launch's size record gives the size of this top-level argument."""
        recorded = self._recorded.get(arg.offset)
        return recorded.word if recorded else None

    def _passed_slots(self) -> Sequence[Slot]:
        """A TBE kernel may have no workspace, which only its sidecar tells. Its tiling then comes one slot earlier."""
        slots = self._evidence.slots
        if [slot.role for slot in slots[-2:]] == ["workspace", "tiling"]:
            offset = self._offset(len(slots) - 2)
            payloads = {param.offset for param in self._block.params if param.placeholder}
            if offset in payloads and offset + WORD not in payloads:
                return (*slots[:-2], slots[-1])
        return slots

    def _offset(self, slot_number: int) -> int:
        return self._evidence.origin + WORD * slot_number

    def _by_offset(self, sizes: Mapping[int, RecordedSize]) -> dict[int, RecordedSize]:
        origin = self._evidence.origin
        return {origin + WORD * number: size for number, size in sizes.items()}

    def _as_pointer(self, arg: ArgRecord, size_is_known: bool) -> ArgRecord:
        """A word that points nowhere known is worth following only if it is null, or something gives its size."""
        if arg.kind == "value" and arg.size == WORD:
            pointer = pointer_at(self._block.data, arg.offset, self._find)
            if size_is_known or not pointer.data_at:
                pointer.name, pointer.role, pointer.role_source = arg.name, arg.role, arg.role_source
                return pointer
        return arg

    def _with_slot(self, arg: ArgRecord, slot: Slot) -> ArgRecord:
        if slot.role == "scalar":
            return arg
        arg = self._as_pointer(arg, size_is_known=False)
        arg.name = slot.name
        if arg.kind == "value":
            return arg
        arg.format = slot.format
        if slot.role in _ACCESS:
            arg.access, arg.access_source = _ACCESS[slot.role], "metadata"
        if slot.role in _ROLES:
            arg.role, arg.role_source = _ROLES[slot.role], "metadata"
        if slot.form == "direct":
            self._apply(arg, "metadata", slot.size, slot.certain_dtype, slot.shape)
        return arg

    def _find_members(self, arg: ArgRecord, data: bytes, slot: Slot | None) -> None:
        members = None
        if arg.role != "tiling" and not (slot and slot.form != "list"):
            members = list_members(data, self._find, declared=slot is not None)
        if members is not None and arg.kind == "placeholder":
            arg.kind = "list"
        arg.members = scanned_pointers(data, self._find) if members is None else members

    def _mark_tiling(self, args: list[ArgRecord]) -> int | None:
        """Returns the index of the launch's size record."""
        sizes = self._evidence.sizes
        for arg in args:
            if arg.offset == self._evidence.tiling_slot:
                arg.role, arg.role_source = "tiling", "launch"
            elif (recorded := self._recorded.get(arg.offset)) and recorded.role:
                arg.role, arg.role_source = recorded.role, "size record"
        payloads = [arg for arg in args if arg.kind == "placeholder" and arg.data_size]
        if not any(arg.role == "tiling" for arg in args):
            # By custom it is a handle's first placeholder, and has the last slot among host arguments.
            candidates = [arg for arg in payloads if arg.offset not in self._slots and arg.role is None]
            indexed = [arg for arg in candidates if sizes and sizes.index_in(inline_bytes(arg, self._block))]
            for arg in indexed[:1] or (candidates[:1] if self._block.delimited else candidates[-1:]):
                arg.role, arg.role_source = "tiling", "size record" if indexed else "guess"
        for arg in payloads:
            if arg.role == "tiling":
                return self._find_index(arg, inline_bytes(arg, self._block))
        return sizes.latest_index if sizes else None

    def _find_index(self, tiling: ArgRecord, data: bytes) -> int | None:
        if found := self._evidence.sizes and self._evidence.sizes.index_in(data):
            tiling.tiling_size, index = found
            return index
        slot = self._slots.get(tiling.offset)
        capacity = slot.size if slot and slot.size else None
        if ends_in_index(data[:capacity]) and capacity:
            tiling.tiling_size = len(data[:capacity]) - INDEX_BYTES
        return None

    def _presumed_slots(self, args: list[ArgRecord]) -> dict[int, Slot]:
        """Without metadata: every word before the tiling is a tensor, as in each aclnn launch."""
        end = next((arg.offset for arg in args if arg.role == "tiling"), len(self._block.data))
        return {
            (arg.offset - self._evidence.origin) // WORD: _PRESUMED_LIST if arg.kind == "list" else _PRESUMED_TENSOR
            for arg in args
            if arg.offset < end
        }

    def _refined(self, arg: ArgRecord) -> ArgRecord:
        recorded = self._recorded.get(arg.offset)
        if recorded and arg.kind == "value":
            arg = self._as_pointer(arg, size_is_known=bool(recorded.size))
        slot = self._slots.get(arg.offset)
        if recorded and arg.kind in ("pointer", "placeholder") and arg.role != "tiling":
            self._apply(arg, "size record", recorded.size, None, recorded.shape)
        if slot is None or slot.form == "direct":
            self._apply_views(arg, slot, arg.offset)
            if slot:
                self._drop_padding(arg, slot)
        if arg.members:
            self._refine_members(arg, slot, recorded)
        return arg

    def _refine_members(self, arg: ArgRecord, slot: Slot | None, recorded: RecordedSize | None) -> None:
        listed = slot if slot and slot.form != "direct" else None
        for number, member in enumerate(arg.members):
            shape = member.shape
            if listed:
                member.access, member.access_source, member.format = arg.access, arg.access_source, listed.format
                self._apply(member, "metadata", None, listed.certain_dtype, None)
            if shape is not None and (bits := self._member_bits(member, listed)):
                self._apply(member, "descriptor", -(-math.prod(shape) * bits // 8), None, shape)
            if recorded and len(recorded.member_sizes) == len(arg.members):
                self._apply(member, "size record", recorded.member_sizes[number], None, None)
            self._apply_views(member, listed, arg.offset)

    def _member_bits(self, member: ArgRecord, slot: Slot | None) -> int | None:
        if member.dtype:
            return 8 * ITEM_SIZES[member.dtype]
        if slot and slot.element_bits:
            return slot.element_bits
        views = self._own(self._evidence.find_views(member.data_at))
        return max((view.bits for view in views if list(view.shape) == member.shape), default=None)

    def _possible_views(self, arg: ArgRecord, slot: Slot | None) -> Sequence[View]:
        """Returns the views that agree with the kernel's metadata."""
        views = self._evidence.find_views(arg.data_at)
        return [view for view in views if slot.admits(view.dtype)] if slot and views else views

    def _own(self, views: Sequence[View]) -> list[View]:
        """Returns the views of the launching thread, which cannot belong to a later launch."""
        thread = self._evidence.thread
        return [view for view in views if view.thread == thread]

    @cached_property
    def _has_all_views(self) -> bool:
        operands = self._operands(self._as_cut)
        return all(self._own(self._possible_views(arg, self._slots.get(arg.offset))) for arg in operands)

    def _operands(self, args: list[ArgRecord]) -> list[ArgRecord]:
        """The tensors for which the operator's caller would have made aclTensors."""
        pointers = [arg for arg in args if arg.kind == "pointer" and arg.data_at and arg.role is None]
        if self._slots:
            slots = ((arg, self._slots.get(arg.offset)) for arg in pointers)
            return [arg for arg, slot in slots if slot and slot.form == "direct" and slot.role in (*_ACCESS, "tensor")]
        # The last pointer of a launch with tiling may be its workspace.
        return pointers[:-1] if any(arg.role == "tiling" for arg in args) else pointers

    def _apply_views(self, arg: ArgRecord, slot: Slot | None, offset: int) -> None:
        """Comes last, so that an aclTensor is checked against all that was stated for this very launch."""
        if arg.kind != "pointer" or arg.role is not None or not arg.data_at:
            return
        views = self._possible_views(arg, slot)
        if arg.size_source in _STATED_SIZES:
            certain, likely = self._match_stated_size(arg, offset, views)
        else:
            certain, likely = self._match_guessed_size(arg, offset, views)
        if not (likely := certain if self._evidence.is_typed_later else certain or likely):
            return
        if arg.dtype is None and len(dtypes := {view.dtype for view in likely}) == 1:
            self._apply(arg, "aclCreateTensor" if certain else "guess", None, dtypes.pop(), None)
        if len(formats := {view.format for view in certain}) == 1:
            arg.format = formats.pop() or arg.format

    def _match_stated_size(self, arg: ArgRecord, offset: int, views: Sequence[View]) -> _CertainAndLikely:
        if not (views or self._evidence.strided):
            return (), ()
        stated = RecordedSize(arg.data_size, None if arg.shape is None else tuple(arg.shape))
        confirmed = [view for view in views if view.is_described_by(stated)]
        certain = self._own(confirmed)
        self._cover_strides(arg, stated, offset, confirmed, is_certain=bool(certain))
        return certain, confirmed or [view for view in self._own(views) if view.has_width_of(stated)]

    def _match_guessed_size(self, arg: ArgRecord, offset: int, views: Sequence[View]) -> _CertainAndLikely:
        if not views:
            return (), ()
        confirmed = [view for view in views if 0 <= arg.data_size - view.extent < SIZE_SLACK]
        # Where the operator's own aclTensors are alive, each operand has one.
        certain = self._own(views if self._has_all_views else confirmed)
        if certain:
            widest = max(reversed(views), key=lambda view: view.extent)
            is_sole = all((view.shape, view.dtype) == (widest.shape, widest.dtype) for view in views)
            has_shape = is_sole and widest.is_contiguous and len(widest.shape) <= MAX_RANK
            if not widest.is_contiguous:
                self._strided.add(offset)
            if widest in certain:
                self._apply(arg, "aclCreateTensor", widest.extent, None, widest.shape if has_shape else None)
        return certain, confirmed or self._own(views)

    def _cover_strides(
        self, arg: ArgRecord, stated: RecordedSize, offset: int, views: list[View], is_certain: bool
    ) -> None:
        extents = [view.extent for view in views if view.is_passed_with_strides(stated)]
        if not (extents or self._evidence.strided):
            return
        if extents:
            self._evidence.strided.note(offset, stated, max(extents))
        if is_certain and len(extents) == len(views) and len(set(extents)) == 1:
            arg.shape = None
            self._strided.add(offset)
            self._apply(arg, "aclCreateTensor", extents[0], None, None)
        elif (extents or not is_certain) and (longest := self._evidence.strided.longest_extent(offset, stated)):
            arg.shape = None
            self._strided.add(offset)
            if longest > arg.data_size and (allocation := self._find(arg.data_at)):
                arg.data_size, arg.size_source = min(longest, allocation.end - arg.data_at), "allocation"

    def _drop_padding(self, arg: ArgRecord, slot: Slot) -> None:
        if arg.size_source == "size record" and arg.shape is not None and (bits := slot.certain_bits):
            exact = math.prod(arg.shape) * bits // 8
            if exact <= arg.data_size < exact + SIZE_SLACK:
                arg.data_size = exact

    def _apply(
        self, arg: ArgRecord, source: str, size: int | None, dtype: str | None, shape: Sequence[int] | None
    ) -> None:
        """Takes from one source the facts that fit the memory, and drops an earlier shape that no longer fits."""
        if arg.kind == "pointer" and not arg.data_at:
            return
        if size is not None and size >= 0:
            allocation = self._find(arg.data_at) if arg.kind == "pointer" else None
            room = allocation.end - arg.data_at if allocation else size if arg.kind == "pointer" else arg.data_size
            if size > room + SIZE_SLACK:
                return
            if arg.kind == "pointer" or arg.role != "tiling":
                arg.data_size, arg.size_source = min(size, room), source
        if dtype in ITEM_SIZES:
            arg.dtype, arg.type_source = dtype, source
        if shape is not None:
            arg.shape = list(shape)
        if arg.shape is not None and arg.dtype and arg.size_source != "allocation":
            exact = math.prod(arg.shape) * ITEM_SIZES[arg.dtype]
            if exact <= arg.data_size < exact + SIZE_SLACK:
                arg.data_size = exact
            else:
                arg.shape = None

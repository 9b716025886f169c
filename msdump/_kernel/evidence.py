"""Reads an argument block with all that is known without the user's help. Weaker sources are applied first."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msdump._format import Access, ArgBlock, ArgRecord, Role
from msdump._kernel.arguments import WORD, FindAllocation, cut_block, inline_bytes, pointer_at
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.members import list_members, scanned_pointers
from msdump._kernel.size_records import (
    INDEX_BYTES,
    RecordedSize,
    SizeRecords,
    dfx_sizes,
    ends_in_index,
    exception_sizes,
)
from msdump._kernel.slots import Slot

_ACCESS: dict[str, Access] = {"input": "in", "output": "out"}
_ROLES: dict[str, Role] = {"tiling": "tiling", "workspace": "workspace"}
# Operators round a size up to a 32-byte block, and may add one.
_SIZE_SLACK = 64


@dataclass(frozen=True)
class TensorHint:
    size: int
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    format: str | None = None


@dataclass
class Evidence:
    find: FindAllocation
    find_tensor: Callable[[int], TensorHint | None] = lambda _address: None
    slots: Sequence[Slot] = ()
    sizes: SizeRecords | None = None
    # The offset that the launch call names as tiling.
    tiling_slot: int | None = None
    # Where slot 0 is in the block.
    origin: int = 0


class Observer:
    def __init__(self, block: ArgBlock, evidence: Evidence) -> None:
        self._block = block
        self._evidence = evidence
        self._find = evidence.find
        fits = evidence.origin + WORD * len(evidence.slots) <= len(block.data)
        self._slots = {self._offset(number): slot for number, slot in enumerate(evidence.slots) if fits}
        self._recorded: dict[int, RecordedSize] = {}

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
            self._recorded = self._by_offset(dfx_sizes(self._evidence.sizes.dfx.get(index, ()), slots))
            scalars = (self._recorded.get(arg.offset) for arg in args if arg.kind == "value")
            if not self._slots and any(recorded and recorded.size for recorded in scalars):
                self._recorded = {}  # the presumed slots were wrong, or it is another launch's record
        return [self._refined(arg) for arg in args]

    def follow(self, arg: ArgRecord, data: bytes, top_level: bool) -> None:
        """Finds the pointers in a tensor, given its first bytes."""
        slot = self._slots.get(arg.offset) if top_level else None
        self._find_members(arg, data, slot)
        self._refine_members(arg, slot, self._recorded.get(arg.offset) if top_level else None)
        if arg.role == "tiling":
            self._find_index(arg, data)

    def holds_pointers(self, arg: ArgRecord) -> bool:
        sources = (self._slots.get(arg.offset), self._recorded.get(arg.offset))
        return arg.role == "tiling" or any(source and source.form != "direct" for source in sources)

    def _offset(self, slot_number: int) -> int:
        return self._evidence.origin + WORD * slot_number

    def _by_offset(self, sizes: Mapping[int, RecordedSize]) -> dict[int, RecordedSize]:
        return {self._offset(number): size for number, size in sizes.items()}

    def _as_pointer(self, arg: ArgRecord, size_is_known: bool) -> ArgRecord:
        """A word that points nowhere known is worth following only if it is null, or something gives its size."""
        if arg.kind == "value" and arg.size == WORD:
            pointer = pointer_at(self._block.data, arg.offset, self._find)
            if size_is_known or not pointer.data_at:
                pointer.name, pointer.role, pointer.role_source = arg.name, arg.role, arg.role_source
                return pointer
        return arg

    def _with_slot(self, arg: ArgRecord, slot: Slot) -> ArgRecord:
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
            # Variants that differ only in an optional tensor share a binary, so its listed type may be wrong.
            self._apply(arg, "metadata", slot.size, None if slot.optional else slot.dtype, slot.shape)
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
            (arg.offset - self._evidence.origin) // WORD: Slot("tensor", "list" if arg.kind == "list" else "direct")
            for arg in args
            if arg.offset < end
        }

    def _refined(self, arg: ArgRecord) -> ArgRecord:
        recorded = self._recorded.get(arg.offset)
        if recorded:
            arg = self._as_pointer(arg, size_is_known=bool(recorded.size))
        self._apply_hint(arg)
        if recorded and arg.kind in ("pointer", "placeholder") and arg.role != "tiling":
            self._apply(arg, "size record", recorded.size, None, recorded.shape)
        self._refine_members(arg, self._slots.get(arg.offset), recorded)
        return arg

    def _refine_members(self, arg: ArgRecord, slot: Slot | None, recorded: RecordedSize | None) -> None:
        is_list = slot is not None and slot.form != "direct"
        for number, member in enumerate(arg.members):
            shape = member.shape
            if slot and is_list:
                member.access, member.access_source, member.format = arg.access, arg.access_source, slot.format
                self._apply(member, "metadata", None, None if slot.optional else slot.dtype, None)
            self._apply_hint(member)
            bits = 8 * ITEM_SIZES[member.dtype] if member.dtype else slot and slot.element_bits
            if shape is not None and bits:
                self._apply(member, "descriptor", -(-math.prod(shape) * bits // 8), None, shape)
            if recorded and len(recorded.member_sizes) == len(arg.members):
                self._apply(member, "size record", recorded.member_sizes[number], None, None)

    def _apply_hint(self, arg: ArgRecord) -> None:
        if arg.kind == "pointer" and arg.role is None and (hint := self._evidence.find_tensor(arg.data_at)):
            self._apply(arg, "aclCreateTensor", hint.size, hint.dtype, hint.shape)
            arg.format = hint.format or arg.format

    def _apply(
        self, arg: ArgRecord, source: str, size: int | None, dtype: str | None, shape: Sequence[int] | None
    ) -> None:
        """Takes from one source whatever fits the memory, and drops an older shape that no longer does."""
        if arg.kind == "pointer" and not arg.data_at:
            return
        if size is not None and size >= 0:
            allocation = self._find(arg.data_at) if arg.kind == "pointer" else None
            room = allocation.end - arg.data_at if allocation else size if arg.kind == "pointer" else arg.data_size
            if size > room + _SIZE_SLACK:
                return
            if arg.kind == "pointer" or arg.role != "tiling":
                arg.data_size, arg.size_source = min(size, room), source
        if dtype in ITEM_SIZES:
            arg.dtype, arg.type_source = dtype, source
        if shape is not None:
            arg.shape = list(shape)
        if arg.shape is not None and arg.dtype and arg.size_source != "allocation":
            exact = math.prod(arg.shape) * ITEM_SIZES[arg.dtype]
            if exact <= arg.data_size < exact + _SIZE_SLACK:
                arg.data_size = exact
            else:
                arg.shape = None

"""Describes a row with the help of its template, which is the first launch of its kind."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec.structs import replace

from msdump import _format as fmt
from msdump._arguments.block import WORD, is_word_aligned
from msdump._arguments.describing import KernelFacts, LaunchFacts, describe
from msdump._arguments.members import words_of
from msdump._arguments.operator_tensors import apply_tensors, flaw_in_tensors
from msdump._arguments.parameters import TypedParameter
from msdump._arguments.signature import MAX_ARGUMENTS, ArgSpec, Signature, TilingSpec
from msdump._arguments.size_records import INDEX_MARK, flaw_in_size_records, read_size_records
from msdump._arguments.views import StridedHistory, flaw_in_views
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.slots import Slot
from msdump._store.records import flaw_in
from msdump._store.rows import MAX_ROW_BYTES, RowMemory, StoredRows
from msdump._tiling.layout import MAX_NAME_LENGTH, Layout
from msdump._units import format_size

_MAX_BLOCK_BYTES = 2 * MAX_ROW_BYTES
_MAX_PLACES = 2
_MAX_SLOTS = _MAX_BLOCK_BYTES // WORD
_MAX_REMEMBERED_WORDS = 1 << 17
# What a remembered record weighs besides its words.
_RECORD_WORDS = 16


@dataclass(frozen=True)
class _StoredTiling(TilingSpec):
    stored: Layout | None = None

    @cached_property
    def layout(self) -> Layout:
        assert self.stored is not None
        return self.stored


class Descriptions(dict[Hashable, fmt.LaunchRecord]):
    """Programs repeat themselves, and rows whose words mean the same share one list of arguments."""

    _words = 0

    def remember(self, key: Hashable, record: fmt.LaunchRecord, words: int) -> None:
        self._words += words + _RECORD_WORDS
        if self._words > _MAX_REMEMBERED_WORDS:
            self.clear()
            self._words = words + _RECORD_WORDS
        self[key] = record


class Kind:
    """What the rows of one template share."""

    def __init__(self, record: fmt.LaunchRecord, template: fmt.Template, kernel: KernelFacts) -> None:
        self.head = replace(record, block=None, args=[], allocations=[], template=None)
        self.head.tiling_layout = kernel.tiling_layout
        self._template = template
        self._kernel = kernel
        block = template.block or fmt.ArgBlock(b"", [])
        self._places = [(slice(to, to + size), slice(at, at + size)) for to, at, size in template.places]
        fixed = [param.offset for param in block.params if param.placeholder]
        self._fixed = [slice(at, at + WORD) for at in (*fixed, *(slot.offset for slot in block.system_slots))]
        # A signature may take a size from any number, and a list's descriptor is made of numbers.
        self._reads_numbers = bool(kernel.signature) or any(slot.form == "list" for slot in kernel.slots)

    def flaw_in(self, row: fmt.Row) -> str | None:
        if len(row.data) != self._template.size:
            return "a row does not fit its template"
        if not (row.views or row.sizes or row.tensors):
            return None
        if len(row.data) + len(row.views) + len(row.sizes) + len(row.tensors) > MAX_ROW_BYTES:
            return f"a row is larger than the limit of {format_size(MAX_ROW_BYTES)}"
        return flaw_in_views(row.views) or flaw_in_size_records(row.sizes) or flaw_in_tensors(row.tensors)

    def block_data(self, own: bytes, model: fmt.ArgBlock) -> bytes:
        data = bytearray(model.data)
        for place, source in self._places:
            data[place] = own[source]
        for slot in self._fixed:
            data[slot] = model.data[slot]
        return bytes(data)

    def described(
        self, head: fmt.LaunchRecord, row: fmt.Row, memory: RowMemory, known: Descriptions
    ) -> fmt.LaunchRecord:
        if (model := self._template.block) is None:
            return head
        data, key = self.block_data(row.data, model), None
        if not (self._reads_numbers or row.sizes or INDEX_MARK in data):
            key = (self, row.views, row.tensors, *memory.meanings(words_of(data)))
            if like := known.get(key):
                return _repeated(like, head, data)
        record, block = replace(head), replace(model, data=data)
        sizes = read_size_records(row.sizes) if row.sizes else None
        tiling_slot, system = self._template.tiling_slot, memory.system_addresses
        facts = LaunchFacts(block, tiling_slot, row.views, sizes, memory.find, system, StridedHistory())
        facts.is_typed_later = bool(row.tensors)
        observer = describe(record, self._kernel, facts)[0]
        if row.tensors:
            apply_tensors(record, observer.operands(), row.tensors, may_grow=True)
        if flaw := flaw_in(record):
            raise MsdumpError(f"the arguments of launch {record.number} cannot be read: {flaw}")
        if key and not any(arg.members for arg in record.args):
            known.remember(key, record, len(data) // WORD + (len(row.views) + len(row.tensors)) // WORD)
        return record


def _repeated(like: fmt.LaunchRecord, head: fmt.LaunchRecord, data: bytes) -> fmt.LaunchRecord:
    assert like.block is not None
    for slot in like.block.system_slots:
        data = data[: slot.offset] + bytes(WORD) + data[slot.offset + WORD :]
    block = replace(like.block, data=data)
    record = replace(like, number=head.number, time_ns=head.time_ns, block_dim=head.block_dim, block=block)
    record.executions_before, record.call = head.executions_before, head.call
    return record


class ListedLaunch:
    """A row that has not been described yet."""

    __slots__ = ("_kind", "_known", "_position", "_rows", "head")

    def __init__(self, kind: Kind, rows: StoredRows, position: int, known: Descriptions) -> None:
        number, block_dim = rows.numbers[position], rows.rows[position].block_dim
        # The record without its block, arguments, allocations and notes on them.
        self.head = replace(kind.head, number=number, time_ns=rows.times[position], block_dim=block_dim)
        self.head.executions_before = rows.executions_before
        if (offset := rows.rows[position].call_offset) is not None:
            self.head.call = max(self.head.launch_number - offset, 0)
        self._kind = kind
        self._rows = rows
        self._position = position
        self._known = known

    def described(self) -> fmt.LaunchRecord:
        rows, position = self._rows, self._position
        return self._kind.described(self.head, rows.rows[position], rows.memory_of(position), self._known)


def read_kind(record: fmt.LaunchRecord) -> Kind | str:
    """Returns the kind, or the reason why this record cannot be a template. The writer uses this check too."""
    if (template := record.template) is None or record.dump:
        return "it is not a template"
    try:
        slots = msgspec.convert(template.slots, tuple[Slot, ...])
        specs = msgspec.convert(template.signature, tuple[ArgSpec, ...])
        parameters = msgspec.convert(template.parameters, tuple[TypedParameter, ...])
        tiling = None if template.tiling is None else _StoredTiling(stored=msgspec.convert(template.tiling, Layout))
        signature = Signature(None, specs, tiling) if specs or tiling else None
    except (msgspec.ValidationError, ValueError, MsdumpError, RecursionError) as error:
        return str(error)[:200]
    if len(slots) > _MAX_SLOTS or not all(map(_is_sound_slot, slots)):
        return "its metadata is out of range"
    if len(parameters) > MAX_ARGUMENTS or not _are_sound_parameters(parameters):
        return "its parameters are out of range"
    if not all(map(_is_sound_spec, specs)):
        return "its signature has pointers, an unknown type or too long a dimension"
    if template.size > MAX_ROW_BYTES or not (template.block is None or _is_sound_block(template, template.block)):
        return "its argument block is too large, is not aligned, or has a part that lies outside it"
    return Kind(record, template, KernelFacts(slots, signature, template.tiling_layout, template.max_guess, parameters))


def _are_sound_parameters(parameters: tuple[TypedParameter, ...]) -> bool:
    ends = [0, *(each.offset + each.size for each in parameters)]
    return all(
        each.offset >= end
        and 0 < each.size <= _MAX_BLOCK_BYTES
        and (each.dtype is None or each.dtype in ITEM_SIZES)
        and (each.size == WORD if each.is_pointer else each.size == ITEM_SIZES.get(each.dtype or "", each.size))
        for each, end in zip(parameters, ends, strict=False)
    )


def _is_sound_slot(slot: Slot) -> bool:
    numbers = (slot.size or 0, slot.element_bits or 0, *(slot.shape or ()))
    return len(slot.shape or ()) <= fmt.MAX_RANK and min(numbers) >= 0 and not max(numbers) >> 64


def _is_sound_spec(spec: ArgSpec) -> bool:
    """A signature's `pointers` may lie at any offset, and a line knows the allocations of aligned words only."""
    is_short = all(len(dimension) <= MAX_NAME_LENGTH for dimension in spec.shape or ())
    return not spec.pointers and is_short and (spec.dtype is None or spec.dtype in ITEM_SIZES)


def _is_sound_block(template: fmt.Template, block: fmt.ArgBlock) -> bool:
    size = len(block.data)
    parts = [(slot.offset, WORD) for slot in block.system_slots]
    for param in block.params:
        parts += [(param.offset, max(param.size, WORD if param.placeholder else 1))]
        parts += [(param.data_offset, param.data_size)] * param.placeholder
    return (
        size <= _MAX_BLOCK_BYTES
        and is_word_aligned(block)
        and all(start + length <= size for start, length in parts)
        # Parts that overlap would multiply the work.
        and sum(length for _, length in parts) <= 2 * size
        and len(template.places) <= _MAX_PLACES
        and all(
            to + length <= size
            and at + length <= template.size
            and not (to % WORD or at % WORD or (length % WORD and to + length < size))
            for to, at, length in template.places
        )
    )

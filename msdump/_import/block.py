"""Lays an imported launch's arguments out as a block."""

import math
import struct
from collections.abc import Sequence

from msdump._arguments.allocations import Allocations
from msdump._arguments.block import WORD, FindAllocation, align
from msdump._arguments.members import scanned_pointers
from msdump._arguments.size_records import INDEX_BYTES, ends_in_index
from msdump._format import Allocation, ArgBlock, ArgRecord, Param, SystemSlot
from msdump._import.foreign import Argument, Buffer, Null, Scalar, System, TensorList, Unusable
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.slots import Slot

_SOURCE = "import"
# The device compiler aligns every parameter to at least this.
_MIN_ALIGNMENT = 4
# Kernels read their tiling in whole blocks of this size.
_PAYLOAD_UNIT = 32
# A larger tiling stays in device memory, since a launch call limits the block.
_MAX_INLINE_TILING = 16 << 10
_FIRST_ADDRESS = 0x1200_0000_0000
_SPACING = 2 << 20
_MAX_ADDRESS = 1 << 63


def slot_offsets(args: Sequence[Argument]) -> list[int]:
    """Returns the offset of each argument, followed by the end of the last argument."""
    offsets, end = [], 0
    for arg in args:
        size = len(arg.data) if isinstance(arg, Scalar) else WORD
        offsets.append(align(end, max(size, _MIN_ALIGNMENT)))
        end = offsets[-1] + size
    return [*offsets, align(end, _MIN_ALIGNMENT)]


def is_inline(buffer: Buffer) -> bool:
    return buffer.role == "tiling" and buffer.size <= _MAX_INLINE_TILING


def allocate(buffers: Sequence[Buffer]) -> list[Allocation]:
    """Gives an address to each buffer that has none. Buffers that overlapped on the device share an allocation."""
    free = max((buffer.address + buffer.size for buffer in buffers if buffer.address), default=_FIRST_ADDRESS)
    if free >= _MAX_ADDRESS:
        raise Unusable("a buffer has an address that is not a valid device address, so the file may be damaged")
    for buffer in buffers:
        if buffer.address is None:
            buffer.address = align(free, _SPACING) + _SPACING
            free = buffer.address + buffer.size
    allocations: list[Allocation] = []
    for start, size in sorted((buffer.address or 0, buffer.size) for buffer in buffers):
        if allocations and (start < allocations[-1].end or start == allocations[-1].address):
            last = allocations.pop()
            start, size = last.address, max(last.end, start + size) - last.address
        allocations.append(Allocation(start, size))
    return allocations


def build_block(
    args: Sequence[Argument], allocations: Sequence[Allocation], slots: Sequence[Slot]
) -> tuple[ArgBlock, list[ArgRecord]]:
    *offsets, end = slot_offsets(args)
    find = Allocations(allocations).find
    data = bytearray(align(end, WORD))
    block = ArgBlock(b"", [], [])
    records = []
    for offset, arg in zip(offsets, args, strict=True):
        if isinstance(arg, System):
            block.system_slots.append(SystemSlot(offset, arg.kind))
            continue
        record = _place(arg, offset, data, find)
        records.append(record)
        last = block.params[-1] if block.params else None
        if record.kind in ("placeholder", "list"):
            block.params.append(Param(offset, WORD, True, record.data_at, record.data_size))
        elif last and not last.placeholder and offset - last.offset - last.size < WORD:
            # One run, so that a signature can cut it anew.
            last.size = offset + record.size - last.offset
        else:
            block.params.append(Param(offset, record.size))
    block.data = bytes(data)
    if WORD * len(slots) == align(end, WORD):
        for record in records:
            _add_metadata(record, slots[record.offset // WORD])
    return block, records


def _place(arg: Argument, offset: int, data: bytearray, find: FindAllocation) -> ArgRecord:
    if isinstance(arg, Scalar):
        size = len(arg.data)
        data[offset : offset + size] = arg.data
        return ArgRecord(
            "value", offset, size, offset, size, _SOURCE, dtype=arg.dtype, type_source=arg.dtype and _SOURCE
        )
    if isinstance(arg, Null):
        return ArgRecord("pointer", offset, WORD, 0, 0, _SOURCE, arg.name)
    if isinstance(arg, TensorList):
        record = ArgRecord("list", offset, WORD, _append(data, arg.descriptor), len(arg.descriptor), _SOURCE)
        record.members = [_pointer(member, place) for place, member in arg.members.items()]
    else:
        assert isinstance(arg, Buffer)
        record = _pointer(arg, offset)
        if is_inline(arg) and arg.contents:
            tiling = arg.contents.read_all()
            record.kind, record.data_at = "placeholder", _append(data, tiling)
            record.tiling_size = len(tiling) - INDEX_BYTES if ends_in_index(tiling) else None
            record.members = scanned_pointers(tiling, find)
    struct.pack_into("<Q", data, offset, record.data_at)
    return record


def _append(data: bytearray, payload: bytes) -> int:
    start = len(data)
    data += payload.ljust(align(len(payload) or 1, _PAYLOAD_UNIT), b"\0")
    return start


def _pointer(buffer: Buffer, offset: int) -> ArgRecord:
    record = ArgRecord("pointer", offset, WORD, buffer.address or 0, buffer.size, _SOURCE, buffer.name)
    record.shape, record.format = buffer.shape, buffer.format
    if buffer.dtype:
        _set_type(record, buffer.dtype, _SOURCE)
    if buffer.access:
        record.access, record.access_source = buffer.access, _SOURCE
    if buffer.role:
        record.role, record.role_source = buffer.role, _SOURCE
    return record


def _set_type(record: ArgRecord, dtype: str, source: str) -> None:
    """Bytes beyond the shape are padding, which stays in the saved region."""
    exact = None if record.shape is None else math.prod(record.shape) * ITEM_SIZES[dtype]
    if exact is None or exact <= record.data_size:
        record.dtype, record.type_source = dtype, source
        if exact is not None and record.data_size - exact < 2 * _PAYLOAD_UNIT:
            record.data_size = exact


def _add_metadata(record: ArgRecord, slot: Slot) -> None:
    """Uses the binary's metadata only for facts that the dump does not give."""
    record.name = record.name or slot.name
    if record.kind != "pointer" or not record.data_at or record.role or slot.form != "direct":
        return
    record.format = record.format or slot.format
    if record.shape is None and slot.shape is not None and slot.size == record.data_size:
        record.shape = list(slot.shape)
    if record.dtype is None and slot.dtype in ITEM_SIZES and slot.certain_dtype:
        _set_type(record, slot.dtype, "metadata")
    if slot.role == "workspace":
        record.role, record.role_source = "workspace", "metadata"
    elif slot.role in ("input", "output") and record.access is None:
        record.access, record.access_source = "in" if slot.role == "input" else "out", "metadata"

"""CANN's exception dump: the buffers of a kernel that faulted."""

import math
import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

from msdump import _reasons as reasons
from msdump._arguments.block import WORD, word_at
from msdump._format import MAX_RANK, Access, Reason
from msdump._import.exception_header import DTYPES, read_header
from msdump._import.exception_log import Log, read_log
from msdump._import.foreign import (
    Argument,
    Buffer,
    Extent,
    ForeignLaunch,
    Gap,
    Null,
    Scalar,
    TensorList,
    Unusable,
    check_count,
    check_size,
)
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.tensor_types import FORMATS

NAME = re.compile(r"exception_info\.([0-9]{1,10})\.[0-9]+\.[0-9]+")

# Values of `input_type`.
_GENERAL, _TILING = 1, 7


def read_exception_dump(path: Path) -> ForeignLaunch:
    header, start = read_header(path)
    check_count(len(header.input) + len(header.output) + len(header.space))
    log = read_log(header.dfx_message.decode(errors="replace"))
    notes = [reasons.AFTER_FAULT]
    if header.op_name:
        notes.append(reasons.OPERATOR.given(header.op_name[:200].decode(errors="replace")))
    by_slot = _buffers(path, header, start, log, notes)
    if not header.dfx_message and list(by_slot) == [0] and len(by_slot[0]) > 1:
        raise Unusable(
            "its buffers have no slot numbers, so it looks like an ordinary data dump: give an exception dump"
        )
    check_count(max((*by_slot, *log.slots)) + 1)
    if log.words and max((*by_slot, *log.slots)) >= len(log.words):
        raise Unusable("it has a buffer for a slot beyond its argument block: is it damaged?")
    _mark_unlabelled_tiling(header, by_slot, log, notes)
    named = NAME.fullmatch(path.name)
    folder = path.absolute().parent
    return ForeignLaunch(
        "exception dump",
        path,
        _arguments(by_slot, log, notes),
        has_every_slot=True,
        faulted=True,
        device=int(folder.name)
        if folder.parent.name == "data-dump" and re.fullmatch("[0-9]{1,4}", folder.name)
        else None,
        stream=int(named[1]) if named else 0,
        time_ns=header.dump_time * 1000 if 0 < header.dump_time * 1000 < 1 << 63 else None,
        notes=notes,
    )


def _buffers(path: Path, header: Any, offset: int, log: Log, notes: list[Reason]) -> dict[int, list[Buffer]]:
    # Inputs sized by rtSetExceptionExtInfo come last. Metadata gives the same type to some, which stay in place.
    early: list[tuple[Any, Buffer]] = []
    late: list[tuple[Any, Buffer]] = []
    for entry in header.input:
        if entry.input_type == _TILING:
            early.append((entry, Buffer(entry.size, None, role="tiling")))
        else:
            is_general = entry.input_type == _GENERAL
            is_late = is_general and not log.from_metadata and not entry.shape.dim
            (late if is_late else early).append((entry, _tensor(entry, None if is_general else "in", notes)))
    early += [(entry, _tensor(entry, "out", notes)) for entry in header.output]
    early += [(entry, Buffer(entry.size, None, role="workspace")) for entry in header.space]
    if early and late:
        notes.append(reasons.INPUTS_FROM_END)
    by_slot = defaultdict(list)
    for entry, buffer in early + late:
        check_size(buffer.size, f"the buffer of slot {entry.arg_index}")
        buffer.contents = Extent(path, offset, buffer.size)
        offset += buffer.size
        by_slot[entry.arg_index].append(buffer)
    if not by_slot:
        raise Unusable("its header lists no buffers: is it an exception dump?")
    if offset != (length := path.stat().st_size):
        raise Unusable(f"it has {length} bytes, but its header describes {offset}: the file is incomplete or damaged")
    return dict(by_slot)


def _tensor(entry: Any, access: Access | None, notes: list[Reason]) -> Buffer:
    dtype, shape = DTYPES.get(entry.data_type), list(entry.shape.dim[: MAX_RANK + 1])
    if entry.data_type and dtype is None:
        notes.append(reasons.UNKNOWN_TYPE_NUMBER.given(entry.arg_index, entry.data_type))
    bits = 8 * ITEM_SIZES[dtype] if dtype else 1
    fits = len(shape) <= MAX_RANK and max(shape, default=0) < 1 << 63 and math.prod(shape) * bits <= 8 * entry.size
    if shape and not fits:
        notes.append(reasons.SHAPE_UNUSED.given(entry.arg_index, entry.size))
    # An unset format reads as NCHW, and only writers that know the type set it.
    layout = FORMATS.get(entry.format, f"format {entry.format}") if entry.data_type else None
    return Buffer(entry.size, None, None, dtype, shape if shape and fits else None, layout, access)


def _mark_unlabelled_tiling(header: Any, by_slot: dict[int, list[Buffer]], log: Log, notes: list[Reason]) -> None:
    """With rtSetExceptionExtInfo the tiling is the last input, and the log gives it no index."""
    if log.slots and not log.from_metadata and header.input and (last := header.input[-1]).input_type == _GENERAL:
        buffers = by_slot[last.arg_index]
        if last.arg_index not in log.slots and len(buffers) == 1:
            buffers[0].role = "tiling"
            notes.append(reasons.TILING_BY_PLACE.given(last.arg_index))


def _arguments(by_slot: dict[int, list[Buffer]], log: Log, notes: list[Reason]) -> list[Argument]:
    block = struct.pack(f"<{len(log.words)}Q", *log.words)
    known = max((*by_slot, *log.slots)) + 1
    args: dict[int, Argument] = {}
    # Where the block was on the device, as shown by data that lies inside it.
    base = None
    for slot in range(known):
        buffers, logged = by_slot.get(slot, []), log.slots.get(slot)
        addresses = logged.addresses if logged else []
        address = log.words[slot] if log.words else addresses[0] if addresses else None
        is_unlogged_list = bool(
            buffers and log.slots and not logged and buffers[0].role is None and not buffers[0].access
        )
        if len(buffers) > 1 or is_unlogged_list or (logged and logged.is_list and address):
            args[slot], offset = _tensor_list(slot, buffers, addresses, block, known)
            base = log.words[slot] - offset
        elif buffers and logged and logged.what == "mc2":
            args[slot] = buffers[0]
            notes.append(reasons.PEER_CONTEXT.given(slot))
        elif buffers:
            args[slot] = buffer = buffers[0]
            buffer.address = address or None
            if address and (found := _offset_of_tiling(buffer, block, known)):
                base = address - found
        elif logged and address == 0:
            args[slot] = Null()
    inside = [log.words[slot] - base for slot in args] if base is not None else []
    end = min((offset for offset in inside if known * WORD <= offset < len(block)), default=len(block))
    check_count(count := max(known, end // WORD))
    rest = (Scalar(block[slot * WORD : (slot + 1) * WORD]) if block else Gap() for slot in range(count))
    return [args.get(slot, other) for slot, other in enumerate(rest)]


def _offset_of_tiling(buffer: Buffer, block: bytes, slots: int) -> int | None:
    if buffer.role != "tiling" or buffer.contents is None or not WORD <= buffer.size <= len(block):
        return None
    # The log leaves out a last part of a word.
    offset = block.rfind(buffer.contents.read_all()[: buffer.size // WORD * WORD], slots * WORD)
    return offset if offset > 0 and offset % WORD == 0 else None


def _tensor_list(
    slot: int, buffers: list[Buffer], addresses: list[int], block: bytes, slots: int
) -> tuple[TensorList, int]:
    """Finds the descriptor in the block by its table of addresses, and also returns its offset."""
    pointers = struct.pack(f"<{len(addresses)}Q", *addresses)
    table = block.find(pointers, slots * WORD) if addresses else -1
    if table > 0 and table % WORD == 0 and len(buffers) == sum(map(bool, addresses)):
        for start in range(table - WORD, slots * WORD - 1, -WORD):
            if word_at(block, start) == table - start:
                places = [table - start + WORD * number for number, address in enumerate(addresses) if address]
                for buffer, address in zip(buffers, filter(None, addresses), strict=True):
                    buffer.address = address
                descriptor = block[start : table + len(pointers)]
                return TensorList(descriptor, dict(zip(places, buffers, strict=True))), start
    raise Unusable(
        f"slot {slot} is a list of tensors, and the dump lacks the descriptor that the kernel reads: "
        "capture the fault with `msdump run --mode flight`"
    )

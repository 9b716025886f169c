"""Types a launch's arguments from the record in which aclnn describes that launch.

The record has no addresses, so its tensors are matched to the slots in order. It comes after the launch, and so this
is the last step of describing.
"""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msdump._arguments.block import WORD, word_at
from msdump._arguments.size_records import RecordedSize
from msdump._arguments.views import SIZE_SLACK
from msdump._format import ArgRecord, LaunchRecord
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.slots import Slot
from msdump._kernel.tensor_types import DTYPES, FORMATS

SOURCE = "operator record"
_MAX_RANK = 8
# Whether it is an output, its format, its type, and its dimensions padded with 0.
TENSOR = struct.Struct(f"<III{_MAX_RANK}I")
# The byte before the tensors. A generated operator lists the tensors that are absent too.
WITH_ABSENT, ONLY_PRESENT = b"\1", b"\0"
_ABSENT_TYPE = 28
_TENSOR_ROLES = ("input", "output", "tensor")
_ACCESS = ("in", "out")


class _Tensor(NamedTuple):
    is_output: bool
    is_absent: bool
    dtype: str | None
    format: str | None
    # A last dimension of 0 looks like padding, and those past the eighth are missing.
    shape: tuple[int, ...]
    # None for a type that is not known here.
    size: int | None


class Operands(NamedTuple):
    """What describing has found out about the slots, by their offsets."""

    slots: Mapping[int, Slot]
    recorded: Mapping[int, RecordedSize]
    # They may hold a view that is passed with its strides, whose shape is not the order of its bytes.
    strided: set[int]
    empty_tensors: int


class _Place(NamedTuple):
    arg: ArgRecord
    is_null: bool
    recorded: RecordedSize | None
    is_strided: bool


def flaw_in_tensors(data: bytes) -> str | None:
    return "an operator record is incomplete" if data and (len(data) - 1) % TENSOR.size else None


def apply_tensors(record: LaunchRecord, operands: Operands, data: bytes, *, may_grow: bool) -> bool:
    """Returns False, and changes nothing, if the tensors do not match the slots. A cut guess grows only if allowed."""
    if not (tensors := _read(data)) or record.block is None:
        return True
    places = list(_places(record, operands))
    if data[:1] != WITH_ABSENT:
        places, tensors = _present(places, operands.empty_tensors), tuple(t for t in tensors if not t.is_absent)
    pairs = _matched(places, tensors)
    for place, tensor in pairs or ():
        arg = place.arg
        room = arg.data_size
        if may_grow and arg.cut:
            room = max(
                (each.end - arg.data_at for each in record.allocations if each.address <= arg.data_at < each.end),
                default=room,
            )
        _apply(arg, tensor, room, is_strided=place.is_strided)
    return pairs is not None


@lru_cache(maxsize=1024)
def _read(data: bytes) -> tuple[_Tensor, ...]:
    tensors = []
    for is_output, format_code, code, *shape in TENSOR.iter_unpack(data[1:]):
        while shape and not shape[-1]:
            shape.pop()
        dtype, bits = DTYPES.get(code, (None, 0))
        size = -(-math.prod(shape) * bits // 8) if bits else None
        # The higher bytes of a format hold its details.
        layout = FORMATS.get(format_code & 0xFF)
        tensors.append(_Tensor(bool(is_output), code == _ABSENT_TYPE, dtype, layout, tuple(shape), size))
    return tuple(tensors)


def _places(record: LaunchRecord, operands: Operands) -> Iterator[_Place]:
    assert record.block is not None
    for arg in record.args:
        slot = operands.slots.get(arg.offset)
        if arg.role or arg.size != WORD:
            return
        if operands.slots and not (slot and slot.role in _TENSOR_ROLES):
            continue
        is_strided = arg.offset in operands.strided
        if arg.kind == "list" or (arg.kind == "placeholder" and slot and slot.form != "direct"):
            for member in arg.members:
                stated = RecordedSize(member.data_size) if member.size_source == "size record" else None
                yield _Place(member, not member.data_at, stated, is_strided)
        else:
            is_null = arg.kind != "placeholder" and not word_at(record.block.data, arg.offset)
            yield _Place(arg, is_null, operands.recorded.get(arg.offset), is_strided)


def _present(places: list[_Place], empty_tensors: int) -> list[_Place]:
    """An empty tensor may be null although it is present. If it could be any of several, no slot is sure."""
    addressed = [each for each in places if not each.is_null]
    unplaced = empty_tensors - sum(each.recorded is not None and each.recorded.size == 0 for each in addressed)
    if unplaced <= 0:
        return addressed
    return places if unplaced == len(places) - len(addressed) else []


def _matched(places: list[_Place], tensors: Sequence[_Tensor]) -> list[tuple[_Place, _Tensor]] | None:
    is_left_over = any(each.arg.access_source == "metadata" and not each.is_null for each in places[len(tensors) :])
    if len(places) < len(tensors) or is_left_over:
        return None
    pairs = [(place, tensor) for place, tensor in zip(places, tensors, strict=False) if not place.is_null]
    return pairs if all(_fits(*pair) for pair in pairs) else None


def _fits(place: _Place, tensor: _Tensor) -> bool:
    arg, stated = place.arg, place.recorded.size if place.recorded else None
    if tensor.is_absent or (arg.access_source == "metadata" and arg.access != _ACCESS[tensor.is_output]):
        return False
    if not stated or tensor.size is None or len(tensor.shape) == _MAX_RANK:
        return True
    return 0 <= stated - tensor.size < SIZE_SLACK


def _apply(arg: ArgRecord, tensor: _Tensor, room: int, *, is_strided: bool) -> None:
    if arg.kind == "value" or tensor.size is None or "signature" in (arg.type_source, arg.size_source):
        return
    arg.dtype, arg.type_source = tensor.dtype, SOURCE if tensor.dtype else None
    arg.format = tensor.format or arg.format
    # An operator may write to its inputs, so those stay as they were.
    if tensor.is_output and arg.access is None:
        arg.access, arg.access_source = "out", SOURCE
    is_guess = arg.size_source == "allocation"
    is_whole = len(tensor.shape) < _MAX_RANK or (not is_guess and len(arg.shape or ()) <= _MAX_RANK)
    if is_whole and not is_strided and tensor.size <= room and (is_guess or room - tensor.size < SIZE_SLACK):
        arg.shape, arg.data_size, arg.cut = list(tensor.shape), tensor.size, False
        arg.size_source = SOURCE if is_guess else arg.size_source
    elif arg.shape is not None and arg.dtype:
        size = math.prod(arg.shape) * ITEM_SIZES[arg.dtype]
        if 0 <= arg.data_size - size < SIZE_SLACK:
            arg.data_size = size
        else:
            arg.shape = None

"""The layout of a tiling struct, as stored in captures, and the values that it gives to bytes."""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, product
from typing import Any

import msgspec

from msdump._errors import MsdumpError

# Of structs within structs; an array may have as many dimensions.
MAX_DEPTH = 16
# Numbers and structs, with each array element counted.
MAX_VALUES = 1 << 18
MAX_SIZE = 1 << 30
MAX_NAME_LENGTH = 256

# A bfloat16 is read as its bits.
_CODES = {
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "bfloat16": "H",
    "float32": "f",
    "float64": "d",
}
NUMBER_TYPES = frozenset(_CODES)


class Bits(msgspec.Struct, frozen=True):
    """A bit-field, counted from the lowest bit of the byte at its member's offset."""

    start: int
    width: int


class Member(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    # From the start of the struct that holds it.
    offset: int
    # A number's NumPy name, or a nested struct.
    type: "str | Layout"
    shape: tuple[int, ...] = ()
    is_pointer: bool = False
    bits: Bits | None = None


class Layout(msgspec.Struct, frozen=True):
    name: str
    size: int
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Field:
    """A number, or a whole array of numbers."""

    path: str
    offset: int
    dtype: str
    count: int
    is_pointer: bool
    bits: Bits | None = None


def check(layout: Layout) -> None:
    """A layout may come from a stranger's capture, so it is measured before it is expanded."""
    _count_values(layout, 1)


def check_together(layouts: Iterable[Layout]) -> None:
    """The structs of one launch share the limit."""
    if any(total > MAX_VALUES for total in accumulate(_count_values(layout, 1) for layout in layouts)):
        raise MsdumpError(f"the structs of a launch may hold at most {MAX_VALUES} values together")


def decode(layout: Layout, data: bytes) -> dict[str, Any]:
    """Leaves out what does not fit in `data`: a whole array of numbers, but only the last of an array of structs."""
    check(layout)
    return _decode_struct(layout, data, 0)


def flatten(layout: Layout) -> Iterator[Field]:
    check(layout)
    return _fields(layout, "", 0)


def _element_size(member: Member) -> int:
    return member.type.size if isinstance(member.type, Layout) else struct.calcsize(f"<{_CODES[member.type]}")


def _extent(member: Member) -> int:
    if member.bits:
        return (member.bits.start + member.bits.width + 7) // 8
    return _element_size(member) * math.prod(member.shape)


def _count_values(layout: Layout, depth: int) -> int:
    def refuse(problem: str) -> MsdumpError:
        return MsdumpError(f"cannot use the tiling struct {layout.name[:MAX_NAME_LENGTH]!r}: {problem}")

    if depth > MAX_DEPTH:
        raise refuse(f"structs may nest at most {MAX_DEPTH} deep")
    if not 0 <= layout.size <= MAX_SIZE:
        raise refuse(f"its size must be from 0 to {MAX_SIZE} bytes")
    total = 0
    for member in layout.members:
        if problem := _problem_with(member, layout.size):
            raise refuse(f"the field {member.name[:MAX_NAME_LENGTH]!r} {problem}")
        inner = _count_values(member.type, depth + 1) if isinstance(member.type, Layout) else 0
        total += (1 + inner) * math.prod(member.shape)
        if total > MAX_VALUES:
            raise refuse(f"it holds more than {MAX_VALUES} values")
    return total


def _problem_with(member: Member, struct_size: int) -> str | None:
    if len(member.name) > MAX_NAME_LENGTH:
        return f"has a name of more than {MAX_NAME_LENGTH} characters"
    if isinstance(member.type, str) and member.type not in _CODES:
        return "has a type that this msdump does not know"
    if len(member.shape) > MAX_DEPTH or any(length < 1 for length in member.shape):
        return f"must have at most {MAX_DEPTH} dimensions, none of them empty"
    if member.is_pointer and (member.type != "uint64" or member.bits):
        return "is a pointer that is not 8 bytes wide"
    if bits := member.bits:
        whole = isinstance(member.type, str) and "float" not in member.type and not member.shape
        if not (whole and 0 <= bits.start < 8 and 0 < bits.width <= 64):
            return "is not a valid bit-field"
    if member.offset < 0 or member.offset + _extent(member) > struct_size:
        return "lies outside the struct"
    return None


def _decode_struct(layout: Layout, data: bytes, base: int) -> dict[str, Any]:
    values = {}
    for member in layout.members:
        start, count = base + member.offset, math.prod(member.shape)
        items: list[Any] = []
        if isinstance(member.type, Layout):
            items = [_decode_struct(member.type, data, start + index * member.type.size) for index in range(count)]
            while items and not items[-1]:
                items.pop()
        elif start + _extent(member) <= len(data):
            raw = data[start : start + _extent(member)]
            items = [_bit_field(member.type, member.bits, raw)] if member.bits else _numbers(member.type, count, raw)
        if items:
            for length in reversed(member.shape[1:]):
                items = [items[index : index + length] for index in range(0, len(items), length)]
            values[member.name] = items if member.shape else items[0]
    return values


def _numbers(dtype: str, count: int, raw: bytes) -> list[Any]:
    numbers = struct.unpack(f"<{count}{_CODES[dtype]}", raw)
    if dtype == "bfloat16":
        numbers = struct.unpack(f"<{count}f", struct.pack(f"<{count}I", *(bits << 16 for bits in numbers)))
    return list(numbers)


def _bit_field(dtype: str, bits: Bits, raw: bytes) -> int:
    value = int.from_bytes(raw, "little") >> bits.start & (1 << bits.width) - 1
    if dtype.startswith("int") and value >> bits.width - 1:
        value -= 1 << bits.width
    return bool(value) if dtype == "bool" else value


def _fields(layout: Layout, prefix: str, base: int) -> Iterator[Field]:
    for member in layout.members:
        path, start = prefix + member.name, base + member.offset
        if isinstance(member.type, Layout):
            for position, indices in enumerate(product(*map(range, member.shape))):
                subscripts = "".join(f"[{index}]" for index in indices)
                yield from _fields(member.type, f"{path}{subscripts}.", start + position * member.type.size)
        else:
            yield Field(path, start, member.type, math.prod(member.shape), member.is_pointer, member.bits)

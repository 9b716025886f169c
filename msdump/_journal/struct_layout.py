"""A C struct, described once: Python packs it, and the recorder's header is written from it."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_CODES = {"char": "s", "uint8_t": "B", "uint16_t": "H", "uint32_t": "I", "uint64_t": "Q"}


class Field(NamedTuple):
    name: str
    type: "str | Layout" = "uint64_t"
    # Of an array. Python gives one as bytes, so its elements are single bytes.
    length: int = 0
    atomic: bool = False

    @property
    def format(self) -> str:
        if isinstance(self.type, Layout):
            return self.type.struct.format.lstrip("<")
        return f"{self.length}s" if self.length else _CODES[self.type]


class Layout:
    """The fields are packed with no gaps, followed by padding up to the alignment.

    The generated header makes the C compiler confirm this layout.
    """

    def __init__(self, name: str, *fields: Field, alignment: int = 1) -> None:
        packed = "<" + "".join(field.format for field in fields)
        self.struct = struct.Struct(packed + "x" * (-struct.calcsize(packed) % alignment))
        self.name, self.fields, self.alignment = name, fields, alignment

    def offsets(self) -> Iterator[tuple[Field, int]]:
        offset = 0
        for field in self.fields:
            yield field, offset
            offset += struct.calcsize("<" + field.format)

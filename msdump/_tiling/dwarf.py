"""Struct layouts from the debugging information of a compiled header."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile
from msgspec.structs import replace

from msdump._errors import MsdumpError
from msdump._tiling.layout import MAX_DEPTH, MAX_VALUES, NUMBER_TYPES, Bits, Layout, Member

_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type")
ADDRESSES = ("DW_TAG_pointer_type", "DW_TAG_reference_type")
# In a damaged file, a type may lead back to itself.
_MAX_ALIASES = 256
# By DW_AT_encoding.
_NUMBER_KINDS = {2: "bool", 4: "float", 5: "int", 6: "int", 7: "uint", 8: "uint", 16: "uint"}
# The first two are the simulated runtime's half and bfloat16_t. clang writes 10U for 10.
_SMALL_FLOATS = {"Float16<10>": "float16", "Float16<7>": "bfloat16", "__bf16": "bfloat16", "bfloat16_t": "bfloat16"}


@dataclass(frozen=True)
class NamedType:
    """A struct, or another name for one."""

    qualified_name: str
    file: Path
    is_alias: bool
    struct: DIE

    @property
    def is_complete(self) -> bool:
        return "DW_AT_declaration" not in self.struct.attributes


def named_types(compiled: bytes) -> Iterator[NamedType]:
    """`compiled` must have DWARF 4, whose file table this reads."""
    elf = ELFFile(io.BytesIO(compiled))
    if not elf.has_dwarf_info(strict=True):
        return
    dwarf = elf.get_dwarf_info()
    for unit in dwarf.iter_CUs():
        lines = dwarf.line_program_for_CU(unit)
        assert lines is not None
        folders = [b"", *lines["include_directory"]]
        files = [Path(os.fsdecode(folders[file.dir_index]), os.fsdecode(file.name)) for file in lines["file_entry"]]
        yield from _types_in(unit.get_top_DIE(), "", [Path(), *files])


def _types_in(scope: DIE, prefix: str, files: list[Path]) -> Iterator[NamedType]:
    for die in scope.iter_children():
        name = name_of(die)
        # The standard library is most of the file.
        if name == "std" or name.startswith("__"):
            continue
        if name and die.tag in (*_RECORDS, "DW_TAG_typedef") and (target := resolved(die)).tag in _RECORDS:
            yield NamedType(prefix + name, files[number_in(die, "DW_AT_decl_file")], die is not target, target)
        if die.tag in (*_RECORDS, "DW_TAG_namespace") and prefix.count("::") < MAX_DEPTH:
            yield from _types_in(die, f"{prefix}{name}::" if name else prefix, files)


def is_struct(die: DIE) -> bool:
    return die.tag in _RECORDS


def parts_of(struct: DIE) -> Iterator[DIE]:
    """The types of its fields and bases, with arrays taken as their elements."""
    return (element_of(die)[0] for die in stored_children(struct))


def layout_of(struct: DIE, name: str) -> Layout:
    return _Reader().layout(struct, name, 1)


class _Reader:
    def __init__(self) -> None:
        # A few lines of C++ can nest into billions of fields.
        self._fields_left = MAX_VALUES

    def layout(self, struct: DIE, name: str, depth: int) -> Layout:
        if depth > MAX_DEPTH:
            raise MsdumpError(f"structs may nest at most {MAX_DEPTH} deep, and {name} is nested deeper")
        members: list[Member] = []
        for die in stored_children(struct):
            self._fields_left -= 1
            if self._fields_left < 0:
                raise MsdumpError(f"a tiling struct may hold at most {MAX_VALUES} values")
            if "DW_AT_artificial" in die.attributes or "DW_AT_virtuality" in die.attributes:
                raise MsdumpError(f"{name} has virtual functions or bases, so it cannot be tiling data")
            member = self._member(die, name, depth)
            if isinstance(member.type, Layout) and not member.name:
                # A base class or an anonymous union, whose fields C++ treats as the struct's own.
                added = [replace(inner, offset=member.offset + inner.offset) for inner in member.type.members]
            else:
                added = [member] if member.name and all(member.shape) else []
            for new in added:
                members = [replace(old, name=f"base::{old.name}") if old.name == new.name else old for old in members]
                members.append(new)
        return Layout(name, number_in(struct, "DW_AT_byte_size"), tuple(members))

    def _member(self, die: DIE, owner: str, depth: int) -> Member:
        name, offset = name_of(die), number_in(die, "DW_AT_data_member_location")
        element, shape = element_of(die)
        if element.tag in ADDRESSES:
            return Member(name, offset, "uint64", shape, is_pointer=True)
        if dtype := dtype_of(element):
            if "DW_AT_bit_size" not in die.attributes:
                return Member(name, offset, dtype, shape)
            width, position = number_in(die, "DW_AT_bit_size"), number_in(die, "DW_AT_data_bit_offset")
            if "DW_AT_bit_offset" in die.attributes:
                # This older form counts from the highest bit of a storage unit.
                position = 8 * (offset + number_in(die, "DW_AT_byte_size")) - _signed(die, "DW_AT_bit_offset") - width
            return Member(name, position // 8, dtype, bits=Bits(position % 8, width))
        if element.tag in _RECORDS and "DW_AT_declaration" not in element.attributes:
            return Member(name, offset, self.layout(element, name_of(element) or name or owner, depth + 1), shape)
        raise MsdumpError(
            f"{owner}.{name} has the type {name_of(element) or 'of a member pointer'}, which cannot be decoded: "
            "declare it as an array of bytes"
        )


def stored_children(struct: DIE) -> Iterator[DIE]:
    for die in struct.iter_children():
        # A static member is only declared here.
        if die.tag in ("DW_TAG_member", "DW_TAG_inheritance") and "DW_AT_declaration" not in die.attributes:
            yield die


def element_of(member: DIE) -> tuple[DIE, tuple[int, ...]]:
    shape: list[int] = []
    die = resolved(member.get_DIE_from_attribute("DW_AT_type"))
    for _ in range(_MAX_ALIASES):
        if die.tag == "DW_TAG_array_type":
            shape += map(_length, die.iter_children())
        elif wrapped := _standard_array(die):
            die = wrapped
        else:
            break
        die = resolved(die.get_DIE_from_attribute("DW_AT_type"))
    return die, tuple(shape)


def _standard_array(die: DIE) -> DIE | None:
    if die.tag not in _RECORDS or not name_of(die).startswith("array<"):
        return None
    return next((member for member in stored_children(die) if name_of(member) == "_M_elems"), None)


def _length(dimension: DIE) -> int:
    if "DW_AT_upper_bound" in dimension.attributes:
        return (number_in(dimension, "DW_AT_upper_bound") + 1) % (1 << 64)
    return number_in(dimension, "DW_AT_count")


def dtype_of(die: DIE) -> str | None:
    if die.tag == "DW_TAG_enumeration_type":
        die = resolved(die.get_DIE_from_attribute("DW_AT_type"))
    if small := _SMALL_FLOATS.get(name_of(die).replace("U>", ">")):
        return small
    kind, size = _NUMBER_KINDS.get(number_in(die, "DW_AT_encoding")), number_in(die, "DW_AT_byte_size")
    if die.tag != "DW_TAG_base_type" or kind is None or size > 8:
        return None
    dtype = kind if kind == "bool" else f"{kind}{8 * size}"
    return dtype if dtype in NUMBER_TYPES else None


def resolved(die: DIE) -> DIE:
    for _ in range(_MAX_ALIASES):
        if die.tag not in _ALIASES or "DW_AT_type" not in die.attributes:
            break
        die = die.get_DIE_from_attribute("DW_AT_type")
    return die


def name_of(die: DIE) -> str:
    attribute = die.attributes.get("DW_AT_name")
    return bytes(attribute.value).decode(errors="replace") if attribute else ""


def number_in(die: DIE, name: str) -> int:
    return int(die.attributes[name].value) if name in die.attributes else 0


def _signed(die: DIE, name: str) -> int:
    return (number_in(die, name) + (1 << 63)) % (1 << 64) - (1 << 63)

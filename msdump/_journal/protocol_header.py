"""Writes hooks/recorder/protocol.h from protocol.py and record_fields.py."""

from collections.abc import Iterator
from enum import IntEnum

from msdump._acl.vocabulary import Kind
from msdump._journal import protocol
from msdump._journal.record_fields import LAUNCH_FIELDS, NOTICE_FIELDS
from msdump._journal.struct_layout import Layout
from msdump._mirror.handle_templates import REMEMBERED_RECIPES

_INTRODUCTION = """\
// What the recorder and Python exchange. Do not edit it: protocol.py and record_fields.py in msdump/_journal
// describe all of this, and `python -m msdump._journal.protocol_header` writes it.
// clang-format off
#pragma once

#include <stddef.h>
#include <stdint.h>

struct piece { const void* bytes; size_t size; };
"""
_CONSTANTS = (
    "MAX_PARAMS",
    "MAX_FIELDS",
    "RECORD_IDS",
    "MAX_ORDERS",
    "ENTRY_ALIGNMENT",
    "ENTRY_PLACE_BITS",
    "RULE_VERSIONS",
    "MAX_FOLLOWED_EXECUTIONS",
    "MAX_REMEMBERED_STACKS",
    "MAX_OPERATOR_NAME",
    "OPERATOR_TENSOR_BYTES",
)
_ENUMS: tuple[type[IntEnum], ...] = (
    *(Kind, protocol.Action, protocol.Role, protocol.Service, protocol.Decision, protocol.Notice, protocol.Segment),
    *(protocol.Question, protocol.Order, protocol.Reuse, protocol.Source, protocol.Pinning, protocol.Refusal),
)
# The recorder has arrays with an entry for each member.
_COUNTED = (protocol.Role, protocol.Service, protocol.Reuse)


def _enum(name: str, values: dict[str, int]) -> str:
    members = "".join(f"    {member} = {value},\n" for member, value in values.items())
    return f"enum {name}".strip() + f" {{\n{members}}};\n"


def _members(enum: type[IntEnum]) -> dict[str, int]:
    values = {member.name: member.value for member in enum} | ({"COUNT": len(enum)} if enum in _COUNTED else {})
    return {f"{enum.__name__.upper()}_{name}": value for name, value in values.items()}


def _struct(layout: Layout) -> Iterator[str]:
    yield f"struct {layout.name} {{\n"
    for field, offset in layout.offsets():
        aligned = f"_Alignas({layout.alignment}) " if offset == 0 and layout.alignment > 1 else ""
        c_type = f"struct {field.type.name}" if isinstance(field.type, Layout) else field.type
        length = f"[{field.length}]" if field.length else ""
        yield f"    {aligned}{'_Atomic ' * field.atomic}{c_type} {field.name}{length};\n"
    yield "};\n"
    # Any padding that Python does not know of would move the last field.
    last, offset = list(layout.offsets())[-1]
    name = f"struct {layout.name}"
    yield f"_Static_assert(sizeof({name}) == {layout.struct.size} && offsetof({name}, {last.name}) == {offset},\n"
    yield '               "Python lays it out differently");\n'


def _fields_struct(name: str, fields: list[str]) -> str:
    members = (f"struct piece {field[1:]};" if field.startswith("*") else f"uint64_t {field};" for field in fields)
    return f"struct {name} {{ {' '.join(members)} }};\n"


def _notice(notice: protocol.Notice, fields: list[str]) -> str:
    """The macro gives the arguments with which the journal takes the notice."""
    pieces = [f"(it).{field[1:]}" for field in fields if field.startswith("*")]
    words = ["(it).thread", "0", *(f"(it).{field.lstrip('*')}{'.size' * field.startswith('*')}" for field in fields)]
    piece_array = f"(const struct piece[]){{{', '.join(pieces)}}}" if pieces else "NULL"
    return (
        _fields_struct(f"{notice.name.lower()}_notice", ["thread", *fields])
        + f"#define {notice.name}_RECORD(it) NOTICE_{notice.name}, (const uint64_t[]){{{', '.join(words)}}}, "
        + f"{len(words)}, {piece_array}, {len(pieces)}\n"
    )


def _launch_fields() -> str:
    calls = (
        f"event_add_piece(event, (it).{field[1:]})" if field.startswith("*") else f"event_add_word(event, (it).{field})"
        for field in LAUNCH_FIELDS
    )
    macro = f"#define ADD_LAUNCH_FIELDS(event, it) ({', '.join(calls)})\n"
    return _fields_struct("launch_fields", LAUNCH_FIELDS) + macro


def header() -> str:
    constants = {name: getattr(protocol, name) for name in _CONSTANTS} | {"REMEMBERED_RECIPES": REMEMBERED_RECIPES}
    constants |= {f"FIELD_{name.upper()}": index for index, name in enumerate(protocol.COMMON_FIELDS)}
    constants["COMMON_FIELDS"] = len(protocol.COMMON_FIELDS)
    enums = (_enum(enum.__name__.lower(), _members(enum)) for enum in _ENUMS)
    structs = ("".join(_struct(layout)) for layout in protocol.LAYOUTS)
    notices = "".join(_notice(*each) for each in NOTICE_FIELDS.items())
    return "\n".join([_INTRODUCTION, _enum("", constants), *enums, *structs, notices, _launch_fields()])


if __name__ == "__main__":
    print(header(), end="")

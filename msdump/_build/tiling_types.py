"""Supplies the struct that GET_TILING_DATA fills. In the older style, only the operator's host code defines it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msdump._build.argument_types import TYPES
from msdump._build.entries import Entry, spelling
from msdump._build.tiling_keys import template_keys
from msdump._build.unit import Edit, Unit
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._paths import sim_home

# Layouts need msgspec, and reading one needs pyelftools. Most builds have no layout, so both are imported late.
if TYPE_CHECKING:
    from msdump._tiling.layout import Layout

# What ascendc/tiling.h leaves where the struct's name belongs.
_MARK = "__msdump_tiling_type__"
_DEFAULT, _FOR_KEY = "REGISTER_TILING_DEFAULT", "REGISTER_TILING_FOR_TILINGKEY"
_DEFINITION = re.compile(r"BEGIN_TILING_DATA_DEF\s*\(\s*(\w+)")
_REGISTRATION = re.compile(r"REGISTER_TILING_DATA_CLASS\s*\(\s*(\w+)\s*,\s*(\w+)")
_IDENTIFIER = re.compile(r"(?!\d)\w+")


@dataclass(frozen=True)
class TilingOrigin:
    """Where an older-style struct comes from. With neither a layout nor a header, one is looked for."""

    header: Path | None = None
    struct: str | None = None
    include_dirs: tuple[Path, ...] = ()
    layout: "Layout | None" = None


def supply_tiling(unit: Unit, entry: Entry, key: int | None, origin: TilingOrigin) -> tuple[str, list[Edit]]:
    """The definitions to put before the source, and the edits to it."""
    edits = [Edit(call.start - 2, call.stop + 1) for name in (_DEFAULT, _FOR_KEY) for call in unit.calls(name)]
    name = _registered_by_kernel(unit, entry, key)
    definitions = ""
    if name is None and (_MARK in unit.words or "load_tiling" in unit.words):
        layouts = list(_layouts(unit, entry, key, origin))
        if _MARK in unit.words and not layouts:
            raise MsdumpError(
                f"{unit.place(unit.find(_MARK)[0])}: GET_TILING_DATA needs the operator's tiling struct, and no "
                "op_host folder beside the source defines it. Give the operator's source tree with --checkout. Or "
                "give the header, either under `tiling` in the kernel's signature or with `msdump sim cc "
                "--tiling-header`"
            )
        # CANN's own structs are already there.
        defined = set(re.findall(r"tiling::(\w+);", (sim_home() / "include/kernel_tiling/kernel_tiling.h").read_text()))
        structs = "".join(text for layout in layouts for text in _definitions(layout, unit, defined))
        definitions = f"#pragma pack(push, 1)\n{structs}#pragma pack(pop)\n"
        name = layouts[0].name if layouts else None
    return definitions, edits + [Edit(at, at + 1, name or "") for at in unit.find(_MARK)]


def _registered_by_kernel(unit: Unit, entry: Entry, key: int | None) -> str | None:
    defaults = unit.calls(_DEFAULT)
    defaults = [call for call in defaults if call.start in entry.body] or defaults
    name = unit.spell(defaults[0]) if defaults else None
    if key is None:
        return name
    for call in unit.calls(_FOR_KEY):
        condition = unit.tokens[call.start].strip('"').replace("TILING_KEY_VAR", f"{key}ULL")
        struct = unit.spell(range(call.start + 2, call.stop))
        name = f"::std::conditional_t<({condition}), {struct}, {name or struct}>"
    return template_keys(unit).tiling_struct(key) or name


def _layouts(unit: Unit, entry: Entry, key: int | None, origin: TilingOrigin) -> Iterator["Layout"]:
    """The operator's struct, then the others that the kernel names."""
    from msdump._tiling.header import read_layout
    from msdump._tiling.layout import check

    header, struct = origin.header, origin.struct
    if origin.layout:
        check(origin.layout)
        yield origin.layout
    if header is None:
        header, found = _header_beside(unit, entry, key)
        struct = struct or found
    elif struct is None:
        struct = _registered_by_host(header, entry, key)
    if header is None:
        return
    first = origin.layout or read_layout(header, struct, origin.include_dirs)
    if not origin.layout:
        yield first
    seen = {first.name}
    # The vendor's build defines the structs of all the operator's keys, which may be in several headers.
    for each in dict.fromkeys([header, *host_headers(unit.source)]):
        for name in _DEFINITION.findall(_text_of(each)):
            if name not in seen and name in unit.words and not unit.defines_type(name):
                seen.add(name)
                yield read_layout(each, name, origin.include_dirs)


def host_headers(source: Path) -> list[Path]:
    """Those beside the source that define tiling structs."""
    folder = source.absolute().resolve().parent
    host = folder.parent / "op_host"
    # arch22 and arch32 are both names for the Atlas A2.
    patterns = ("*.h", "arch[23]2/*.h", "*/*.h")
    headers = [*(path for each in patterns for path in sorted(host.glob(each))), *sorted(folder.glob("*tiling*.h"))]
    return [header for header in dict.fromkeys(headers) if _DEFINITION.search(_text_of(header))]


def _header_beside(unit: Unit, entry: Entry, key: int | None) -> tuple[Path | None, str | None]:
    headers = host_headers(unit.source)
    for header in headers:
        if struct := _registered_by_host(header, entry, key):
            return header, struct
    named = [header for header in headers if header.name == f"{unit.source.stem}_tiling.h"] or headers
    return named[0] if len(named) == 1 else None, None


def _registered_by_host(header: Path, entry: Entry, key: int | None) -> str | None:
    """An operator may register another struct for one key, as `Operator_key`."""
    structs = {spelling(operator): struct for operator, struct in _REGISTRATION.findall(_text_of(header))}
    return structs.get(f"{spelling(entry.name)}{key}") or structs.get(spelling(entry.name))


def _text_of(header: Path) -> str:
    try:
        return header.read_text(errors="replace")
    except OSError:
        return ""


def _definitions(layout: "Layout", unit: Unit, defined: set[str]) -> Iterator[str]:
    """A layout may come from a stranger's capture, so only names and numbers reach the compiler."""
    if not _IDENTIFIER.fullmatch(layout.name):
        raise MsdumpError(f"cannot define the tiling struct {layout.name[:80]!r}: use {_DEFAULT} in the kernel")
    if layout.name in defined or unit.defines_type(layout.name):
        return
    defined.add(layout.name)
    fields, end = [], 0
    for member in sorted(layout.members, key=lambda member: member.offset):
        if member.bits or member.offset < end or not _IDENTIFIER.fullmatch(member.name):
            continue
        if isinstance(member.type, str):
            type_name, size = TYPES[member.type][0], ITEM_SIZES[member.type]
        else:
            yield from _definitions(member.type, unit, defined)
            type_name, size = member.type.name, member.type.size
        fields += [f"uint8_t msdump_gap_{end}[{member.offset - end}];"] * (member.offset > end)
        fields.append(f"{type_name} {member.name}{''.join(f'[{count}]' for count in member.shape)};")
        end = member.offset + size * math.prod(member.shape)
    fields += [f"uint8_t msdump_gap_{end}[{layout.size - end}];"] * (layout.size > end)
    yield f"struct {layout.name} {{ {' '.join(fields)} }};\n"

"""The bytes of a struct, from its fields by name. The kernel's debugging information gives the layout."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.values import number_bytes, with_bits
from msdump._tiling.layout import Layout, Member


class Structs:
    def __init__(self, image: bytes) -> None:
        self._image = image

    def with_fields(self, fields: Collection[str], declared: str, size: int | None) -> Layout:
        """`declared` is the parameter's type, which is only GM_ADDR for most tilings. `size` is that of a value."""
        layouts = [each for each in self._layouts if size in (None, each.size)]
        named = [each for each in layouts if each.name.partition("<")[0] in declared.replace(":", " ").split()]
        fitting = [each for each in named or layouts if {member.name for member in each.members} == set(fields)]
        if len({(each.size, each.members) for each in fitting}) == 1:
            return fitting[0]
        if fitting:
            names = ", ".join(dict.fromkeys(each.name for each in fitting))
            raise MsdumpError(f"several structs of the kernel have these fields ({names}): give bytes instead")
        nearest = max(named or layouts, key=lambda each: sum(m.name in fields for m in each.members), default=None)
        problem = f"the kernel uses no struct whose fields are exactly {', '.join(fields)}"
        if nearest and (named or any(member.name in fields for member in nearest.members)):
            raise MsdumpError(f"{problem}. {nearest.name} has {', '.join(each.name for each in nearest.members)}")
        raise MsdumpError(f"{problem}: give bytes instead")

    @cached_property
    def _layouts(self) -> list[Layout]:
        # Reading debugging information takes a large library.
        from msdump._tiling.dwarf import layout_of, named_types

        layouts = []
        for found in named_types(self._image):
            if found.is_complete and not found.qualified_name.startswith("msdump_sim::"):
                with suppress(MsdumpError):
                    layouts.append(_without_gaps(layout_of(found.struct, found.qualified_name.rpartition("::")[2])))
        return layouts


def _without_gaps(layout: Layout) -> Layout:
    """The build writes padding as fields when it makes a struct from the host's definition."""
    members = (each for each in layout.members if not each.name.startswith("msdump_gap_"))
    inner = (
        replace(each, type=_without_gaps(each.type)) if isinstance(each.type, Layout) else each for each in members
    )
    return replace(layout, members=tuple(inner))


def struct_bytes(layout: Layout, fields: Mapping[str, Any]) -> bytes:
    data = bytearray(layout.size)
    _fill(data, 0, layout, fields, "")
    return bytes(data)


def _fill(data: bytearray, base: int, layout: Layout, fields: object, prefix: str) -> None:
    names = [member.name for member in layout.members]
    if not isinstance(fields, Mapping) or set(fields) != set(names):
        raise MsdumpError(f"the field {prefix.rstrip('.')} must be a dict with the keys {', '.join(names)}")
    for member in layout.members:
        path = prefix + member.name
        size = member.type.size if isinstance(member.type, Layout) else ITEM_SIZES[member.type]
        for position, item in _items(member, fields[member.name], member.shape, path):
            start = base + member.offset + position * size
            if isinstance(member.type, Layout):
                _fill(data, start, member.type, item, f"{path}.")
                continue
            try:
                if member.bits:
                    part = with_bits(bytes(data[start:]), member.bits, member.type, item)
                else:
                    part = number_bytes(item, member.type, size)
            except ValueError as error:
                raise MsdumpError(f"cannot set the field {path}: {error}") from error
            data[start : start + len(part)] = part


def _items(member: Member, value: Any, shape: tuple[int, ...], path: str) -> Iterator[tuple[int, Any]]:
    """Yields each value with its position in the member. If an array is short, its remaining elements are zero."""
    if not shape:
        if member.is_pointer and not isinstance(value, int | None):
            raise MsdumpError(f"the field {path} is a pointer, and a case cannot put a tensor inside a struct")
        yield 0, 0 if member.is_pointer and value is None else value
        return
    if not isinstance(value, list | tuple | np.ndarray) or len(value) > shape[0]:
        raise MsdumpError(f"the field {path} must be a list of at most {shape[0]} values")
    for index, inner in enumerate(value):
        for position, item in _items(member, inner, shape[1:], path):
            yield index * math.prod(shape[1:]) + position, item

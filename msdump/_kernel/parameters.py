"""What a kernel that msdump built says about its parameters. The compiler wrote it, through ascendc/entry.h."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, repeat

from msdump._kernel.dtypes import ITEM_SIZES

SECTION_PREFIX = ".msdump."
# ArgumentLayout: the count and the total size, then each parameter's offset and size. The runtime reads it too.
LAYOUT_PREFIX = ".msdump.params."
# A ParameterType for each.
TYPES_PREFIX = ".msdump.types."
# Their names, with commas between them.
NAMES_PREFIX = ".msdump.names."
# For each side of the kernel: its Flows as JSON with a zero byte after it, and the address of its C++ function.
FLOWS_PREFIX = ".msdump.flows."
FUNCTION_PREFIX = ".msdump.function."
# A cube side writes `c` there, and the vector side of a mix kernel its number of cores.
CORES_PREFIX = ".msdump.cores."

_PAIR = struct.Struct("<II")
_TYPE = struct.Struct("?15s")


@dataclass(frozen=True)
class Parameter:
    offset: int
    size: int
    name: str | None
    is_pointer: bool
    # Of a number, or of what a pointer points at. A struct and a GM_ADDR have none.
    dtype: str | None


def parameters_in(sections: Mapping[str, bytes], entry: str) -> tuple[Parameter, ...]:
    """Returns nothing for an object that lacks the sections.

    Both sides of a mix kernel write each section, and the first side is used.
    """
    layout, types = sections.get(LAYOUT_PREFIX + entry, b""), sections.get(TYPES_PREFIX + entry, b"")
    count = int.from_bytes(layout[:4], "little")
    if len(layout) < (count + 1) * _PAIR.size or len(types) < count * _TYPE.size:
        return ()
    names = sections.get(NAMES_PREFIX + entry, b"").partition(b"\0")[0].decode(errors="replace").split(",")
    parameters = []
    for number, name in zip(range(count), chain(names, repeat("")), strict=False):
        offset, size = _PAIR.unpack_from(layout, (number + 1) * _PAIR.size)
        is_pointer, spelt = _TYPE.unpack_from(types, number * _TYPE.size)
        dtype = spelt.rstrip(b"\0").decode(errors="replace")
        parameters.append(Parameter(offset, size, name or None, is_pointer, dtype if dtype in ITEM_SIZES else None))
    return tuple(parameters)

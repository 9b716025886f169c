"""The bytes of a launch that a name stands for. Each function raises ValueError with the cause and the fix."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msdump._arguments.block import WORD
from msdump._config.values import suggest
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value, number_bytes, tensor_bytes, with_bits
from msdump._tiling.layout import Layout, flatten

BLOCK_DIM = "launch.block_dim"
_ELEMENT = re.compile(r"(.*)\[([0-9]{1,9})\]")


class Write(NamedTuple):
    arg: StoredArgument
    offset: int
    data: bytes


def number_of(arg: StoredArgument) -> str:
    """Returns the argument's number as `msdump show` prints it."""
    return ".".join(map(str, arg.path))


def by_name(args: Sequence[StoredArgument]) -> dict[str, StoredArgument]:
    return {number_of(arg): arg for arg in args} | {arg.name: arg for arg in args if arg.name}


def write_for(launch: StoredLaunch, arguments: dict[str, StoredArgument], name: str, value: Value) -> Write:
    short = name.removeprefix("tiling.")
    holder, _, field = name.partition(".")
    if name.partition("[")[0] in arguments:
        write = _of_argument(arguments, name, value)
    elif short != name and short not in arguments:
        write = _of_field(launch.tiling_struct() if launch.tiling else None, launch.tiling_parts, short, value)
    elif holder in arguments and arguments[holder].record.layout and field and not field[0].isdecimal():
        write = _of_field(arguments[holder].record.layout, [arguments[holder]], field, value)
    else:
        write = _of_argument(arguments, short, value)
    arg, offset, data = write
    if arg.kind == "pointer" and arg.region is None:
        raise ValueError(f"the memory behind {arg.label} was not saved")
    if offset + len(data) > arg.nbytes:
        raise ValueError(f"the change ends at byte {offset + len(data)}, but the argument has only {arg.nbytes} bytes")
    if any(offset - WORD < member.record.offset < offset + len(data) for member in arg.members):
        raise ValueError("those bytes hold a device pointer; if that is wrong, write `pointers: []` in a signature")
    return write


def _of_argument(arguments: dict[str, StoredArgument], name: str, value: Value) -> Write:
    element = None if name in arguments else _ELEMENT.fullmatch(name)
    if (arg := arguments.get(element[1] if element else name)) is None:
        if name == BLOCK_DIM:
            raise ValueError("it is not an argument; give it to `replay`, in `changes`")
        names = [*arguments, BLOCK_DIM] if "." in name or not arguments else list(arguments)
        raise ValueError(f"there is no such argument; {suggest(name, names)}")
    if arg.kind == "list" or (arg.kind == "pointer" and not any(arg.raw)):
        raise ValueError("it is a null pointer or a list; a list's tensors are named as `msdump show` numbers them")
    if element:
        size = ITEM_SIZES[arg.dtype or "uint8"]
        return Write(arg, int(element[2]) * size, number_bytes(value, arg.dtype, size))
    return Write(arg, 0, tensor_bytes(value, arg))


def _of_field(layout: Layout | None, parts: Sequence[StoredArgument], name: str, value: Value) -> Write:
    if layout is None:
        raise ValueError(
            "its tiling has no field of that name: give the struct's header under `tiling` in a session file (-c)"
        )
    fields = {field.path: field for field in flatten(layout)}
    element = None if name in fields else _ELEMENT.fullmatch(name)
    if (field := fields.get(element[1] if element else name)) is None:
        raise ValueError(f"{layout.name} has no such field; {suggest(name, list(fields)[:200] or ['none'])}")
    if field.count > 1 and not (element and int(element[2]) < field.count):
        raise ValueError(f"name one of its {field.count} elements, as in {field.path}[0]")
    offset = field.offset + (int(element[2]) * ITEM_SIZES[field.dtype] if element else 0)
    for arg in parts:
        if offset < arg.nbytes:
            if not field.bits:
                return Write(arg, offset, number_bytes(value, field.dtype, ITEM_SIZES[field.dtype]))
            if arg.kind == "pointer":
                raise ValueError("a bit-field cannot be set while the tiling is in device memory")
            return Write(arg, offset, with_bits(arg.raw[offset:], field.bits, field.dtype, value))
        offset -= arg.nbytes
    raise ValueError("the field lies beyond the captured tiling")

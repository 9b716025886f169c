"""Names and types a launch's arguments from the kernel's own parameters. Every other source wins over these."""

import math
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from msdump._arguments.block import MIN_ALIGNMENT, WORD, FindAllocation, align, pointer_at, word_at
from msdump._arguments.views import SIZE_SLACK
from msdump._format import ArgBlock, ArgRecord, SystemSlot
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._tiling.layout import Field, Layout, flatten

# The values of `type_source`: the parameter's own type; the GlobalTensor, pointer or tiling struct that the kernel
# gives its address to; and a struct that a loop seems to fill from it, which is a guess.
DECLARATION, BINDING, COPY_LOOP = "declaration", "binding", "copy loop"
FROM_THE_KERNEL = (DECLARATION, BINDING, COPY_LOOP)
# The `size_source` of the unused bytes before a struct.
PADDING = "padding"


class TypedParameter(msgspec.Struct, frozen=True, omit_defaults=True):
    # From the first parameter.
    offset: int
    size: int
    name: str | None = None
    is_pointer: bool = False
    # These two describe a value, or what a pointer points at.
    dtype: str | None = None
    layout: Layout | None = None
    source: str = DECLARATION


class _Misfit(Exception):
    pass


def apply_parameters(
    block: ArgBlock, find: FindAllocation, observed: list[ArgRecord], parameters: Sequence[TypedParameter], origin: int
) -> list[ArgRecord] | None:
    """Returns None if the block does not match the parameters. `origin` is the offset of the block's first slot."""
    # The address for synchronising cores comes first, and only a generated entry declares it.
    is_hidden = SystemSlot(origin, "ffts") in block.system_slots
    for start in (origin + WORD, origin) if is_hidden else (origin,):
        try:
            return _Cutter(block, find, observed).arguments(parameters, start)
        except _Misfit:
            continue
    return None


class _Cutter:
    def __init__(self, block: ArgBlock, find: FindAllocation, observed: list[ArgRecord]) -> None:
        self._block = block
        self._find = find
        self._observed = {arg.offset: arg for arg in observed}
        self._system = {slot.offset for slot in block.system_slots}

    def arguments(self, parameters: Sequence[TypedParameter], start: int) -> list[ArgRecord]:
        args, end = [], start
        names = {arg.name for arg in self._observed.values()}
        for parameter in parameters:
            offset = start + parameter.offset
            # A signature can only describe a struct as an array, so its padding must be an argument too.
            gap = align(end, MIN_ALIGNMENT)
            if not (parameter.dtype or parameter.is_pointer) and offset > gap and self._holds(gap, offset - gap):
                args.append(replace(self._value(gap, TypedParameter(0, offset - gap)), size_source=PADDING))
            end = offset + parameter.size
            if offset in self._system and parameter.size == WORD:
                continue
            arg = self._pointer(offset, parameter) if parameter.is_pointer else self._value(offset, parameter)
            if arg.name is None and parameter.name not in names:
                arg.name = parameter.name
                names.add(arg.name)
            args.append(arg)
        before = [arg for arg in self._observed.values() if arg.offset < start]
        return [*before, *args, *(arg for arg in self._observed.values() if arg.offset >= end)]

    def _holds(self, offset: int, size: int) -> bool:
        return any(
            not each.placeholder and each.offset <= offset and offset + size <= each.offset + each.size
            for each in self._block.params
        )

    def _pointer(self, offset: int, parameter: TypedParameter) -> ArgRecord:
        if (seen := self._observed.get(offset)) is None or seen.size != WORD:
            raise _Misfit
        if seen.kind != "value":
            return _with_contents(replace(seen), parameter)
        # Programs pass any word for a pointer that the kernel does not use, which is no reason to refuse a dump.
        if word_at(self._block.data, offset):
            return self._value(offset, TypedParameter(0, WORD, dtype="uint64"))
        return _with_contents(replace(pointer_at(self._block.data, offset, self._find), name=seen.name), parameter)

    def _value(self, offset: int, parameter: TypedParameter) -> ArgRecord:
        size, dtype, shape = parameter.size, parameter.dtype, None
        if not self._holds(offset, size):
            raise _Misfit
        words = (self._observed.get(at) for at in range(offset - offset % WORD, offset + size, WORD))
        pointers = [each for each in words if each and each.kind == "pointer" and each.data_at]
        if any(each.offset < offset or each.offset + WORD > offset + size for each in pointers):
            raise _Misfit
        # An address that is passed as an integer must still be saved and moved.
        if pointers and dtype:
            return replace(pointers[0])
        if dtype is None:
            dtype, count = ("uint8", size) if size % MIN_ALIGNMENT else ("uint32", size // MIN_ALIGNMENT)
            shape = [count]
        arg = ArgRecord("value", offset, size, offset, size, "launch", None, dtype, shape, DECLARATION)
        arg.layout, arg.members = parameter.layout, [replace(each, offset=each.offset - offset) for each in pointers]
        if arg.members and arg.layout and parameter.name:
            paths = {field.offset: field.path for field in flatten(arg.layout) if field.is_pointer and field.count == 1}
            for member in (each for each in arg.members if each.offset in paths):
                member.name = f"{parameter.name}.{paths[member.offset]}"
        if (seen := self._observed.get(offset)) and seen.size == size:
            arg.name, arg.role, arg.role_source = seen.name, seen.role, seen.role_source
        return arg


def _with_contents(arg: ArgRecord, parameter: TypedParameter) -> ArgRecord:
    # Where metadata knows a tensor and gives no type, one binary serves several types.
    if arg.kind == "list" or arg.role == "workspace" or arg.access_source == "metadata":
        return arg
    if parameter.layout and arg.dtype is None:
        arg.layout, arg.type_source = parameter.layout, parameter.source
    elif parameter.dtype and _can_hold(arg, parameter.dtype):
        arg.dtype, arg.type_source = parameter.dtype, parameter.source
    return arg


def _can_hold(arg: ArgRecord, dtype: str) -> bool:
    if arg.dtype:
        return arg.type_source == "guess" and arg.dtype == dtype
    item = ITEM_SIZES[dtype]
    # A comparison would skip the bytes behind the last whole element.
    if arg.data_size % item or (arg.role == "tiling" and arg.tiling_size is not None):
        return False
    return arg.shape is None or 0 <= arg.data_size - item * math.prod(arg.shape) < SIZE_SLACK


def is_workspace_name(name: str | None) -> bool:
    return "workspace" in (name or "").replace("_", "").lower()


def is_named_tiling(arg: ArgRecord) -> bool:
    """Whether it is a struct that has "tiling" in its own name or in its type's."""
    return arg.layout is not None and "tiling" in f"{arg.name} {arg.layout.name}".lower()


def struct_field(args: Sequence[ArgRecord], name: str) -> tuple[ArgRecord, Field] | None:
    """`name` is such as `gain.factor`. The fields of tiling need nothing before them."""
    for arg in args:
        prefixes = (f"{arg.name}.", *(("tiling.", "") if arg.role == "tiling" or is_named_tiling(arg) else ()))
        for field in flatten(arg.layout) if arg.layout else ():
            if any(name == prefix + field.path for prefix in prefixes):
                return arg, field
    return None

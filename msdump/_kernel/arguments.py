"""Cuts an argument block into arguments, and gives each a kind, a type and a size."""

import math
from collections import deque
from collections.abc import Callable, Iterator

from msdump._errors import MsdumpError
from msdump._format import Allocation, ArgBlock, ArgRecord, Param
from msdump._kernel.dtypes import ITEM_SIZES, is_integer
from msdump._kernel.signature import ArgSpec, Signature

WORD = 8
# The device compiler aligns every parameter to at least this.
_MIN_ALIGNMENT = 4

FindAllocation = Callable[[int], Allocation | None]


class SignatureMismatch(MsdumpError):
    pass


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def describe_arguments(block: ArgBlock, find: FindAllocation, signature: Signature | None) -> list[ArgRecord]:
    """The block's arguments in order, without system slots. What the signature does not cover is guessed."""
    specs = signature.args if signature else ()
    args = list(_Cutter(block, find, specs).cut())
    for arg, spec in zip(args, specs, strict=False):
        arg.name, arg.dtype, arg.access, arg.role = spec.name, spec.dtype, spec.access, spec.role
        arg.type_source = spec.dtype and "signature"
        arg.role_source = spec.role and "signature"
    for index, (arg, spec) in enumerate(zip(args, specs, strict=False)):
        if spec.shape is not None:
            arg.shape = [_dimension(text, args, block) for text in spec.shape]
        _apply_type(arg, label(arg, index), find)
    _guess_tiling(args)
    return args


def label(arg: ArgRecord, index: int) -> str:
    return arg.name or f"argument {index}"


def inline_bytes(arg: ArgRecord, block: ArgBlock) -> bytes:
    """The bytes of a value, or a placeholder's payload."""
    return block.data[arg.data_at : arg.data_at + arg.data_size]


class _Cutter:
    def __init__(self, block: ArgBlock, find: FindAllocation, specs: tuple[ArgSpec, ...]) -> None:
        self._block = block
        self._find = find
        self._specs = deque(specs)
        self._one_spec_per_param = block.delimited and len(specs) == len(block.params)

    def cut(self) -> Iterator[ArgRecord]:
        for param in self._block.params:
            if param.placeholder:
                yield self._placeholder(param)
            else:
                yield from self._values(param)
        if self._specs:
            raise SignatureMismatch(f"the launch has no argument left for {_name(self._specs[0])}")

    def _placeholder(self, param: Param) -> ArgRecord:
        if self._specs and (spec := self._specs.popleft()).kind not in (None, "placeholder"):
            raise SignatureMismatch(f"{_name(spec)} is declared a {spec.kind}, but was passed as a placeholder")
        return ArgRecord("placeholder", param.offset, WORD, param.data_offset, param.data_size, "launch")

    def _values(self, param: Param) -> Iterator[ArgRecord]:
        cursor, end = param.offset, param.offset + param.size
        while self._specs and cursor < end:
            arg = self._declared(self._specs[0], param, cursor)
            if arg.offset + arg.size > end:
                if cursor > param.offset:
                    return  # the rest is the struct's padding
                raise SignatureMismatch(f"{_name(self._specs[0])} needs {arg.size} bytes, but has {param.size}")
            self._specs.popleft()
            yield arg
            cursor = arg.offset + arg.size
        for offset in range(param.offset + align(cursor - param.offset, WORD), end, WORD):
            size = min(WORD, end - offset)
            is_pointer = size == WORD and self._find(self._word(offset))
            yield (self._pointer(offset) if is_pointer else ArgRecord("value", offset, size, offset, size, "launch"))

    def _declared(self, spec: ArgSpec, param: Param, cursor: int) -> ArgRecord:
        if spec.kind == "placeholder":
            raise SignatureMismatch(f"{_name(spec)} is declared a placeholder, but was passed by value")
        used = cursor - param.offset
        if self._is_pointer(spec, param, used):
            if self._one_spec_per_param and param.size != WORD:
                raise SignatureMismatch(f"{_name(spec)} is declared a pointer, but has {param.size} bytes")
            return self._pointer(param.offset + align(used, WORD))
        if self._one_spec_per_param:
            return ArgRecord("value", cursor, param.size, cursor, param.size, "launch")
        item = ITEM_SIZES[spec.dtype] if spec.dtype else min(WORD, param.size - used)
        size = item * math.prod(int(text) for text in spec.shape or () if text.isdecimal())
        offset = param.offset + align(used, item if self._block.delimited else max(item, _MIN_ALIGNMENT))
        return ArgRecord("value", offset, size, offset, size, "signature")

    def _is_pointer(self, spec: ArgSpec, param: Param, used: int) -> bool:
        if spec.kind is not None:
            return spec.kind == "pointer"
        if param.size - used < WORD or (self._one_spec_per_param and param.size != WORD):
            return False
        if spec.shape is not None or spec.access is not None or spec.role == "workspace":
            return True
        word = self._word(param.offset + used)
        is_null_tensor = word == 0 and self._one_spec_per_param and ITEM_SIZES.get(spec.dtype or "", WORD) != WORD
        return is_null_tensor or (used % WORD == 0 and self._find(word) is not None)

    def _word(self, offset: int) -> int:
        return int.from_bytes(self._block.data[offset : offset + WORD], "little")

    def _pointer(self, offset: int) -> ArgRecord:
        address = self._word(offset)
        if allocation := self._find(address):
            return ArgRecord("pointer", offset, WORD, address, allocation.end - address, "allocation")
        return ArgRecord("pointer", offset, WORD, address, 0, "unknown" if address else "launch")


def _name(spec: ArgSpec) -> str:
    return repr(spec.name) if spec.name else "an unnamed argument"


def _dimension(text: str, args: list[ArgRecord], block: ArgBlock) -> int:
    if text.isdecimal():
        return int(text)
    source = next(arg for arg in args if arg.name == text)
    dtype = source.dtype or ""
    if source.kind == "pointer" or not is_integer(dtype) or source.data_size < ITEM_SIZES[dtype]:
        raise SignatureMismatch(f"the dimension {text!r} must be a value or a placeholder with an integer dtype")
    raw = inline_bytes(source, block)[: ITEM_SIZES[dtype]]
    if (value := int.from_bytes(raw, "little", signed=not dtype.startswith("u"))) < 0:
        raise SignatureMismatch(f"the dimension {text!r} is {value}")
    return value


def _apply_type(arg: ArgRecord, name: str, find: FindAllocation) -> None:
    if arg.dtype is None:
        return
    item = ITEM_SIZES[arg.dtype]
    declared = None if arg.shape is None else item * math.prod(arg.shape)
    if arg.kind != "pointer":
        if (declared or 0) > arg.data_size or (declared is None and arg.data_size % item):
            raise SignatureMismatch(f"{name} has {arg.data_size} bytes, which does not fit its dtype and shape")
    elif not arg.data_at:
        arg.shape = None
    elif declared is not None:
        if declared > arg.data_size and find(arg.data_at):
            raise SignatureMismatch(
                f"{name} is declared as {declared} bytes, but its allocation ends after {arg.data_size}"
            )
        arg.data_size, arg.size_source = declared, "signature"


def _guess_tiling(args: list[ArgRecord]) -> None:
    """The runtime has no notion of tiling; by custom it is the first placeholder."""
    if any(arg.role == "tiling" for arg in args):
        return
    first = next((arg for arg in args if arg.kind == "placeholder"), None)
    if first and first.role is None and first.data_size:
        first.role, first.role_source = "tiling", "guess"

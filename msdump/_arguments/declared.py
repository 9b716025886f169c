"""Applies a user's signature to what msdump observed. The signature has priority, and other facts are kept."""

import copy
import math
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from msdump._arguments.block import (
    MIN_ALIGNMENT,
    WORD,
    FindAllocation,
    align,
    cut_words,
    inline_bytes,
    label,
    placeholder_of,
    pointer_at,
    word_at,
)
from msdump._arguments.members import list_members
from msdump._arguments.parameters import COPY_LOOP, DECLARATION
from msdump._arguments.signature import ArgSpec, Signature
from msdump._errors import MsdumpError
from msdump._format import ArgBlock, ArgRecord, Param
from msdump._kernel.dtypes import ITEM_SIZES, is_integer
from msdump._tiling.layout import flatten

_MAX_READINGS = 64
_MAX_BYTES = 1 << 48


class SignatureMismatch(MsdumpError):
    pass


def apply_signature(
    block: ArgBlock, find: FindAllocation, observed: Sequence[ArgRecord], signature: Signature | None
) -> list[ArgRecord]:
    if signature is None or not signature.args:
        return list(observed)
    specs = signature.args
    args = copy.deepcopy(_best_cut(block, find, observed, signature))
    if any(spec.role == "tiling" for spec in specs):
        for arg in args:
            arg.role, arg.role_source = (None, None) if arg.role == "tiling" else (arg.role, arg.role_source)
    taken = {spec.name for spec in specs}
    for arg in args:
        arg.name = None if arg.name in taken else arg.name
    for arg, spec in zip(args, specs, strict=False):
        _overlay(arg, spec)
        _choose_members(arg, spec, block, find)
    for index, (arg, spec) in enumerate(zip(args, specs, strict=False)):
        name = label(arg, index)
        if "list" in (arg.kind, spec.kind):
            type_members(arg, spec, find)
            arg.dtype = arg.type_source = None
        elif spec.dtype:
            if spec.shape is not None:
                arg.shape = [_dimension(text, args, block, signature) for text in spec.shape]
            _apply_type(arg, name, find, sized=spec.shape is not None)
    return args


def type_members(tensors: ArgRecord, spec: ArgSpec, find: FindAllocation) -> None:
    for member in tensors.members:
        _overlay(member, ArgSpec(dtype=spec.dtype, access=spec.access), keep_shape=True)
        if spec.dtype:
            _apply_type(member, f"a tensor of {_name(spec)}", find)


def _best_cut(
    block: ArgBlock, find: FindAllocation, observed: Sequence[ArgRecord], signature: Signature
) -> list[ArgRecord]:
    """A dtype with no shape may mean a small scalar, or a pointer that is null or comes after padding.

    Scalars are preferred, unless only another interpretation explains the whole block.
    """
    plain = _Cutter(block, find, observed, signature, ())
    readings, fallback = deque([plain]), None
    problem: SignatureMismatch | None = None
    for _ in range(_MAX_READINGS):
        if not readings:
            break
        cutter = readings.popleft()
        try:
            args = list(cutter.cut())
            rest = (arg for arg in args[len(signature.args) :] if arg.kind in ("pointer", "value"))
            if not any(any(block.data[arg.offset : arg.offset + arg.size]) for arg in rest):
                return args
            fallback = args if cutter is plain else fallback
        except SignatureMismatch as mismatch:
            problem = problem or mismatch
        readings += (_Cutter(block, find, observed, signature, (*cutter.pointers, n)) for n in cutter.undecided)
    if fallback is None:
        assert problem is not None
        raise problem
    return fallback


class _Cutter:
    def __init__(
        self,
        block: ArgBlock,
        find: FindAllocation,
        observed: Sequence[ArgRecord],
        signature: Signature,
        pointers: tuple[int, ...],
    ) -> None:
        # Both count specs from the end: those to read as pointers, and later ones that could also be.
        self.pointers = pointers
        self.undecided: list[int] = []
        self._block = block
        self._find = find
        self._specs = deque(signature.args)
        self._tiling = signature.tiling
        self._one_spec_per_param = block.delimited and len(signature.args) == len(block.params)
        self._observed = {arg.offset: arg for arg in observed}
        for value in [arg for arg in observed if arg.kind == "value"]:
            self._observed |= {(at := value.offset + m.offset): replace(m, offset=at) for m in value.members}

    def cut(self) -> Iterator[ArgRecord]:
        for param in self._block.params:
            if param.placeholder:
                yield self._placeholder(param)
            else:
                yield from self._values(param)
        # The last parameter may be the address for synchronising cores, which belongs to the process.
        end = max((param.offset + param.size for param in self._block.params), default=0)
        is_sync_last = any(slot.kind == "ffts" and slot.offset >= end for slot in self._block.system_slots)
        if len(self._specs) > is_sync_last:
            raise SignatureMismatch(f"the launch has no argument left for {_name(self._specs[0])}")

    def _placeholder(self, param: Param) -> ArgRecord:
        if self._specs and (spec := self._specs.popleft()).kind == "pointer":
            raise SignatureMismatch(f"{_name(spec)} is declared as a pointer, but was passed as a placeholder")
        return self._observed.get(param.offset) or placeholder_of(param)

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
        for word in cut_words(self._block, param.offset + align(cursor - param.offset, WORD), end, self._find):
            observed = self._observed.get(word.offset)
            yield observed if observed and observed.size == word.size else word

    def _declared(self, spec: ArgSpec, param: Param, cursor: int) -> ArgRecord:
        if spec.kind == "placeholder":
            raise SignatureMismatch(f"{_name(spec)} is declared as a placeholder, but was passed by value")
        used = cursor - param.offset
        if self._is_pointer(spec, param, used):
            if self._one_spec_per_param and param.size != WORD:
                raise SignatureMismatch(f"{_name(spec)} is declared as a pointer, but has {param.size} bytes")
            offset = param.offset + align(used, WORD)
            return self._observed_pointer(offset) or pointer_at(self._block.data, offset, self._find)
        if self._one_spec_per_param:
            return self._value(cursor, param.size, "launch")
        if spec.role == "tiling" and self._tiling and not spec.dtype:
            size = self._tiling.layout.size
            item = max((ITEM_SIZES.get(field.dtype, 1) for field in flatten(self._tiling.layout)), default=1)
        else:
            item = ITEM_SIZES[spec.dtype] if spec.dtype else min(WORD, param.size - used)
            size = item * math.prod(int(text) for text in spec.shape or () if text.isdecimal())
        alignment = item if self._block.delimited else max(item, MIN_ALIGNMENT)
        return self._value(param.offset + align(used, alignment), size, "signature")

    def _value(self, offset: int, size: int, size_source: str) -> ArgRecord:
        inside = (self._observed_pointer(at) for at in self._observed if offset <= at <= offset + size - WORD)
        members = [replace(pointer, offset=pointer.offset - offset) for pointer in inside if pointer]
        arg = ArgRecord("value", offset, size, offset, size, size_source, members=members)
        if (seen := self._observed.get(offset)) and seen.type_source == DECLARATION and seen.size == size:
            arg.name, arg.layout = seen.name, seen.layout
            arg.dtype, arg.shape, arg.type_source = seen.dtype, seen.shape, seen.type_source
        return arg

    def _observed_pointer(self, offset: int) -> ArgRecord | None:
        observed = self._observed.get(offset)
        return observed if observed and observed.kind == "pointer" else None

    def _is_pointer(self, spec: ArgSpec, param: Param, used: int) -> bool:
        if spec.kind is not None:
            return spec.kind != "value"
        if param.size - used < WORD or (self._one_spec_per_param and param.size != WORD):
            return False
        if spec.shape is not None or spec.access is not None or spec.role == "workspace":
            return True
        offset = param.offset + align(used, WORD)
        word = word_at(self._block.data, offset)
        looks_like_one = bool(self._observed_pointer(offset) or self._find(word))
        is_small = ITEM_SIZES.get(spec.dtype or "", WORD) < WORD
        if self._one_spec_per_param:
            return looks_like_one or (word == 0 and is_small)
        if looks_like_one and (used % WORD == 0 or not is_small):
            return True
        could_be = (
            is_small and (looks_like_one or word == 0) and not any(self._block.data[param.offset + used : offset])
        )
        if could_be and len(self._specs) < min(self.pointers, default=math.inf):
            self.undecided.append(len(self._specs))
        return could_be and len(self._specs) in self.pointers


def _name(spec: ArgSpec) -> str:
    return repr(spec.name) if spec.name else "an unnamed argument"


def _overlay(arg: ArgRecord, spec: ArgSpec, keep_shape: bool = False) -> None:
    arg.name = spec.name or arg.name
    if spec.dtype:
        if arg.dtype and ITEM_SIZES.get(arg.dtype) != ITEM_SIZES[spec.dtype] and not keep_shape:
            arg.shape = None
        # A guessed struct would otherwise look like the signature's.
        arg.layout = None if arg.type_source == COPY_LOOP else arg.layout
        arg.dtype, arg.type_source = spec.dtype, "signature"
    if spec.access:
        arg.access, arg.access_source = spec.access, "signature"
    if spec.role:
        arg.role, arg.role_source = spec.role, "signature"


def _choose_members(arg: ArgRecord, spec: ArgSpec, block: ArgBlock, find: FindAllocation) -> None:
    if spec.kind == "list" and arg.kind == "placeholder":
        if (members := list_members(inline_bytes(arg, block), find, declared=True)) is None:
            raise SignatureMismatch(f"{_name(spec)} is declared as a list, but holds no list descriptor")
        arg.kind, arg.members = "list", members
    elif spec.kind in ("placeholder", "value") and arg.kind == "list":
        arg.kind = "placeholder"
    if spec.pointers is not None:
        known = {member.offset: member for member in arg.members}
        if arg.kind != "pointer":
            if beyond := [offset for offset in spec.pointers if offset + WORD > arg.data_size]:
                raise SignatureMismatch(
                    f"{_name(spec)} has only {arg.data_size} bytes, so it cannot hold a pointer at offset {beyond[0]}"
                )
            known = {at: pointer_at(inline_bytes(arg, block), at, find) for at in spec.pointers} | known
        arg.members = [known[offset] for offset in spec.pointers if offset in known]
    elif spec.kind == "value" and (arg.kind != "value" or ITEM_SIZES.get(spec.dtype or "", arg.size) == WORD):
        # Only a struct passed by value keeps its pointers.
        arg.members = []


def _dimension(text: str, args: list[ArgRecord], block: ArgBlock, signature: Signature) -> int:
    if text.isdecimal():
        return int(text)
    if source := next((arg for arg in args if arg.name == text), None):
        raw, dtype = b"" if source.kind == "pointer" else inline_bytes(source, block), source.dtype or ""
    else:
        field = signature.tiling_fields[text.removeprefix("tiling.")]
        tiling = b"".join(inline_bytes(a, block) for a in args if a.role == "tiling" and a.kind != "pointer")
        raw, dtype = tiling[field.offset :], field.dtype
    if not is_integer(dtype) or len(raw) < ITEM_SIZES[dtype]:
        raise SignatureMismatch(f"the dimension {text!r} must have an integer dtype, and be in the argument block")
    if (value := int.from_bytes(raw[: ITEM_SIZES[dtype]], "little", signed=not dtype.startswith("u"))) not in range(
        _MAX_BYTES
    ):
        raise SignatureMismatch(f"the dimension {text!r} is {value}")
    return value


def _apply_type(arg: ArgRecord, name: str, find: FindAllocation, sized: bool = True) -> None:
    assert arg.dtype is not None
    item = ITEM_SIZES[arg.dtype]
    declared = item * math.prod(arg.shape) if sized and arg.shape is not None else None
    if arg.kind != "pointer":
        if (declared or 0) > arg.data_size or (declared is None and arg.data_size % item):
            raise SignatureMismatch(f"{name} has {arg.data_size} bytes, which does not match its dtype and shape")
    elif not arg.data_at:
        arg.shape = None
    elif declared is not None:
        allocation = find(arg.data_at)
        if declared > _MAX_BYTES:
            raise SignatureMismatch(f"{name} is declared larger than any device's memory")
        if allocation and declared > (room := allocation.end - arg.data_at):
            raise SignatureMismatch(f"{name} is declared as {declared} bytes, but its allocation ends after {room}")
        arg.data_size, arg.size_source, arg.cut = declared, "signature", False
    elif arg.shape is not None and arg.size_source != "allocation":
        # A size record gives a shape with no type, and its size may be padded.
        arg.data_size = min(arg.data_size, item * math.prod(arg.shape))

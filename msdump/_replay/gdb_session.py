"""Runs inside gdb, whose Python has no msdump: shows tensors by their elements, and stops at the kernel's entry."""

import re
import struct
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore

# A gdb.Value.
Value = Any

_TENSOR = re.compile(r"AscendC::(Local|Global)Tensor<.*>")
_FLOATS = {"msdump_sim::Float16<10>": "half", "msdump_sim::Float16<7>": "bfloat16_t"}
# kNoSize in ascendc/tensor_address.h.
_NO_SIZE = (1 << 64) - 1
# kStartByPosition in the same header, without the positions in UB.
_START_BY_POSITION = {1: 1, 2: 2, 3: 1, 4: 3, 5: 1, 6: 5, 7: 4, 12: 1, 13: 1, 14: 6}
_SPACE_PITCH = 1 << 20
_POSITIONS = 16
_SHOWN_WITHOUT_SIZE = 8
_CALLER_OF_ENTRY = "msdump_sim::call_on_filled_stack"


class TensorPrinter:
    def __init__(self, tensor: Value, kind: str) -> None:
        self._tensor = tensor
        self._kind = kind
        self._element = _element_type(tensor)
        self._address, size, self._is_set = _place_of(tensor)
        self._count = None if size == _NO_SIZE else size // self._element.sizeof

    def to_string(self) -> str:
        name = f"{self._kind}Tensor<{_FLOATS.get(self._element.tag, self._element)}>"
        if not self._is_set:
            return f"{name} with no memory"
        size = "unknown size" if self._count is None else f"{self._count} element" + "s" * (self._count != 1)
        place = f"UB offset {self._address}" if self._kind == "Local" else hex(self._address)
        return f"{name} of {size} at {place}" + ", starting with" * (self._count is None)

    def children(self) -> Iterator[tuple[str, Value]]:
        count = _SHOWN_WITHOUT_SIZE if self._count is None else self._count
        for index in range(count if self._is_set else 0):
            element = _first_element(self._tensor)[index]
            # gdb would show a byte as a character.
            is_byte = self._element.sizeof == 1 and self._element.code == gdb.TYPE_CODE_INT
            yield f"[{index}]", int(element) if is_byte else element

    def display_hint(self) -> str:
        return "array"


class Float16Printer:
    def __init__(self, number: Value, name: str) -> None:
        self._number = number
        self._name = name

    def to_string(self) -> str:
        bits = struct.pack("<H", int(self._number["bits_"]))
        # So many digits tell any two values apart.
        if self._name == "half":
            return f"{struct.unpack('<e', bits)[0]:.5g}"
        return f"{struct.unpack('<f', bytes(2) + bits)[0]:.4g}"


class AddressPrinter:
    """gdb would show a GM_ADDR as a string."""

    def __init__(self, pointer: Value) -> None:
        self._pointer = pointer

    def to_string(self) -> str:
        return hex(int(self._pointer))


class Elements(gdb.Function):  # type: ignore
    """$elements(TENSOR, FIRST, COUNT) is an array of COUNT elements of a tensor, from the index FIRST."""

    def invoke(self, *arguments: Value) -> Value:
        if len(arguments) != 3 or not _TENSOR.fullmatch(_tag_of(arguments[0])) or int(arguments[2]) < 1:
            raise gdb.GdbError("Write $elements(TENSOR, FIRST, COUNT), with a count of 1 or more.")
        tensor, first, count = _referent(arguments[0]), int(arguments[1]), int(arguments[2])
        return (_first_element(tensor) + first).cast(_element_type(tensor).array(count - 1).pointer()).dereference()


def run_to_entry(name: str) -> None:
    """The function's name may differ from the kernel's. Every object except an old one says which function it is."""
    if _has_function(_CALLER_OF_ENTRY):
        caller = gdb.Breakpoint(_CALLER_OF_ENTRY, internal=True)
        caller.silent = True
        gdb.execute("continue")
        is_reached = caller.hit_count > 0
        caller.delete()
        if not is_reached:
            return
        function = gdb.block_for_pc(int(gdb.parse_and_eval("entry"))).function
        gdb.Breakpoint(source=function.symtab.filename, line=function.line, temporary=True)
    else:
        gdb.execute(f"tbreak {name}")


def _has_function(name: str) -> bool:
    try:
        return bool(gdb.decode_line(name)[1])
    except gdb.error:
        return False


def _referent(value: Value) -> Value:
    return value.referenced_value() if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else value


def _tag_of(value: Value) -> str:
    return _referent(value).type.strip_typedefs().tag or ""


def _element_type(tensor: Value) -> Any:
    return tensor.type.strip_typedefs().template_argument(0).strip_typedefs().unqualified()


def _place_of(tensor: Value) -> tuple[int, int, bool]:
    """Returns the tensor's address in GM or in on-chip memory, its size in bytes, and whether it has memory."""
    address = tensor["address_"]
    tag = address.type.strip_typedefs().tag
    if tag == "AscendC::TBuffAddr":
        position = int(address["logicPos"])
        start = _SPACE_PITCH * _START_BY_POSITION.get(position, 0)
        return start + int(address["bufferAddr"]), int(address["dataLen"]), position < _POSITIONS
    if tag is None:
        return int(address), int(tensor["bytes_"]), bool(int(address))
    # An object from an earlier release.
    is_local = _tag_of(tensor).startswith("AscendC::LocalTensor")
    return int(address["at"]), int(tensor["bytes_"]), bool(address["buffer" if is_local else "at"])


def _first_element(tensor: Value) -> Value:
    address = _place_of(tensor)[0]
    if _tag_of(tensor).startswith("AscendC::LocalTensor"):
        address += int(gdb.parse_and_eval("msdump_sim::unified_buffer"))
    return gdb.Value(address).cast(_element_type(tensor).pointer())


def _printer_for(value: Value) -> object:
    try:
        tag = _tag_of(value)
        if tensor := _TENSOR.fullmatch(tag):
            return TensorPrinter(_referent(value), tensor[1])
        if tag in _FLOATS:
            return Float16Printer(_referent(value), _FLOATS[tag])
        kind = value.type.strip_typedefs()
        is_address = kind.code == gdb.TYPE_CODE_PTR and kind.target().strip_typedefs().name == "unsigned char"
        return AddressPrinter(value) if is_address else None
    except gdb.error:
        # It is optimised out, or an old object lays it out otherwise.
        return None


gdb.pretty_printers.append(_printer_for)
Elements("elements")

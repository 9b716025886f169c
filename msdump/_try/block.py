"""Lays a call out as the argument block of a launch."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msdump import _format as fmt
from msdump._arguments.block import WORD, align
from msdump._errors import MsdumpError
from msdump._kernel.parameters import Parameter
from msdump._store.values import number_bytes
from msdump._tiling.layout import Layout
from msdump._try.call import Argument, Call, Tensor
from msdump._try.structs import Structs, struct_bytes

# A case is the user's word, as a signature is.
_SOURCE = "signature"
_FIRST_ADDRESS = 0x1200_0000_0000
_SPACING = 2 << 20
# Kernels read their tiling in whole blocks of this size.
_PAYLOAD_UNIT = 32
# A larger tiling lies in device memory, since a launch call limits the block.
_MAX_INLINE_TILING = 16 << 10


@dataclass(frozen=True)
class Interface:
    """What a built kernel says about its parameters."""

    parameters: Sequence[Parameter]
    # As the source spells them.
    types: Sequence[str]
    structs: Structs


class Block:
    """The argument block of a call.

    Without an interface it is a draft, which has only the names and types that the kernel's build needs.
    """

    def __init__(self, call: Call, interface: Interface | None, *, fences_workspace: bool = False) -> None:
        self.addresses: dict[Tensor, int] = {}
        self.allocations: list[fmt.Allocation] = []
        self._fences_workspace = fences_workspace
        self.tiling_layout: Layout | None = None
        self._interface = interface
        self._params: list[fmt.Param] = []
        self._free = _FIRST_ADDRESS
        words = [Parameter(WORD * index, WORD, None, True, None) for index in range(len(call.arguments))]
        parameters = interface.parameters if interface else words
        self._data = bytearray(align(max((each.offset + each.size for each in parameters), default=0), WORD))
        pairs = enumerate(zip(call.arguments, parameters, strict=True))
        self.args = [self._placed(argument, parameter, index) for index, (argument, parameter) in pairs]
        self.block = fmt.ArgBlock(bytes(self._data), self._params)

    def _placed(self, argument: Argument, parameter: Parameter, index: int) -> fmt.ArgRecord:
        offset, value, layout = parameter.offset, argument.value, None
        if isinstance(value, Mapping):
            value, layout = self._from_fields(argument, parameter, index)
        if not parameter.is_pointer:
            data = _value_bytes(argument.name, value, parameter)
            record = fmt.ArgRecord("value", offset, len(data), offset, len(data), _SOURCE, dtype=parameter.dtype)
        else:
            record = self._pointer(argument, value, offset)
            data = record.data_at.to_bytes(WORD, "little")
        self._data[offset : offset + len(data)] = data
        inline = (True, record.data_at, record.data_size) if record.kind in ("placeholder", "list") else ()
        self._params.append(fmt.Param(offset, len(data), *inline))
        record.name, record.format, record.role = argument.name, argument.format, argument.role
        if argument.role == "tiling":
            self.tiling_layout = layout
        else:
            record.layout = layout
        record.type_source, record.role_source = record.dtype and _SOURCE, record.role and _SOURCE
        return record

    def _pointer(self, argument: Argument, value: Any, offset: int) -> fmt.ArgRecord:
        if isinstance(value, Tensor):
            return self._tensor(value, offset)
        if isinstance(value, list):
            return self._list(value, offset)
        if argument.role == "workspace" and value:
            return self._workspace(value, offset)
        data = _raw_bytes(value)
        if data is None and self._interface and value is not None and argument.role != "workspace":
            raise MsdumpError(f"{argument.name} is a pointer: give a NumPy array, bytes, named fields or None")
        if data is None:
            return fmt.ArgRecord("pointer", offset, WORD, 0, 0, _SOURCE, dtype=argument.dtype)
        if argument.role == "tiling" and len(data) <= _MAX_INLINE_TILING:
            return fmt.ArgRecord("placeholder", offset, WORD, self._append(data), len(data), _SOURCE)
        return self._memory(np.frombuffer(data, np.uint8), offset)

    def _workspace(self, size: int, offset: int) -> fmt.ArgRecord:
        """Replay puts a fence where the rest of a cut tensor would lie, and sees every access to it."""
        if not self._fences_workspace:
            return self._memory(np.zeros(size, np.uint8), offset)
        address = self._address_of(Tensor(np.zeros(0, np.uint8)), size)
        return fmt.ArgRecord("pointer", offset, WORD, address, 0, _SOURCE, cut=True)

    def _memory(self, data: np.ndarray[Any, Any], offset: int) -> fmt.ArgRecord:
        """Makes an argument from bytes that have no type."""
        return fmt.ArgRecord("pointer", offset, WORD, self._address_of(Tensor(data)), data.nbytes, _SOURCE)

    def _tensor(self, tensor: Tensor, offset: int) -> fmt.ArgRecord:
        array = tensor.before
        record = fmt.ArgRecord("pointer", offset, WORD, self._address_of(tensor), array.nbytes, _SOURCE)
        record.dtype, record.shape, record.access = array.dtype.name, list(array.shape), tensor.access
        record.type_source = record.access_source = _SOURCE
        return record

    def _list(self, tensors: Sequence[Tensor], offset: int) -> fmt.ArgRecord:
        """Lays out a tensor list in the form that ascendc/tensor_list.h reads."""
        words = list(_list_records(tensors))
        start = WORD * (1 + len(words))
        members = [self._tensor(tensor, start + WORD * index) for index, tensor in enumerate(tensors)]
        words = [start, *words, *(member.data_at for member in members)]
        descriptor = struct.pack(f"<{len(words)}Q", *words)
        return fmt.ArgRecord("list", offset, WORD, self._append(descriptor), len(descriptor), _SOURCE, members=members)

    def _from_fields(self, argument: Argument, parameter: Parameter, index: int) -> tuple[bytes, Layout | None]:
        if self._interface is None:
            return b"", None
        size = None if parameter.is_pointer else parameter.size
        try:
            layout = self._interface.structs.with_fields(argument.value, self._interface.types[index], size)
            return struct_bytes(layout, argument.value), layout
        except MsdumpError as error:
            raise MsdumpError(f"cannot make {argument.name} from its fields: {error}") from error

    def _address_of(self, tensor: Tensor, reach: int = 0) -> int:
        if tensor not in self.addresses:
            self.addresses[tensor] = self._free
            self.allocations.append(allocation := fmt.Allocation(self._free, reach or tensor.before.nbytes))
            self._free = align(allocation.end, _SPACING) + _SPACING
        return self.addresses[tensor]

    def _append(self, payload: bytes) -> int:
        start = len(self._data)
        self._data += payload.ljust(align(len(payload) or 1, _PAYLOAD_UNIT), b"\0")
        return start


def _list_records(tensors: Sequence[Tensor]) -> Iterator[int]:
    for index, tensor in enumerate(tensors):
        shape = tensor.before.shape or (1,)
        yield len(shape) | (index or len(tensors)) << 32
        yield from shape


def _raw_bytes(value: object) -> bytes | None:
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    return value.tobytes() if isinstance(value, np.ndarray | np.generic) else None


def _value_bytes(name: str, value: Any, parameter: Parameter) -> bytes:
    is_number = isinstance(value, int | float) or (isinstance(value, np.generic | np.ndarray) and parameter.dtype)
    if is_number and not np.ndim(value) and (parameter.dtype or parameter.size <= WORD):
        try:
            return number_bytes(value, parameter.dtype, parameter.size)
        except ValueError as error:
            raise MsdumpError(f"cannot pass {name} as {parameter.dtype or 'a whole number'}: {error}") from error
    if (data := _raw_bytes(value)) is None or len(data) != parameter.size:
        wanted = "a number" if parameter.dtype else f"named fields in a dict, or its {parameter.size} bytes"
        raise MsdumpError(f"the kernel takes {name} by value: give {wanted}")
    return data

"""The tensors that a process has described to aclnn, found by the address that a kernel is given."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from msdump._arguments.views import View
from msdump._format import Allocation
from msdump._kernel.tensor_types import DTYPES, FORMATS, PLAIN_FORMATS
from msdump._mirror.fields import Fields, signed_words


@dataclass(frozen=True)
class _Tensor:
    view: View
    data: int
    byte_offset: int


class TensorMirror:
    def __init__(self) -> None:
        self._tensors: dict[int, _Tensor] = {}
        self._at: defaultdict[int, dict[int, View]] = defaultdict(dict)

    def describe(self, fields: Fields) -> None:
        self.destroy(fields["tensor"])
        if tensor := _tensor_of(fields):
            self._add(fields["tensor"], tensor)

    def move(self, fields: Fields) -> None:
        if tensor := self.destroy(fields["tensor"]):
            view = replace(tensor.view, thread=fields.get("thread", tensor.view.thread))
            self._add(fields["tensor"], _Tensor(view, fields["address"], tensor.byte_offset))

    def destroy(self, handle: int) -> _Tensor | None:
        if tensor := self._tensors.pop(handle, None):
            address = tensor.data + tensor.byte_offset
            del self._at[address][handle]
            if not self._at[address]:
                del self._at[address]
        return tensor

    def forget_within(self, freed: Allocation) -> None:
        for address in [address for address in self._at if freed.address <= address < freed.end]:
            for handle in list(self._at[address]):
                # It can still be given another address.
                self.move({"tensor": handle, "address": 0})

    def find(self, address: int) -> tuple[View, ...]:
        """The oldest first."""
        return tuple(dict.fromkeys(self._at[address].values())) if address in self._at else ()

    def _add(self, handle: int, tensor: _Tensor) -> None:
        self._tensors[handle] = tensor
        self._at[tensor.data + tensor.byte_offset][handle] = tensor.view


def _tensor_of(fields: Fields) -> _Tensor | None:
    shape, strides, storage = (signed_words(fields[name]) for name in ("shape", "strides", "storage"))
    if fields["dtype"] not in DTYPES or min((*shape, *strides, *storage, 0)) < 0 or fields["offset"] >> 63:
        return None
    if len(strides) > len(shape):
        return None  # a null shape came with a rank
    dtype, bits = DTYPES[fields["dtype"]]
    contiguous = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if fields["format"] not in PLAIN_FORMATS and storage:
        # The view is only how the framework sees it; the kernel gets the storage.
        shape, elements = storage, math.prod(storage)
    elif all(shape):
        elements = 1 + sum((size - 1) * step for size, step in zip(shape, strides or contiguous, strict=True))
    else:
        elements = 0
    in_order = fields["format"] not in PLAIN_FORMATS or all(
        size == 1 or step == wanted for size, step, wanted in zip(shape, strides, contiguous, strict=False)
    )
    extent = -(-elements * bits // 8)
    name = FORMATS.get(fields["format"])
    view = View(extent, dtype, bits, tuple(shape), tuple(storage or shape), in_order, name, fields["thread"])
    return _Tensor(view, fields["address"], fields["offset"] * bits // 8)

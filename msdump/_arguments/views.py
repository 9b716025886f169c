"""What the live aclTensors at an address say about the launch that is given that address.

A framework describes tensors on one thread and launches on another, and it reuses a freed block at once. So a live
aclTensor may belong to an operator that is still queued, while the launch itself, on a cache hit, has none.
"""

import math
import struct
from collections.abc import Callable, Hashable, Sequence

from msgspec import Struct

from msdump._arguments.size_records import RecordedSize
from msdump._kernel.tensor_types import DTYPES, FORMATS

# Operators round a size up to a 32-byte block, and may add one.
SIZE_SLACK = 64
_MAX_EXTENTS = 4096
# The recorder keeps no view with more.
_MAX_VIEW_RANK = 64
# The address, extent, thread, format, type, whether it is contiguous, and the ranks of the shapes that follow.
_VIEW = struct.Struct("<QQIIHHHH")


class View(Struct, frozen=True, gc=False):
    """One aclTensor."""

    # The bytes from its first element to its last.
    extent: int
    dtype: str | None
    bits: int
    shape: tuple[int, ...]
    storage_shape: tuple[int, ...]
    is_contiguous: bool
    format: str | None
    # The thread that described it.
    thread: int

    def has_width_of(self, stated: RecordedSize) -> bool:
        return stated.shape is None or _is_padded(stated.size, stated.shape, self.bits)

    def is_described_by(self, stated: RecordedSize) -> bool:
        """The individual engine states the view's shape, and the composite engine that of its storage."""
        for shape in (self.shape, self.storage_shape):
            if stated.shape in (None, shape or (1,)) and _is_padded(stated.size, shape, self.bits):
                return True
        return False

    def is_passed_with_strides(self, stated: RecordedSize) -> bool:
        """The stated size is then that of the elements alone, and the stated shape is not their order in memory."""
        if self.is_contiguous:
            return False
        return stated.shape in (None, self.shape) and _is_padded(stated.size, self.shape, self.bits)


def read_views(data: bytes) -> Callable[[int], Sequence[View]]:
    """Takes what the recorder wrote. The result finds the views at an address, the oldest first."""
    places: dict[int, list[int]] = {}
    offset = 0
    while offset < len(data):
        address, _, _, _, _, _, rank, depth = _VIEW.unpack_from(data, offset)
        places.setdefault(address, []).append(offset)
        offset += _VIEW.size + 8 * (rank + depth)
    found: dict[int, list[View]] = {}

    def find(address: int) -> Sequence[View]:
        if (views := found.get(address)) is None:
            views = found[address] = []
            for place in places.get(address, ()):
                if (view := _view_at(data, place)) not in views:
                    views.append(view)
        return views

    return find


def flaw_in_views(data: bytes) -> str | None:
    offset = 0
    while offset + _VIEW.size <= len(data):
        _, _, _, _, dtype, _, rank, depth = _VIEW.unpack_from(data, offset)
        if dtype not in DTYPES:
            return "a view has a type that this msdump does not know"
        if rank > _MAX_VIEW_RANK or depth > _MAX_VIEW_RANK:
            return f"a view has more than the limit of {_MAX_VIEW_RANK} dimensions"
        offset += _VIEW.size + 8 * (rank + depth)
    return None if offset == len(data) else "a view is incomplete"


def _view_at(data: bytes, offset: int) -> View:
    _, extent, thread, format_code, dtype, is_contiguous, rank, depth = _VIEW.unpack_from(data, offset)
    dimensions = struct.unpack_from(f"<{rank + depth}Q", data, offset + _VIEW.size)
    shape, storage = dimensions[:rank], dimensions[rank:]
    return View(extent, *DTYPES[dtype], shape, storage or shape, bool(is_contiguous), FORMATS.get(format_code), thread)


def _is_padded(size: int | None, shape: Sequence[int], bits: int) -> bool:
    return size is not None and 0 <= size - -(-math.prod(shape) * bits // 8) < SIZE_SLACK


class StridedHistory:
    """The strided views that one function was given.

    A cache hit repeats an earlier launch with no aclTensor, so only this tells that its size record may be too short.
    """

    def __init__(self) -> None:
        self._extents: dict[Hashable, int] = {}

    def __bool__(self) -> bool:
        return bool(self._extents)

    def note(self, offset: int, stated: RecordedSize, extent: int) -> None:
        key = (offset, stated.size, stated.shape)
        self._extents[key] = max(extent, self._extents.pop(key, 0))
        if len(self._extents) > _MAX_EXTENTS:
            del self._extents[next(iter(self._extents))]

    def longest_extent(self, offset: int, stated: RecordedSize) -> int | None:
        return self._extents.get((offset, stated.size, stated.shape))

"""Finds the pointers that lie in a launch's tensors, and marks each tensor whose pointers it cannot follow.

Ordinary numbers can look like an address, and replay would then change them. So a large tensor is searched only if it
starts like a table of pointers.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msdump._arguments.allocations import Allocations
from msdump._arguments.block import WORD, word_at
from msdump._arguments.members import MAX_MEMBERS, pointer_offsets, words_of
from msdump._arguments.regions import is_tensor, size_before_next, starts_of
from msdump._format import Allocation, ArgRecord
from msdump._record.description import Description, may_hold_pointers

MAX_DEPTH = 8
MAX_TABLE_BYTES = 16 << 20
# So much is read of every tensor that may hold pointers.
FIRST_BYTES = 64 << 10
_SMALL_TENSOR = 4 << 10
# A table has a pointer this near to its first word that is not null.
_HEAD_BYTES = 256
# In a pool, a table is taken to have ended after so many bytes with no pointer.
_LONGEST_PAUSE = 4 << 10
# Addresses, and the counts and offsets of a list's descriptor. Floats side by side are almost never in here.
_POINTER_WORDS = range(1, 1 << 56)


class PointerSearch:
    """`discover` receives bytes before they are searched. It returns False if addresses in them remain unknown."""

    def __init__(
        self,
        description: Description,
        read: Callable[[int, int], bytes],
        lock: AbstractContextManager[object],
        discover: Callable[[bytes], bool] = lambda _data: True,
        freed: Allocations | None = None,
    ) -> None:
        """`freed` is memory that may have been allocated at the launch, and has been freed since."""
        self._description = description
        self._freed = freed or Allocations()
        self._read = read
        self._lock = lock
        self._discover = discover
        self._starts = starts_of(filter(is_tensor, description.record.args))

    def run(self) -> bool:
        """Returns whether any tensor gained members."""
        seen: set[int] = set()
        found = 0
        level = self._description.record.args
        for depth in range(MAX_DEPTH + 1):
            found_before = found
            for arg in level:
                if is_tensor(arg) and arg.data_at not in seen and (data := self._bytes_with_pointers(arg)) is not None:
                    seen.add(arg.data_at)
                    self._follow(arg, data, room=MAX_MEMBERS - found if depth < MAX_DEPTH else 0)
                    found += len(arg.members)
            if found > found_before:
                with self._lock:
                    self._description.settle()
            level = [member for arg in level for member in arg.members]
        return bool(found)

    def mark_unfollowed(self) -> bool:
        """Marks tensors that hold pointers, when the copies are already made. Returns whether it found any."""
        seen: set[int] = set()
        found = False
        level = self._description.record.args
        while level:
            for arg in level:
                if is_tensor(arg) and arg.data_at not in seen and (data := self._bytes_with_pointers(arg)) is not None:
                    seen.add(arg.data_at)
                    found |= self._has_other_pointers(arg, data)
            level = [member for arg in level for member in arg.members]
        return found

    def _has_other_pointers(self, arg: ArgRecord, data: bytes) -> bool:
        # The members were read before the stream had come this far.
        arg.members = [
            each for each in arg.members if each.offset >= len(data) or word_at(data, each.offset) == each.data_at
        ]
        if arg.unfollowed or not _may_have_pointers(data):
            return False
        others = set(pointer_offsets(data, self._find)) - {member.offset for member in arg.members}
        declared = self._description.declared_pointers(arg)
        arg.unfollowed = bool(others if declared is None else others.intersection(declared))
        return arg.unfollowed

    def _find(self, address: int) -> Allocation | None:
        return self._description.allocations.find(address) or self._freed.find(address)

    def _follow(self, arg: ArgRecord, data: bytes, room: int) -> None:
        if arg.role != "tiling" and not _may_have_pointers(data):
            return
        arg.unfollowed |= not self._discover(data)
        with self._lock:
            self._description.follow(arg, data)
        arg.unfollowed |= len(arg.members) > room
        del arg.members[room:]

    def _bytes_with_pointers(self, arg: ArgRecord) -> bytes | None:
        if (declared := self._description.declared_pointers(arg)) is not None and arg.role != "tiling":
            return self._read_start(arg, max(declared) + WORD) if declared else None
        is_holder = self._description.is_known_holder(arg)
        if not (is_holder or may_hold_pointers(arg)):
            return None
        is_small = arg.data_size <= _SMALL_TENSOR
        first = self._read_start(arg, FIRST_BYTES if is_holder or not arg.cut else _SMALL_TENSOR)
        if is_small or (arg.role == "tiling" and arg.size_source == "allocation"):
            return first
        if (start := self._table_start(arg, first)) is not None or is_holder:
            return self._table(arg, start or 0)
        if not arg.cut:
            with self._lock:
                own = first[: size_before_next(arg, self._starts)]
                arg.unfollowed |= self._description.allocations.has_start_in(own) or self._freed.has_start_in(own)
        return None

    def _read_start(self, arg: ArgRecord, limit: int) -> bytes:
        return self._read(arg.data_at, min(arg.data_size, limit))

    def _table_start(self, arg: ArgRecord, first: bytes) -> int | None:
        # The first word of a list's descriptor says where its addresses are, behind the shapes.
        behind_shapes = word_at(first, 0)
        if behind_shapes % WORD == 0 and WORD < behind_shapes <= min(arg.data_size, MAX_TABLE_BYTES) - WORD:
            size = min(_HEAD_BYTES, arg.data_size - behind_shapes)
            if self._has_pointer(self._read(arg.data_at + behind_shapes, size)):
                return behind_shapes
        start = (len(first) - len(first.lstrip(b"\0"))) // WORD * WORD
        return start if self._has_pointer(first[start : start + _HEAD_BYTES]) else None

    def _has_pointer(self, data: bytes) -> bool:
        if not _may_have_pointers(data):
            return False
        self._discover(data)
        with self._lock:
            return self._description.allocations.has_pointer_in(data) or self._freed.has_pointer_in(data)

    def _table(self, arg: ArgRecord, start: int) -> bytes:
        if not arg.cut:
            arg.unfollowed |= arg.data_size > MAX_TABLE_BYTES
            return self._read_start(arg, MAX_TABLE_BYTES)
        end, limit = start, min(arg.data_size, MAX_TABLE_BYTES)
        while end < limit and self._has_pointer(self._read(arg.data_at + end, min(_LONGEST_PAUSE, limit - end))):
            end += _LONGEST_PAUSE
        arg.unfollowed |= end >= limit
        return self._read_start(arg, max(end, _LONGEST_PAUSE))


def _may_have_pointers(data: bytes) -> bool:
    return any(map(_POINTER_WORDS.__contains__, words_of(data)))

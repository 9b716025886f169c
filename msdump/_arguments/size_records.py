"""The sizes that an operator leaves for CANN's exception dump, matched to the slots of its launch."""

import math
import struct
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from msdump._format import MAX_RANK, Role
from msdump._kernel.slots import Slot, SlotRole

INDEX_BYTES = 8
INDEX_MARK = b"\xa5" * 4
# The ring index or the slots to skip, the number of words that follow, and which of the two it is.
_HEADER = struct.Struct("<QII")
_TAG_SHIFT = 56
_TABLE, _LIST = 1, 2
_ROLE_OF_TAG: dict[int, Role] = {3: "tiling", 4: "workspace"}
_SIZED_ROLES = ("input", "output", "tensor", "shapes", "workspace", "mc2")


class RecordedSize(Struct, gc=False):
    size: int | None = None
    shape: tuple[int, ...] | None = None
    role: Role | None = None
    form: Literal["direct", "list", "table"] = "direct"
    member_sizes: Sequence[int] = ()
    # Which of the record's words gave the size.
    word: int | None = None


class SizeRecords(Struct):
    """The size records that may describe one launch."""

    # The records from AdumpGetDFXInfoAddrForDynamic that came with the launch, by ring index.
    dfx: Mapping[int, Sequence[int]]
    # The last that this thread reserved since its previous launch.
    latest_index: int | None = None
    # From rtSetExceptionExtInfo: the slots to skip, and the entries.
    exception: tuple[int, Sequence[int]] | None = None
    # The search among the process's other recent records. A process that has made no record has none.
    find_recent: Callable[[int], Sequence[int] | None] | None = None

    def words_at(self, index: int) -> Sequence[int] | None:
        words = self.dfx.get(index)
        return self.find_recent(index) if words is None and self.find_recent else words

    def index_in(self, tiling: bytes) -> tuple[int, int] | None:
        """The place and the value of a known record's index."""
        return next(self.indexes_in(tiling), None)

    def indexes_in(self, tiling: bytes) -> Iterator[tuple[int, int]]:
        """Yields the position and the value of each known index, the last first."""
        end = len(tiling)
        while (mark := tiling.rfind(INDEX_MARK, len(INDEX_MARK), end)) >= 0:
            start = mark - len(INDEX_MARK)
            if self.words_at(index := int.from_bytes(tiling[start : start + INDEX_BYTES], "little")) is not None:
                yield start, index
            end = mark + len(INDEX_MARK) - 1


def read_size_records(data: bytes) -> SizeRecords:
    """Takes what the recorder wrote."""
    dfx: dict[int, Sequence[int]] = {}
    records, offset = SizeRecords(dfx), 0
    while offset < len(data):
        index, count, is_exception = _HEADER.unpack_from(data, offset)
        words = struct.unpack_from(f"<{count}q", data, offset + _HEADER.size)
        offset += _HEADER.size + 8 * count
        if is_exception:
            records.exception = (index, words)
        else:
            records.latest_index, dfx[index] = index, words
    return records


def has_dfx_record(data: bytes) -> bool:
    """The recorder writes those before an exception's."""
    return bool(data) and not _HEADER.unpack_from(data)[2]


def flaw_in_size_records(data: bytes) -> str | None:
    offset = 0
    while offset + _HEADER.size <= len(data):
        offset += _HEADER.size + 8 * _HEADER.unpack_from(data, offset)[1]
    return None if offset == len(data) else "a size record is incomplete"


def ends_in_index(tiling: bytes) -> bool:
    return len(tiling) >= INDEX_BYTES and tiling.endswith(INDEX_MARK)


def dfx_sizes(words: Sequence[int], slots: Mapping[int, Slot]) -> dict[int, RecordedSize]:
    """Returns the sizes by slot number. A record has a size for each tensor, and then shapes for the direct tensors."""
    sized = [(number, slot) for number, slot in slots.items() if slot.role in _SIZED_ROLES]
    if len(words) < len(sized):
        return {}
    sizes: dict[int, RecordedSize] = {}
    shaped: list[tuple[RecordedSize, SlotRole]] = []
    for word, (number, slot) in enumerate(sized):
        if slot.form == "direct" and slot.role != "mc2" and words[word] >= 0:
            sizes[number] = recorded = RecordedSize(words[word], word=word)
            if recorded.size and slot.role not in ("workspace", "shapes"):
                shaped.append((recorded, slot.role))
    # The composite engine gives an empty tensor a shape and the individual engine does not, so those are left out.
    shapes = [shape for shape in _shapes(words, len(sized)) if 0 not in shape]
    # Without roles, the last tensor may be the workspace.
    if len(shapes) < len(shaped) and len(shapes) < len(shaped) - any(role == "tensor" for _, role in shaped):
        # The individual engine skips each output whose shape is computed, and the record does not say which.
        shaped = [each for each in shaped if each[1] == "input"]
    for (recorded, _), shape in zip(shaped, shapes, strict=False):
        # An element has at least one bit.
        if (not shape or min(shape) > 0) and math.prod(shape) <= (recorded.size or 0) * 8:
            recorded.shape = shape
    return sizes


def empty_tensors(words: Sequence[int], slots: Mapping[int, Slot]) -> int:
    """How many tensors a record of the composite engine shows to be present but empty."""
    return sum(0 in shape for shape in _shapes(words, sum(slot.role in _SIZED_ROLES for slot in slots.values())))


def _shapes(words: Sequence[int], at: int) -> list[tuple[int, ...]]:
    shapes, end = [], len(words)
    while at < end and 0 <= (rank := words[at]) <= MAX_RANK and at + rank < end:
        shapes.append(tuple(words[at + 1 : (at := at + 1 + rank)]))
    return shapes


def exception_sizes(skipped: int, words: Sequence[int]) -> dict[int, RecordedSize]:
    sizes: dict[int, RecordedSize] = {}
    rest = deque(words)
    while rest:
        word = rest.popleft()
        # Old operators give a list's length as a negative word.
        tag, value = (_TABLE, -word) if word < 0 else divmod(word, 1 << _TAG_SHIFT)
        if tag in (_TABLE, _LIST):
            members = [rest.popleft() for _ in range(min(value, len(rest)))]
            size = RecordedSize(form="table" if tag == _TABLE else "list", member_sizes=members)
        else:
            size = RecordedSize(value, role=_ROLE_OF_TAG.get(tag), word=len(words) - len(rest) - 1)
        sizes[skipped + len(sizes)] = size
    return sizes

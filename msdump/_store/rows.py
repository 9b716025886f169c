"""Launches that are only listed, many to a line. Each is a row, which templates.py turns into a record."""

import zlib
from array import array
from bisect import bisect_right
from collections.abc import Hashable, Mapping
from itertools import accumulate, starmap

import msgspec

from msdump import _format as fmt
from msdump._arguments.allocations import Allocations
from msdump._arguments.block import WORD
from msdump._arguments.members import words_of
from msdump._units import format_size

MAX_ROWS = 256
# Of a row's arguments, views and size records together.
MAX_ROW_BYTES = 16 << 10
# The writer's lines stay below this, even if each word of a block points into an allocation of its own.
_MAX_INFLATED_BYTES = 2 << 20
_GROUP_BYTES = 256 << 10
_FASTEST = 1
_PADDING = [bytes(-size % WORD) for size in range(WORD)]
_encode_table = msgspec.msgpack.Encoder().encode
_decode_table = msgspec.msgpack.Decoder(fmt.RowTable).decode
_decode_rows = msgspec.json.Decoder(fmt.Rows).decode


class RowGroup:
    """Consecutive launches, from the one with `number` on."""

    def __init__(self, number: int, executions_before: int = 0) -> None:
        self.number = number
        self.executions_before = executions_before
        self.times = array("Q")
        self.table = fmt.RowTable([], [])
        self._size = 0
        self._settled = 0

    def add(self, row: fmt.Row, time_ns: int, size: int) -> bool:
        """Returns whether there is room for another."""
        self.table.rows.append(row)
        self.times.append(time_ns)
        self._size += size
        return self._size < _GROUP_BYTES and len(self.times) < MAX_ROWS

    def note_memory(self, allocations: Allocations, system_addresses: Mapping[int, fmt.SystemSlotKind]) -> None:
        """Keeps what the rows since the last such call may point into."""
        if rows := self.table.rows[self._settled :]:
            self._settled += len(rows)
            data = b"".join([row.data + _PADDING[len(row.data) % WORD] for row in rows])
            held = allocations.holding(sorted(filter(allocations.lowest_address().__le__, words_of(data))))
            system = {at: kind for at, kind in system_addresses.items() if at.to_bytes(WORD, "little") in data}
            self.table.memories.append(fmt.Memory(len(rows), held, system))

    def line(self) -> fmt.Rows:
        data = zlib.compress(_encode_table(self.table), _FASTEST)
        return fmt.Rows(self.number, self.times.tobytes(), data, self.executions_before)


class RowMemory:
    """The allocations that existed when some rows of a line were launched."""

    def __init__(self, memory: fmt.Memory) -> None:
        allocations = Allocations(starmap(fmt.Allocation, memory.allocations))
        self.find = allocations.find
        self.system_addresses = memory.system_addresses
        self._lowest = max(1, min([allocations.lowest_address(), *memory.system_addresses]))
        self._meanings: dict[int, Hashable] = {}

    def meanings(self, words: memoryview) -> list[Hashable]:
        """Returns what each word means for describing: 0 if it is null, and True if it is not an address."""
        known, lowest = self._meanings, self._lowest
        return [known.get(word) or self._meaning(word) if word >= lowest else word and True for word in words]

    def _meaning(self, word: int) -> Hashable:
        allocation, system = self.find(word), self.system_addresses.get(word)
        meaning = self._meanings[word] = (word, allocation, system) if allocation or system else True
        return meaning


class StoredRows:
    def __init__(self, first: int, times: "array[int]", table: fmt.RowTable, executions_before: int) -> None:
        self.executions_before = executions_before
        self.numbers = range(first, first + len(times))
        self.times = times
        self.rows = table.rows
        self._stored_memories = table.memories
        self._ends = list(accumulate(memory.rows for memory in table.memories))
        self._memories: dict[int, RowMemory] = {}

    def memory_of(self, position: int) -> RowMemory:
        which = bisect_right(self._ends, position)
        if which not in self._memories:
            self._memories[which] = RowMemory(self._stored_memories[which])
        return self._memories[which]


def read_rows(line: bytes) -> StoredRows | str:
    """Returns the rows, or a description of what is wrong with the line."""
    inflate = zlib.decompressobj()
    try:
        stored = _decode_rows(line)
        data = inflate.decompress(stored.data, _MAX_INFLATED_BYTES)
        if not inflate.eof:
            return f"a line cannot be decompressed within the limit of {format_size(_MAX_INFLATED_BYTES)}"
        table = _decode_table(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, zlib.error) as error:
        return str(error)[:200]
    count = len(table.rows)
    if count > MAX_ROWS or len(table.memories) > MAX_ROWS:
        return f"a line has more than the limit of {MAX_ROWS} rows"
    if len(stored.times) != WORD * count or sum(memory.rows for memory in table.memories) != count:
        return "a line's times or allocations do not match its rows"
    return StoredRows(stored.first, array("Q", stored.times), table, stored.executions_before)

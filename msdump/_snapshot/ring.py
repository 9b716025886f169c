"""The memory that receives one process's queued copies. msdump holds it, so it survives the end of the process.

The recorder decides its layout. In flight mode the recorder may reuse a finished launch's entry at any moment.
"""

import mmap
import os
import secrets
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msdump import _reasons as reasons
from msdump._arguments.block import WORD
from msdump._format import CHUNK_BYTES
from msdump._journal.conversation import CannotDump, Extent
from msdump._journal.protocol import ENTRY, ENTRY_ALIGNMENT, ENTRY_PLACE_BITS, EXTENT, RING_HEADER, EntryWord, RingWord
from msdump._snapshot.memory_file import create_memory_file

# The low bits of an entry's name give its place in the ring.
_PLACE_MASK = (1 << ENTRY_PLACE_BITS) - 1
_WORDS_IN_A_PLACE = ENTRY_ALIGNMENT // WORD


def aligned(size: int) -> int:
    return size + -size % ENTRY_ALIGNMENT


def entry_size(inputs: Sequence[Extent], outputs: Sequence[Extent] = ()) -> int:
    copies = sum(aligned(size) for _, size in (*inputs, *outputs))
    return aligned(ENTRY.struct.size + len(inputs) * EXTENT.struct.size) + copies


class Copies:
    """Device memory as a stream has copied it at one moment."""

    def __init__(self, by_address: dict[int, memoryview]) -> None:
        self._starts, self._copies = list(by_address), list(by_address.values())

    def at(self, address: int) -> memoryview:
        """Returns all copied bytes from the address onwards."""
        index = bisect_right(self._starts, address) - 1
        return self._copies[index][address - self._starts[index] :] if index >= 0 else memoryview(b"")

    def fetched(self, extents: Sequence[Extent]) -> list[memoryview]:
        found = []
        for address, size in extents:
            if len(data := self.at(address)[:size]) < size:
                raise CannotDump(reasons.MEMORY_CHANGED)
            found.append(data)
        return found

    def chunks(self, extents: Sequence[Extent]) -> AbstractContextManager[Iterator[memoryview]]:
        whole = self.fetched(extents)
        return nullcontext(data[at : at + CHUNK_BYTES] for data in whole for at in range(0, len(data), CHUNK_BYTES))

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.at(address)[:size])


class Ring:
    def __init__(self, room: int) -> None:
        self.room = room - room % ENTRY_ALIGNMENT
        self.size = RING_HEADER.struct.size + self.room
        # A memfd does not count against a small /dev/shm.
        self.file = os.fdopen(create_memory_file("msdump-ring"), "rb", buffering=0)
        os.ftruncate(self.file.fileno(), self.size)
        self._bytes = memoryview(mmap.mmap(self.file.fileno(), self.size))
        self._words = self._bytes.cast("Q")
        self._unmarked = self._words[RingWord.UNMARKED] = secrets.randbits(64)
        self.rule_versions = self._bytes[len(RingWord) * WORD : RING_HEADER.struct.size]

    @property
    def has_unjournalled_launches(self) -> bool:
        return bool(self._words[RingWord.LAUNCHING])

    @property
    def awaits_relay(self) -> bool:
        """Whether copies or marks may lie in the program's own pinned memory, which is lost when the program ends."""
        return bool(self._words[RingWord.RELAYING])

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Stops the recorder from reusing entries. A launch call that has already begun may still reuse one."""
        self._words[RingWord.SAVING] = 1
        try:
            yield
        finally:
            self._words[RingWord.SAVING] = 0

    def holds(self, name: int) -> bool:
        """Whether the entry has not been reused.

        Call this after reading the entry, to confirm that the data was valid.
        """
        return self.word(name, EntryWord.SEALED_NAME) == name ^ self._unmarked

    def sealed(self, name: int) -> int:
        return name ^ self._unmarked

    def is_over(self, name: int) -> bool:
        """Whether the stream will write no more to the entry."""
        is_ended = self.has_mark(name, EntryWord.FINISHED) or self.word(name, EntryWord.IS_DROPPED)
        return bool(is_ended) or not self.holds(name)

    def has_outputs(self, name: int) -> bool:
        return self.has_mark(name, EntryWord.FINISHED) and not self.word(name, EntryWord.LATE_STATUS)

    def skip_executions(self) -> None:
        self._words[RingWord.SKIPS_EXECUTIONS] = 1

    def word(self, name: int, which: EntryWord) -> int:
        return self._words[(name & _PLACE_MASK) * _WORDS_IN_A_PLACE + which]

    def stream_of(self, name: int) -> int:
        return self.word(name, EntryWord.STREAM)

    def has_mark(self, name: int, mark: EntryWord) -> bool:
        return self.word(name, mark) != self._unmarked

    def release(self, name: int) -> None:
        self._words[(name & _PLACE_MASK) * _WORDS_IN_A_PLACE + EntryWord.IS_UNWANTED] = 1

    def copies(self, name: int) -> tuple[Copies, Copies]:
        """Returns the copies from before the kernel, and the copies from after it."""
        entry = self._bytes[(name & _PLACE_MASK) * ENTRY_ALIGNMENT :]
        table = entry[ENTRY.struct.size :][: self.word(name, EntryWord.EXTENT_COUNT) * EXTENT.struct.size]
        inputs, outputs = {}, {}
        for address, size, _, input_at, output_at in EXTENT.struct.iter_unpack(table) if self.holds(name) else ():
            if input_at:
                inputs[address] = entry[input_at : input_at + size]
            if output_at:
                outputs[address] = entry[output_at : output_at + size]
        return Copies(inputs), Copies(outputs)

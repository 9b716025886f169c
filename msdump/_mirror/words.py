"""All that the mirror can say about the words of an argument block."""

import functools
import struct
from collections.abc import Callable, Hashable

from msdump._arguments.block import WORD
from msdump._mirror.memory import MemoryMirror

_MAX_REMEMBERED = 1 << 14
# Linux maps nothing above this, and neither does the device.
_HIGHEST_ADDRESS = 1 << 57


@functools.lru_cache(maxsize=1024)
def _reader(size: int) -> Callable[[bytes], tuple[int, ...]]:
    return struct.Struct(f"<{size // WORD}Q").unpack_from


class WordMeanings(dict[int, Hashable]):
    """Clear it when memory changes."""

    def __init__(self, memory: MemoryMirror) -> None:
        self._memory = memory
        # Spares counters and sizes, which keep changing, a search among the allocations. 0 until it is needed.
        self._lowest = 0

    def clear(self) -> None:
        super().clear()
        self._lowest = 0

    def of_each(self, data: bytes) -> list[Hashable]:
        """0 for a null word, and True for any other that is no address."""
        words, lowest = _reader(len(data))(data), self._lowest or self._find_lowest()
        return [self[word] if lowest <= word < _HIGHEST_ADDRESS else word and True for word in words]

    def _find_lowest(self) -> int:
        self._lowest = max(1, min([self._memory.allocations.lowest_address(), *self._memory.system_addresses]))
        return self._lowest

    def __missing__(self, word: int) -> Hashable:
        allocation, system = self._memory.allocations.find(word), self._memory.system_addresses.get(word)
        if len(self) == _MAX_REMEMBERED:
            self.clear()
        meaning = self[word] = (word, allocation, system) if allocation or system else True
        return meaning

"""All that the mirror can say about one word of an argument block."""

from collections.abc import Hashable

from msdump._mirror.memory import MemoryMirror
from msdump._mirror.tensors import TensorMirror

_MAX_REMEMBERED = 1 << 14


class WordMeanings(dict[int, Hashable]):
    """True for a word that is no address. Clear it when memory or tensors change."""

    def __init__(self, memory: MemoryMirror, tensors: TensorMirror) -> None:
        self._memory = memory
        self._tensors = tensors

    def __missing__(self, word: int) -> Hashable:
        allocation, system = self._memory.allocations.find(word), self._memory.system_addresses.get(word)
        if not (allocation or system):
            return True
        if len(self) == _MAX_REMEMBERED:
            self.clear()
        meaning = self[word] = (word, allocation, system, self._tensors.find(word))
        return meaning

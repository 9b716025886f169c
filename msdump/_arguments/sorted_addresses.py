"""Addresses in rising order, in short lists, so that adding or removing one never moves all the others."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

_MAX_PART = 512


class SortedAddresses:
    """Each address is in it at most once."""

    def __init__(self, addresses: Iterable[int] = ()) -> None:
        rising = sorted(addresses)
        # No part is empty.
        self._parts = [rising[start : start + _MAX_PART] for start in range(0, len(rising), _MAX_PART)]
        self._firsts = rising[::_MAX_PART]

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._parts)

    def add(self, address: int) -> None:
        if not self._parts:
            self._parts, self._firsts = [[address]], [address]
            return
        number = max(bisect_right(self._firsts, address) - 1, 0)
        part = self._parts[number]
        insort(part, address)
        self._firsts[number] = part[0]
        if len(part) > _MAX_PART:
            self._parts.insert(number + 1, part[_MAX_PART // 2 :])
            self._firsts.insert(number + 1, part[_MAX_PART // 2])
            del part[_MAX_PART // 2 :]

    def remove(self, address: int) -> None:
        number = bisect_right(self._firsts, address) - 1
        part = self._parts[number]
        del part[bisect_left(part, address)]
        if part:
            self._firsts[number] = part[0]
        else:
            del self._parts[number], self._firsts[number]

    def at_or_below(self, address: int) -> int | None:
        if not (number := bisect_right(self._firsts, address)):
            return None
        part = self._parts[number - 1]
        return part[bisect_right(part, address) - 1]

    def below_each(self, words: Sequence[int]) -> dict[int, int]:
        """What `at_or_below` gives for these rising words, each with the lowest word that gives it."""
        found: dict[int, int] = {}
        firsts, end = self._firsts, len(words)
        while end and (number := bisect_right(firsts, words[end - 1])):
            part, start = self._parts[number - 1], bisect_left(words, firsts[number - 1], 0, end)
            found |= {part[bisect_right(part, word) - 1]: word for word in reversed(words[start:end])}
            end = start
        return found

    def at_or_above(self, address: int) -> int | None:
        number = bisect_right(self._firsts, address)
        if number and address <= (part := self._parts[number - 1])[-1]:
            return part[bisect_left(part, address)]
        return self._firsts[number] if number < len(self._firsts) else None

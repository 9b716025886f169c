"""Handles device addresses that a kernel stored in a tensor.

They change when tensors move, which is not a difference.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from msdump._arguments.block import WORD
from msdump._store.arrays import Array, Pieces, batches


class Relocation:
    def __init__(self, moves: Iterable[tuple[int, int, int]]) -> None:
        """Each move is a start, a size and the start to move back to. An address just past the end moves too."""
        rows = np.array(list(_without_views(moves)), np.uint64).reshape(-1, 3)
        self._starts, self._ends, self._shifts = rows[:, 0], rows[:, 0] + rows[:, 1], rows[:, 2] - rows[:, 0]

    def undone(self, pieces: Pieces, expected: Pieces) -> Iterator[bytes]:
        """Yields the bytes with each address moved back.

        Data can look like an address, so a word is changed only if `expected` has that address there.
        """
        ours = theirs = np.empty(0, np.uint8)
        for batch in zip(batches(pieces, None), batches(expected, None), strict=True):
            # An address need not be aligned, so it may lie across two batches.
            ours, theirs = np.concatenate((ours, batch[0])), np.concatenate((theirs, batch[1]))
            if self._starts.size and not np.array_equal(ours, theirs):
                for offset in range(min(WORD, ours.size - WORD + 1)):
                    self._move_back(_words(ours, offset), _words(theirs, offset))
            yield ours[: 1 - WORD].tobytes()
            ours, theirs = ours[1 - WORD :], theirs[1 - WORD :]
        yield ours.tobytes()

    def _move_back(self, words: Array, expected: Array) -> None:
        places = np.flatnonzero((words >= self._starts[0]) & (words <= self._ends.max()) & (words != expected))
        moves = np.searchsorted(self._starts, words[places], side="right") - 1
        inside = (words[places] <= self._ends[moves]) & self._is_original_address(expected[places])
        words[places[inside]] += self._shifts[moves[inside]]

    def _is_original_address(self, words: Array) -> Array:
        order = np.argsort(self._starts + self._shifts)
        starts, ends = (self._starts + self._shifts)[order], np.maximum.accumulate((self._ends + self._shifts)[order])
        nearest = np.searchsorted(starts, words, side="right") - 1
        is_inside: Array = (nearest >= 0) & (words <= ends[nearest])
        return is_inside


def _without_views(moves: Iterable[tuple[int, int, int]]) -> Iterator[tuple[int, int, int]]:
    """Yields the moves in rising order, without views, which would hide the rest of the tensor around them."""
    end, shift = 0, None
    for start, size, target in sorted(moves):
        if start + size > end or target - start != shift:
            end, shift = start + size, target - start
            yield start, size, target


def _words(data: Array, offset: int) -> Array:
    return data[offset : offset + (data.size - offset) // WORD * WORD].view(np.uint64)

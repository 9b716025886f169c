"""Shortens the guessed sizes of tensors in a pool, using the addresses at which recent launches' tensors start."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from msdump._arguments.regions import starts_of
from msdump._format import ArgRecord

# Starts that are left over from freed blocks must not leave a tensor with next to nothing.
SHORTEST_GUESS = 64 << 10
# A replay can confirm an output only if the guess reaches past the last byte that the kernel changed.
_MARGIN = 4 << 10
_MAX_STARTS = 1024


class TensorStarts:
    """The recent start addresses of one process. A pool reuses its memory, so only the latest are kept."""

    def __init__(self) -> None:
        # Whether each has been seen more than once, the oldest first.
        self._by_age: dict[int, bool] = {}
        self._sorted: list[int] = []

    def note(self, tensors: Sequence[ArgRecord]) -> None:
        for start in {arg.data_at for arg in tensors[:_MAX_STARTS]}:
            if is_known := start in self._by_age:
                del self._by_age[start]
            else:
                insort(self._sorted, start)
            self._by_age[start] = is_known
        while len(self._by_age) > _MAX_STARTS:
            oldest = next(iter(self._by_age))
            del self._by_age[oldest], self._sorted[bisect_left(self._sorted, oldest)]

    def shorten(self, tensors: Sequence[ArgRecord]) -> None:
        """Ends each cut tensor at the next start.

        If no start follows a tensor, it gets the size of the longest other one.
        """
        distances = [self._distance_to_next(arg) if arg.cut else arg.data_size for arg in tensors]
        longest = max(filter(None, distances), default=0)
        repeats = Counter(distances)
        # These distances can be trusted, because no freed block is among the launch's own tensors.
        own = Counter(later - earlier for earlier, later in pairwise(starts_of(tensors)))
        for arg, distance in zip(tensors, distances, strict=True):
            if arg.cut:
                size = distance or longest
                # Around a new start, the pool's other tensors may not have been seen yet. Equal sizes are evidence.
                is_likely = self._by_age.get(arg.data_at) or repeats[size] > 1
                guess = size + _MARGIN if own[size] > 1 else max(size + _MARGIN if is_likely else 0, SHORTEST_GUESS)
                arg.data_size = min(arg.data_size, guess)

    def _distance_to_next(self, arg: ArgRecord) -> int | None:
        index = bisect_right(self._sorted, arg.data_at)
        distance = self._sorted[index] - arg.data_at if index < len(self._sorted) else None
        return distance if distance and distance <= arg.data_size else None

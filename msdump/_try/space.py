"""The shapes that the ranges allow. A point holds one position in each range."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from msdump._try.case import Ranges

Point = tuple[int, ...]


class Space:
    def __init__(self, ranges: Ranges) -> None:
        self._names = list(ranges)
        self.axes = list(ranges.values())
        # By their number among the axes. The other axes are plain choices.
        self.sizes = {number: axis for number, axis in enumerate(self.axes) if isinstance(axis, range)}
        self.count = math.prod(map(len, self.axes))

    def values_at(self, point: Point) -> dict[str, Any]:
        return {name: axis[position] for name, axis, position in zip(self._names, self.axes, point, strict=True)}

    def position_of(self, number: int, size: int) -> int:
        """Returns the position of the first size in the range that is not smaller, or else the last position."""
        return min(bisect_left(self.sizes[number], size), len(self.sizes[number]) - 1)

    def around(self, number: int, size: int) -> Iterator[int]:
        """The positions of the size and of its two neighbours."""
        axis = self.sizes[number]
        if axis[0] <= size <= axis[-1]:
            middle = self.position_of(number, size)
            yield from (each for each in (middle, middle - 1, middle + 1) if 0 <= each < len(axis))

    def weight(self, point: Point) -> tuple[int, Point]:
        """The lighter of two points is the smaller shape."""
        return math.prod(abs(axis[point[number]]) + 1 for number, axis in self.sizes.items()), point


def moved(point: Point, number: int, position: int) -> Point:
    return (*point[:number], position, *point[number + 1 :])

"""Looks for the smallest shape that still fails.

A fault at an edge shows only at a few sizes, which a plain bisection would step over. So the first steps keep what
such faults depend on: whether the size divides evenly, and what remains if it does not.
"""

from collections.abc import Callable, Iterator

from msdump._try.space import Point, Space, moved

_FIRST_SIZES = 3
_ODD_FACTORS = (3, 5, 7, 11, 13)


def shrunk(space: Space, point: Point, cores: int, fails: Callable[[Point], bool]) -> Point:
    """`fails` may be asked about a point more than once."""
    while True:
        start = point
        for number in range(len(point)):
            point = _shrunk_along(space, point, number, cores, fails)
        if point == start:
            return point


def _shrunk_along(space: Space, point: Point, number: int, cores: int, fails: Callable[[Point], bool]) -> Point:
    def fails_at(position: int) -> bool:
        return fails(moved(point, number, position))

    high = point[number]
    if number not in space.sizes:
        return moved(point, number, next(filter(fails_at, range(high)), high))
    sizes = _smaller_sizes(space.sizes[number][high], cores)
    candidates = {*range(_FIRST_SIZES), high - 1, *(space.position_of(number, size) for size in sizes)}
    low = -1
    for position in sorted(each for each in candidates if 0 <= each < high):
        if fails_at(position):
            high = position
            break
        low = position
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fails_at(middle) else (middle, high)
    return moved(point, number, high)


def _smaller_sizes(size: int, cores: int) -> Iterator[int]:
    for bits in range(1, max(size, 0).bit_length()):
        yield from (-(-size >> bits), size % (1 << bits), (1 << bits) + 1)
    yield from (size // factor for factor in _ODD_FACTORS if size % factor == 0)
    for unit in {1, cores}:
        yield from (size - (unit << bits) for bits in range(3, max(size // unit, 0).bit_length(), 2))

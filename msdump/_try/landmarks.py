"""Learns from the tiling where a kernel changes its way of working. No kernel runs for this."""

import itertools
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from msdump._try.call import Call
from msdump._try.space import Point, Space, moved

# Each probe calls the user's function and the tiling function.
_PROBES_FOR_EACH_SHAPE = 3
# The other sizes, while one is probed.
_MODEST_SIZE = 16
_MAX_TILES = 4
_SMALLEST_TILE = 8


@dataclass(frozen=True)
class Split:
    """How the work of a case is divided."""

    key: int | None
    blocks: int
    # The numbers in the tiling.
    numbers: tuple[int, ...]


@dataclass
class Landmarks:
    # The most blocks that any shape gets.
    cores: int = 1
    # The shapes on both sides of a change in the tiling key, or in the use of the cores.
    borders: list[Point] = field(default_factory=list)
    # For each axis, the numbers in the tiling that stay the same as the shape grows. Tile sizes are among them.
    tiles: dict[int, list[int]] = field(default_factory=dict)


def split_of(call: Call) -> Split:
    tiling = next((each.value for each in call.arguments if each.role == "tiling"), None)
    numbers: tuple[int, ...] = ()
    if isinstance(tiling, Mapping):
        numbers = tuple(each for each in tiling.values() if isinstance(each, int))
    elif isinstance(tiling, bytes):
        numbers = struct.unpack_from(f"<{len(tiling) // 4}I", tiling)
    return Split(call.key, call.blocks, numbers)


def find_landmarks(space: Space, probe: Callable[[Point], Split | None], shapes: int) -> Landmarks:
    """`probe` gives None for a shape that gets no launch."""
    split_at = cache(probe)
    found = Landmarks()
    lines = list(_lines(space))

    def can_probe() -> bool:
        return split_at.cache_info().currsize < _PROBES_FOR_EACH_SHAPE * shapes

    probed = []
    for number, line in itertools.takewhile(lambda _: can_probe(), lines):
        splits = [split for split in map(split_at, line) if split]
        found.cores = max([found.cores, *(split.blocks for split in splits)])
        if len(splits) > 1:
            kept = (a for a, b in zip(splits[-2].numbers, splits[-1].numbers, strict=False) if a == b)
            tiles = sorted({each for each in kept if _SMALLEST_TILE <= each <= space.sizes[number][-1]})
            found.tiles.setdefault(number, []).extend(tiles[-_MAX_TILES:])
        probed.append((number, line))

    def way_at(point: Point) -> object:
        split = split_at(point)
        return split and (split.key, split.blocks > 1, split.blocks == found.cores)

    for number, line in probed:
        for low, high in itertools.pairwise(line):
            while way_at(low) != way_at(high) and can_probe():
                if high[number] - low[number] == 1:
                    found.borders += [low, high]
                    break
                middle = moved(low, number, (low[number] + high[number]) // 2)
                low, high = (middle, high) if way_at(middle) == way_at(low) else (low, middle)
    return found


def _lines(space: Space) -> Iterator[tuple[int, list[Point]]]:
    """Each line varies one size from its least to its greatest value, once for each choice."""
    turns = max((len(axis) for number, axis in enumerate(space.axes) if number not in space.sizes), default=1)
    for turn, (number, axis) in itertools.product(range(turns), space.sizes.items()):
        base = tuple(
            space.position_of(other, _MODEST_SIZE) if other in space.sizes else turn % len(values)
            for other, values in enumerate(space.axes)
        )
        powers = (space.position_of(number, 1 << bits) for bits in range(max(axis[-1], 0).bit_length()))
        positions = sorted({0, *powers, len(axis) - 1})
        yield number, [moved(base, number, position) for position in positions]

"""Chooses the shapes to try. Each family aims at one way in which kernels break, and the families take turns."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator

from msdump._try.landmarks import Landmarks
from msdump._try.space import Point, Space, moved

# A vector instruction repeats at most 255 times, and a copy has at most 4095 rows. Each repeat takes 256 bytes.
_COUNT_LIMITS = (255, 4095, *(255 * 256 // item_size for item_size in (1, 2, 4)))
# Small ranges run out of new shapes.
_DRAWS_FOR_EACH_SHAPE = 20


def shapes_to_try(space: Space, landmarks: Landmarks, count: int, seed: int) -> Iterator[Point]:
    if space.count <= count:
        return iter(sorted(itertools.product(*(range(len(axis)) for axis in space.axes)), key=space.weight))
    drawn = itertools.islice(_Chooser(space, landmarks, seed).points(), _DRAWS_FOR_EACH_SHAPE * count)
    return itertools.islice(_distinct(drawn), count)


class _Chooser:
    def __init__(self, space: Space, landmarks: Landmarks, seed: int) -> None:
        self._space = space
        self._landmarks = landmarks
        self._random = random.Random(seed)

    def points(self) -> Iterator[Point]:
        yield from self._corners()
        cores, tiles = self._landmarks.cores, self._landmarks.tiles
        families = [
            iter(self._landmarks.borders),
            # Blocks of 32 bytes, repeats of 256 bytes and most tiles hold a power of two of any element type.
            self._near(lambda number: [*self._doubled(number, 1), *_COUNT_LIMITS]),
            # Fewer rows than cores, one for each core, and an even share of blocks or tiles for each.
            self._near(lambda number: self._doubled(number, cores) if cores > 1 else ()),
            self._near(lambda number: (t * times for t in tiles.get(number, ()) for times in (1, 2, cores, 2 * cores))),
            # Most of these have a ragged tail.
            iter(self._any_point, None),
        ]
        for points in itertools.zip_longest(*families):
            yield from filter(None, points)

    def _corners(self) -> Iterator[Point]:
        space = self._space

        def with_all(position: Callable[[int], int]) -> Point:
            return tuple(position(n) if n in space.sizes else each for n, each in enumerate(self._any_point()))

        yield with_all(lambda _: 0)
        yield with_all(lambda number: space.position_of(number, 1))
        yield with_all(lambda number: len(space.sizes[number]) - 1)
        for number, axis in space.sizes.items():
            for position in (0, space.position_of(number, 1), len(axis) - 1):
                yield moved(self._any_point(), number, position)

    def _doubled(self, number: int, first: int) -> Iterator[int]:
        largest = self._space.sizes[number][-1]
        return itertools.takewhile(lambda size: size <= largest, (first << bits for bits in itertools.count()))

    def _near(self, edges_of: Callable[[int], Iterable[int]]) -> Iterator[Point]:
        """Each edge and its neighbours, again and again with other values on the other axes."""
        space = self._space
        places = [(n, each) for n in space.sizes for size in sorted(set(edges_of(n))) for each in space.around(n, size)]
        while places:
            self._random.shuffle(places)
            for number, position in places:
                yield moved(self._any_point(), number, position)

    def _any_point(self) -> Point:
        axes = enumerate(self._space.axes)
        return tuple(self._any_size(n) if n in self._space.sizes else self._random.randrange(len(a)) for n, a in axes)

    def _any_size(self, number: int) -> int:
        """Every order of magnitude is as likely as another. A third of the sizes are multiples of a power of two."""
        axis = self._space.sizes[number]
        # An empty tensor would hide whatever the other sizes do.
        first = int(axis[0] == 0 and len(axis) > 1)
        position = first + int((len(axis) - first + 1) ** self._random.random()) - 1
        if (size := axis[position]) > 1 and self._random.randrange(3) == 0:
            bits = self._random.randrange(size.bit_length())
            return self._space.position_of(number, size >> bits << bits)
        return position


def _distinct(points: Iterable[Point]) -> Iterator[Point]:
    seen = set()
    for point in points:
        if point not in seen:
            seen.add(point)
            yield point

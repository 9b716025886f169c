"""The search of `msdump try` with no kernel: which shapes it chooses, and how it shrinks them."""

import numpy as np
import pytest

from msdump import MsdumpError
from msdump._try.call import output_tensors
from msdump._try.case import CaseSource
from msdump._try.landmarks import Landmarks, Split, find_landmarks
from msdump._try.shapes import shapes_to_try
from msdump._try.shrinking import shrunk
from msdump._try.space import Space
from msdump.testing import Case, sizes

CORES, TILE = 40, 3000
LINE = Space({"n": range(200_000)})


def tiling_of(point):
    (n,) = point
    return Split(int(n > 77_777), CORES if n > TILE else 1, (n, TILE)) if n else None


def chosen(seed=0):
    return [n for (n,) in shapes_to_try(LINE, find_landmarks(LINE, tiling_of, 100), 100, seed)]


def test_shapes_include_the_places_where_kernels_break():
    shapes = chosen()
    assert len(set(shapes)) == 100
    assert {0, 1, 199_999, TILE, TILE + 1, 77_777, 77_778, 2 * TILE, CORES * TILE} <= set(shapes)
    assert any(n > TILE and n % (CORES * 128) == 0 for n in shapes)
    assert sum(n % 8 != 0 for n in shapes) > 30


def test_shapes_depend_on_the_seed_alone():
    assert chosen() == chosen() != chosen(seed=1)


def test_shapes_stay_in_their_ranges_and_a_small_space_is_tried_whole():
    space = Space({"rows": range(8, 4097, 8), "axis": range(-2, 2), "dtype": ["a", "b"]})
    values = [space.values_at(point) for point in shapes_to_try(space, Landmarks(48), 60, 0)]
    assert {8, 4096} <= {each["rows"] for each in values} <= set(range(8, 4097, 8))
    assert {each["dtype"] for each in values} == {"a", "b"}
    small = Space({"n": range(3), "dtype": ["a", "b"]})
    assert len(set(shapes_to_try(small, Landmarks(), 6, 0))) == 6


@pytest.mark.parametrize(
    ("fails", "start", "smallest"),
    [
        (lambda n: n >= 1234, 199_999, 1234),
        (lambda n: n > 100 and n % 8 != 0, 131_071, 101),
        (lambda n: n > 0 and n % 400 == 0, 160_000, 400),
        (lambda n: n > TILE and -(-n // 32) % CORES == 0, 163_840, 3809),
    ],
)
def test_shrinking_reaches_the_smallest_failure(fails, start, smallest):
    assert smallest == next(filter(fails, range(start)))
    assert shrunk(LINE, (start,), CORES, lambda point: fails(*point)) == (smallest,)


def test_shrinking_takes_every_axis():
    space = Space({"rows": range(100), "columns": range(5000), "dtype": ["a", "b", "c"]})
    assert shrunk(space, (97, 4001, 2), 8, lambda p: p[0] > 8 and p[1] % 16 > 0 and p[2] > 0) == (9, 1, 1)


def test_values_repeat_and_leave_the_global_generator_alone():
    @sizes(n=range(9))
    def cases(n, rng):
        yield Case({"x": rng.random(n), "y": np.random.rand(n)})

    state = np.random.get_state()[1].copy()
    first, again, other = (next(CaseSource(cases, seed).cases_at({"n": 4})).inputs for seed in (0, 0, 1))
    for name in "xy":
        assert first[name].tolist() == again[name].tolist() != other[name].tolist()
    assert (np.random.get_state()[1] == state).all()


@pytest.mark.parametrize("values", [[0, 1, 0x5A, 0x7F], [0.0, 90.0, np.nan], [True, False], [0j, np.nan]])
def test_poison_differs_from_every_expected_value(values):
    expected = np.array(values, np.int8 if type(values[0]) is int else None)
    (tensor,) = output_tensors(Case({}, {"y": expected}), "y")
    assert not np.isclose(tensor.before, expected, atol=0.5, equal_nan=True).any()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: sizes(n=range(0)), "with some values"),
        (lambda: sizes(n=100), "must be a range or a list"),
        (lambda: sizes(n=range(9, 0, -1)), "must count upwards"),
        (lambda: Case([np.ones(1)]), "must be a dict"),
        (lambda: Case({}, blocks=0), "from 1 to 65535"),
        (lambda: CaseSource(lambda rows: [], 0), "Give a range for each"),
        (lambda: list(CaseSource(lambda: [{}], 0).cases_at({})), "gave a dict"),
        (lambda: list(CaseSource(sizes(n=[0])(lambda n: 1 / n), 0).cases_at({"n": 0})), "for n=0: ZeroDivisionError"),
    ],
)
def test_mistakes_in_cases_are_named(mistake, words):
    with pytest.raises(MsdumpError, match=words):
        mistake()

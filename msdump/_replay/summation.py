"""The tolerance that a result earns because a matrix product may add its terms in any order.

No document gives the order in which the cube unit adds. Where terms cancel, two orders differ by far more than a
rounding of the result, and later calls can enlarge that. So the kernel runs once more with every sum backwards. How far
each output then moves is a measure of how far another right implementation may lie from ours.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msdump._compare.mismatch import Mismatch
from msdump._compare.tensors import bits_differ, compare, errors_of, measure_errors, tolerance_of
from msdump._replay.checks import stored
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array, batches, widened
from msdump._store.launch import StoredLaunch

# One other order is only one sample. Hardware may also cut each sum toward zero, and such errors add up faster.
_SIZE_MARGIN = 16
_COUNT_MARGIN = 4
# Of a root mean square. A result that moves further than this is too unsteady to be called close.
_MAX_SHARE = 0.01
# As many elements as one row of a tile of sums has.
_NEIGHBOURS = 16
# A rounding that tips the other way is rare, so a run may show few where another shows several.
_SPARE_ELEMENTS = 8


@dataclass(frozen=True)
class _Movement:
    # The most by which an element moves beyond the relative tolerance.
    excess: float
    # How many elements move beyond the relative tolerance.
    count: int
    root_mean_square: float
    # Some element differs from the expected one by too much for the values around it.
    is_wrong_for_neighbours: bool


def allowing_for_order(
    launch: StoredLaunch, mismatches: Sequence[Mismatch], run: Execution, another_run: AnotherRun
) -> list[Mismatch]:
    """Counts again each mismatch that the order of summation explains, with the extra tolerance for that order."""
    has_sums = run.observations is not None and run.observations.first("matrix-sums") is not None
    if not has_sums or launch.tolerance != (None, None) or not any(m.beyond_tolerance and m.dtype for m in mismatches):
        return list(mismatches)
    tensors = {arg.path: arg for arg in launch.tensors}
    # Blocks that add their parts atomically may come in any order too.
    backwards = Variation(sums_backwards=True, is_reversed=True)
    with another_run("measuring what the order of summation changes", backwards) as other:
        if other.failure is not None:
            return list(mismatches)
        return [_recounted(tensors[(each.arg, *each.member)], each, run, other) for each in mismatches]


def _recounted(arg: StoredArgument, mismatch: Mismatch, run: Execution, other: Execution) -> Mismatch:
    if not (mismatch.beyond_tolerance and arg.dtype):
        return mismatch
    is_whole = isinstance(mismatch.expected, int)
    moved = _movement(arg, run, other, is_whole)
    if not moved.count or mismatch.beyond_tolerance > _COUNT_MARGIN * moved.count + _SPARE_ELEMENTS:
        return mismatch
    # A quantised value may land on the next step. An index that moves further names another element.
    allowance = 1 if is_whole else min(_SIZE_MARGIN * moved.excess, _MAX_SHARE * moved.root_mean_square)
    is_unexplained = moved.excess > 1 if is_whole else moved.is_wrong_for_neighbours
    if is_unexplained:
        return mismatch
    # The allowance depends on the whole tensor, so the count needs a second reading.
    again = compare(arg, stored(arg.pieces("after")), stored(run.pieces(arg)), allowance)
    assert again is not None
    return replace(again, summation_tolerance=allowance)


def _movement(arg: StoredArgument, run: Execution, other: Execution, is_whole: bool) -> _Movement:
    relative, _ = tolerance_of(arg)
    excess = squares = 0.0
    count = total = 0
    is_wrong_for_neighbours = False
    streams = (arg.pieces("after"), run.pieces(arg), other.pieces(arg))
    for wanted, ours, theirs in zip(*(batches(stored(each), arg.dtype) for each in streams), strict=True):
        sizes = np.abs(widened(ours))
        is_finite = np.isfinite(sizes)
        moved = np.flatnonzero(bits_differ(ours, theirs) & is_finite)
        errors, _ = measure_errors(ours[moved], theirs[moved], relative, 0)
        beyond = (errors - relative * sizes[moved])[np.isfinite(errors)]
        excess, count = max(excess, float(beyond.max(initial=0))), count + int((beyond > 0).sum())
        squared = np.nan_to_num(np.square(sizes), posinf=0)
        squares, total = squares + float(squared.sum()), total + int(is_finite.sum())
        if not (is_whole or is_wrong_for_neighbours):
            is_wrong_for_neighbours = _is_wrong_for_neighbours(arg, wanted, ours, squared)
    return _Movement(excess, count, math.sqrt(squares / max(total, 1)), is_wrong_for_neighbours)


def _is_wrong_for_neighbours(arg: StoredArgument, wanted: Array, ours: Array, squared: Array) -> bool:
    """The allowance comes from the largest sums, and would cover any error in a row of small ones."""
    means = np.add.reduceat(squared, np.arange(0, ours.size, _NEIGHBOURS)) / _NEIGHBOURS
    places = np.flatnonzero(bits_differ(wanted, ours))
    errors, beyond = errors_of(wanted[places], ours[places], arg)
    return bool((beyond & (errors > _MAX_SHARE * np.sqrt(means[places // _NEIGHBOURS]))).any())

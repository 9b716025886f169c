"""`msdump.Mismatch`."""

from dataclasses import dataclass
from typing import Literal

Bias = Literal["high", "low", "toward-zero", "away-from-zero"]


@dataclass(frozen=True)
class Mismatch:
    """How one argument differs from the capture. Elements are bytes when the type is unknown."""

    arg: int
    name: str | None
    total: int
    count: int
    beyond_tolerance: int
    # The first element beyond tolerance or, if there is none, the first that differs.
    first_index: tuple[int, ...]
    expected: float | complex
    actual: float | complex
    # Infinite where only one side is NaN.
    max_error: float
    # For a tensor behind the argument: its index in `members`, at each level.
    member: tuple[int, ...] = ()
    dtype: str | None = None
    # The largest error in units in the last place. None unless the type is a float and every error is finite.
    max_ulps: int | None = None
    # The way that nearly all errors go, if there are enough to tell, and how many go that way.
    bias: Bias | None = None
    biased: int = 0
    # What the order of a matrix product's sums adds to the absolute tolerance, if the tensor needed that.
    summation_tolerance: float | None = None

"""`msdump.Mismatch`."""

from dataclasses import dataclass
from typing import Literal

from msdump._text import on_one_line
from msdump._units import counted, number_text

Bias = Literal["high", "low", "toward-zero", "away-from-zero"]

_DIRECTIONS: dict[Bias, str] = {
    "high": "too high",
    "low": "too low",
    "toward-zero": "too near to zero",
    "away-from-zero": "too far from zero",
}
# Enough to tell any two float64 numbers apart.
_MOST_DIGITS = 17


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
    # For a tensor of unknown type: the same mismatch in words, with the name and the type that the source gives it.
    by_source: str | None = None

    def __repr__(self) -> str:
        return f"<Mismatch {self}>"

    def __str__(self) -> str:
        if self.by_source:
            return on_one_line(self.by_source)
        label = (self.name or f"argument {self.arg}") + "".join(f"[{index}]" for index in self.member)
        beyond = f" ({self.beyond_tolerance} beyond tolerance)" * (self.beyond_tolerance != self.count)
        expected, actual = _told_apart(self.expected, self.actual)
        line = (
            f"{label}: {self.count} of {self.total} {'elements' if self.dtype else 'bytes'} differ{beyond}; "
            f"first at {list(self.first_index)}: expected {expected}, "
            f"replayed {actual}; largest error {number_text(self.max_error)}"
        )
        if self.max_ulps:
            line += f"; at most {counted(self.max_ulps, 'ULP')}"
        if self.summation_tolerance:
            line += f"; the order of summation adds {self.summation_tolerance:.2g} to the tolerance"
        if self.bias:
            share = "all " * (self.biased == self.count) + str(self.biased)
            line += f"; the errors are one-sided: {share} are {_DIRECTIONS[self.bias]}"
        return on_one_line(line)


def _told_apart(first: complex, second: complex) -> tuple[str, str]:
    """Gives more digits than usual where the two numbers would look the same."""
    usual = number_text(first), number_text(second)
    longer = ((f"{first:.{digits}g}", f"{second:.{digits}g}") for digits in range(7, _MOST_DIGITS + 1))
    return usual if usual[0] != usual[1] else next((pair for pair in longer if pair[0] != pair[1]), usual)

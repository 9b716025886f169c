"""Which way a tensor's errors go, and how many representable values they span."""

from collections import Counter

import numpy as np

from msdump._compare.mismatch import Bias
from msdump._kernel.dtypes import is_integer
from msdump._store.arrays import Array, widened

# Errors with no bias pass both limits less than once in 10,000 tensors.
MIN_BIASED_ERRORS = 20
MIN_BIASED_SHARE = 0.98


class ErrorPattern:
    """Takes, batch by batch, the elements whose bits differ."""

    def __init__(self, dtype: str | None) -> None:
        self._is_float = dtype is not None and "float" in dtype
        # Bytes, booleans and complex numbers have no direction.
        self._is_ordered = self._is_float or is_integer(dtype)
        self._errors = 0
        self._directions: Counter[Bias] = Counter()
        self.max_ulps: int | None = 0 if self._is_float else None

    def add(self, wanted: Array, got: Array) -> None:
        if not self._is_ordered:
            return
        old, new = (widened(wanted), widened(got)) if self._is_float else (wanted, got)
        # Zeros of either sign are one value, and so are all NaNs.
        is_error = (old != new) & ~(np.isnan(old) & np.isnan(new))
        self._errors += int(is_error.sum())
        high, low, positive, negative = new > old, new < old, old > 0, old < 0
        directions: dict[Bias, Array] = {
            "high": high,
            "low": low,
            "toward-zero": (positive & low & (new >= 0)) | (negative & high & (new <= 0)),
            "away-from-zero": (positive & high) | (negative & low),
        }
        self._directions.update({name: int(found.sum()) for name, found in directions.items()})
        if self.max_ulps is not None:
            is_finite = (np.isfinite(old) & np.isfinite(new))[is_error].all()
            self.max_ulps = max(self.max_ulps, _most_ulps(wanted[is_error], got[is_error])) if is_finite else None

    def bias(self) -> tuple[Bias | None, int]:
        """Returns the direction of the errors, and how many have it.

        For values of one sign, it prefers `high` and `low`.
        """
        for direction, count in self._directions.most_common(1):
            if count >= max(MIN_BIASED_ERRORS, MIN_BIASED_SHARE * self._errors):
                return direction, count
        return None, 0


def _most_ulps(first: Array, second: Array) -> int:
    """Every float type is a sign bit, then bits that count the steps from zero."""
    sign = np.uint64(1 << 8 * first.itemsize - 1)
    a, b = (each.view(f"u{each.itemsize}").astype(np.uint64) for each in (first, second))
    steps_a, steps_b = a & ~sign, b & ~sign
    apart = np.maximum(steps_a, steps_b) - np.minimum(steps_a, steps_b)
    return int(np.where((a ^ b) & sign, steps_a + steps_b, apart).max(initial=0))

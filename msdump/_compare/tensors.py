"""Compares tensors in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msdump._compare.error_pattern import ErrorPattern
from msdump._compare.mismatch import Mismatch
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array, Pieces, batches, widened

# (relative, absolute): about one rounding step for the narrow types. Integers must be equal.
TOLERANCES = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "complex64": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
    "complex128": (1e-7, 1e-7),
}


def same_bytes(first: Pieces, second: Pieces) -> bool:
    return all(np.array_equal(a, b) for a, b in zip(batches(first, None), batches(second, None), strict=True))


def bits_differ(first: Array, second: Array) -> NDArray[np.bool_]:
    bits = f"V{first.itemsize}" if first.itemsize > 8 else f"u{first.itemsize}"
    differs: NDArray[np.bool_] = first.view(bits) != second.view(bits)
    return differs


def compare(arg: StoredArgument, expected: Pieces, actual: Pieces, allowance: float = 0) -> Mismatch | None:
    """`allowance` is added to the absolute tolerance."""
    total = count = beyond_count = 0
    largest: float = 0
    pattern = ErrorPattern(arg.dtype)
    # By whether it is beyond tolerance: (position, expected, actual).
    firsts: dict[bool, tuple[int, Any, Any]] = {}
    for wanted, got in zip(batches(expected, arg.dtype), batches(actual, arg.dtype), strict=True):
        positions = np.flatnonzero(bits_differ(wanted, got))
        if positions.size:
            errors, beyond = errors_of(wanted[positions], got[positions], arg, allowance)
            pattern.add(wanted[positions], got[positions])
            count += positions.size
            beyond_count += int(beyond.sum())
            largest = max(largest, errors.max().item())
            first = int(positions[beyond.argmax()])
            firsts.setdefault(bool(beyond.any()), (total + first, wanted[first].item(), got[first].item()))
        total += wanted.size
    if not count:
        return None
    position, wanted_value, got_value = firsts[bool(beyond_count)]
    index = tuple(int(i) for i in np.unravel_index(position, arg.array_shape or (total,)))
    top, *member = arg.path
    counts = (total, count, beyond_count)
    name = arg.launch.args[top].name
    values = (wanted_value, got_value, largest)
    return Mismatch(top, name, *counts, index, *values, tuple(member), arg.dtype, pattern.max_ulps, *pattern.bias())


def tolerance_of(arg: StoredArgument) -> tuple[float, float]:
    """Returns the relative tolerance and the absolute tolerance."""
    # A tolerance means nothing for the bytes of an unknown type.
    given = arg.launch.tolerance if arg.dtype else (None, None)
    relative, absolute = (
        b if a is None else a for a, b in zip(given, TOLERANCES.get(arg.dtype or "", (0, 0)), strict=True)
    )
    return float(relative), float(absolute)


def errors_of(wanted: Array, got: Array, arg: StoredArgument, allowance: float = 0) -> tuple[Array, NDArray[np.bool_]]:
    relative, absolute = tolerance_of(arg)
    return measure_errors(wanted, got, relative, absolute + allowance)


def measure_errors(wanted: Array, got: Array, relative: float, absolute: float) -> tuple[Array, NDArray[np.bool_]]:
    """For elements whose bits differ: the size of each error, and whether it is beyond tolerance."""
    if wanted.dtype.kind in "iu":
        # Exact even for 64-bit values, since the true difference fits an unsigned word.
        errors = np.maximum(wanted, got).astype(np.uint64) - np.minimum(wanted, got).astype(np.uint64)
        return errors, errors > absolute + relative * np.abs(widened(wanted))
    wanted, got = widened(wanted), widened(got)
    with np.errstate(invalid="ignore", over="ignore"):
        equal = (wanted == got) | (np.isnan(wanted) & np.isnan(got))
        errors = np.where(equal, 0, np.nan_to_num(np.abs(got - wanted), nan=np.inf, posinf=np.inf))
        return errors, ~np.isclose(got, wanted, relative, absolute, equal_nan=True)

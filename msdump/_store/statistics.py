"""A tensor's minimum, maximum, mean and NaN count, in bounded memory."""

import math
from dataclasses import dataclass

import numpy as np

from msdump._store.arrays import Pieces, batches, widened


@dataclass
class Statistics:
    """The first three fields cover the finite elements, and are None if there are none.

    A complex value counts with its magnitude.
    """

    min: float | None = None
    max: float | None = None
    mean: float | None = None
    nan_count: int = 0
    inf_count: int = 0
    # Euclidean; None if it overflows.
    norm: float | None = None


def statistics_of(pieces: Pieces, dtype: str | None) -> Statistics:
    result = Statistics()
    count = 0
    norm = 0.0
    for batch in batches(pieces, dtype):
        if batch.dtype.kind not in "iu":
            batch = np.abs(widened(batch)) if batch.dtype.kind == "c" else widened(batch)
            result.nan_count += int(np.isnan(batch).sum())
            result.inf_count += int(np.isinf(batch).sum())
            batch = batch[np.isfinite(batch)]
        if not batch.size:
            continue
        low, high = batch.min().item(), batch.max().item()
        result.min = low if result.min is None else min(result.min, low)
        result.max = high if result.max is None else max(result.max, high)
        count += batch.size
        # Dividing first keeps a sum of huge values finite.
        result.mean = (result.mean or 0.0) * (1 - batch.size / count) + float(np.sum(batch / count))
        if scale := max(abs(low), abs(high)):
            norm = math.hypot(norm, scale * float(np.linalg.norm(batch / float(scale))))
    result.norm = norm if count and math.isfinite(norm) else None
    return result

"""A few numbers that stand for a tensor."""

from collections.abc import Iterator

import xxhash

from msdump._format import Fingerprint
from msdump._store.arrays import Pieces
from msdump._store.statistics import statistics_of


def fingerprint_of(pieces: Pieces, dtype: str | None) -> Fingerprint:
    digest = xxhash.xxh3_128()

    def hashed() -> Iterator[bytes | memoryview]:
        for piece in pieces:
            digest.update(piece)
            yield piece

    found = statistics_of(hashed(), dtype)
    low, high = (None if value is None else float(value) for value in (found.min, found.max))
    return Fingerprint(digest.hexdigest(), low, high, found.mean, found.norm, found.nan_count, found.inf_count)

"""Where a difference lies in the tensors of a pair of launches, for those who draw it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from msdump._diff.contents import _whole_items, content_clues
from msdump._diff.launches import Comparer
from msdump._diff.result import Clue, Tolerance
from msdump._diff.tensors import TensorPair, tensor_pairs
from msdump._kernel.arguments import WORD
from msdump._replay.compare import bits_differ
from msdump._store.arrays import Array, batches
from msdump._store.launch import Launch, Moment


@dataclass(frozen=True)
class UnequalTensor:
    pair: TensorPair
    clue: Clue

    @property
    def moment(self) -> Moment:
        return "after" if self.clue.cause == "output" else "before"

    @property
    def dtype(self) -> str | None:
        return self.pair.a.arg.dtype or self.pair.b.arg.dtype

    def batches(self) -> Iterator[tuple[Array, Array]]:
        """The elements of A and of B. Where the clue does not count a difference, B's are replaced by A's."""
        pair, start = self.pair, 0
        moments: list[Moment] = ["before", "after"] if self.moment == "after" else ["before"]
        sides = [batches(side.read(moment, pair.size), self.dtype) for moment in moments for side in (pair.a, pair.b)]
        for old_a, old_b, *new in zip(*sides, strict=True):
            ours, theirs = new or (old_a, old_b)
            counts = bits_differ(ours, theirs)
            if new:
                written = bits_differ(old_a, ours) | bits_differ(old_b, theirs)
                counts &= written if self.dtype else _whole_items(written, counts)
            for offset in () if new else pair.addresses:
                first, end = (max(0, at // ours.itemsize - start) for at in (offset, offset + WORD))
                counts[first:end] = False
            yield ours, np.where(counts, theirs, ours)
            start += ours.size


def unequal_tensors(a: Launch, b: Launch) -> Iterator[UnequalTensor]:
    """For launches that differ. Bytes that may be stale count only if they are named as the cause."""
    named = Comparer(Tolerance()).compare(a, b).clue
    for pair in tensor_pairs(a, b):
        x, y = pair.args
        is_alike = all(None in both or both[0] == both[1] for both in ((x.dtype, y.dtype), (x.shape, y.shape)))
        if is_alike and pair.size and pair.a.region and pair.b.region:
            for clue in content_clues(pair, Tolerance()):
                if not clue.doubt or (named and (named.cause, named.args) == (clue.cause, clue.args)):
                    yield UnequalTensor(pair, clue)

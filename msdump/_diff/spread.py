"""Finds where a difference lies in the tensors of a pair of launches, so that the report can draw it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from msdump._compare.relocation import Relocation
from msdump._diff.contents import content_clues, stretches
from msdump._diff.launches import Comparer
from msdump._diff.result import Clue, Tolerance
from msdump._diff.tensors import TensorPair, relocation_between, tensor_pairs
from msdump._store.argument import Moment
from msdump._store.arrays import Array
from msdump._store.launch import StoredLaunch


@dataclass(frozen=True)
class UnequalTensor:
    pair: TensorPair
    clue: Clue
    relocation: Relocation

    @property
    def moment(self) -> Moment:
        return "after" if self.clue.cause == "output" else "before"

    @property
    def dtype(self) -> str | None:
        return self.pair.dtype

    def batches(self) -> Iterator[tuple[Array, Array]]:
        """Yields the elements of A and of B. Where the clue does not count a difference, B's are replaced by A's."""
        for each in stretches(self.pair, Tolerance(), self.relocation):
            ours, theirs = each.new if self.moment == "after" else each.old
            yield ours, np.where(each.differs if self.moment == "after" else each.was_different, theirs, ours)


def unequal_tensors(a: StoredLaunch, b: StoredLaunch) -> Iterator[UnequalTensor]:
    """Finds the differing tensors of two launches that differ.

    Bytes that may be stale count only if they are named as the cause.
    """
    named = Comparer(Tolerance()).compare(a, b).clue
    pairs = list(tensor_pairs(a, b))
    relocation = relocation_between(a, b)
    for pair in pairs:
        x, y = pair.args
        is_alike = all(None in both or both[0] == both[1] for both in ((x.dtype, y.dtype), (x.shape, y.shape)))
        if is_alike and pair.size and pair.a.region and pair.b.region:
            for clue in content_clues(pair, Tolerance(), lambda: relocation):
                if not clue.doubt or (named and (named.cause, named.args) == (clue.cause, clue.args)):
                    yield UnequalTensor(pair, clue, relocation)

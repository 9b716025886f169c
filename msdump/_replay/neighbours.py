"""Differences that other work in a memory pool can explain."""

import numpy as np

from msdump._arguments.allocations import Allocations
from msdump._arguments.regions import is_pool, starts_of
from msdump._replay.result import ReplayOutcome
from msdump._store.arrays import batches

REASON = (
    "the only differences are in bytes that the kernel did not write, inside sizes that were guessed in a memory "
    "pool, so other work probably wrote them: give the shapes in a signature"
)


def differs_only_in_neighbours(result: ReplayOutcome) -> bool:
    """Use this only for the captured kernel. Another kernel that leaves bytes unwritten is simply wrong."""
    launch = result.launch
    find = Allocations(launch.record.allocations).find
    starts = starts_of(arg.record for arg in launch.tensors)
    paths = {(mismatch.arg, *mismatch.member) for mismatch in result.mismatches}
    for arg in (arg for arg in launch.tensors if arg.path in paths):
        home = find(arg.record.data_at)
        if arg.size_source != "allocation" or home is None or not is_pool(home, starts):
            return False
        streams = (arg.pieces("before"), arg.pieces("after"), result.execution.pieces(arg))
        for before, wanted, got in zip(*(batches(stream or (), None) for stream in streams), strict=True):
            if np.any((got != wanted) & (got != before)):
                return False
    return bool(paths)

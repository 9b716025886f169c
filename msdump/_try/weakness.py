"""Tells whether a case that passed could also have passed with a kernel that computes nothing."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from msdump._compare.mismatch import Mismatch
from msdump._compare.tensors import errors_of
from msdump._store.arrays import Array
from msdump._store.launch import StoredLaunch
from msdump._try.block import Block
from msdump._try.call import Tensor

Weakness = Literal["empty", "nan", "unchanged", "tolerance"]

# Someone who writes such a case by hand wants to test exactly this.
DELIBERATE: tuple[Weakness, ...] = ("empty", "nan")


def weakness_of(launch: StoredLaunch, block: Block, mismatches: Sequence[Mismatch]) -> Weakness | None:
    compared = {at: values for tensor, at in block.addresses.items() if (values := _compared(tensor)).size}
    if not compared:
        return "empty"
    if all(np.isnan(values).all() for values in compared.values()):
        return "nan"
    inexact = {(mismatch.arg, *mismatch.member) for mismatch in mismatches}
    for arg in launch.tensors:
        wanted = compared.get(arg.record.data_at) if arg.path in inexact else None
        if wanted is not None and wanted.any() and not errors_of(wanted, np.zeros_like(wanted), arg)[1].any():
            return "tolerance"
    return None


def _compared(tensor: Tensor) -> Array:
    if tensor.expected is None:
        return np.zeros(0)
    return tensor.expected.ravel() if tensor.ignored is None else tensor.expected[~tensor.ignored]

"""Whether a launch made NaN or infinity out of finite inputs, as opposed to passing them on.

`--nan` and the report both take their answer from here.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from msdump import _reasons as reasons
from msdump._arguments.block import label, with_members
from msdump._arguments.regions import is_tensor, may_be_output
from msdump._format import ArgRecord, Reason
from msdump._store.arrays import Array, widened
from msdump._store.gaps import argument_gaps, with_remedy


def float_tensors(args: Sequence[ArgRecord], assumed: str | None) -> Iterator[tuple[str, ArgRecord, str]]:
    """Yields each floating-point tensor with its label and its type."""
    for index, top in enumerate(args):
        for arg in with_members([top]):
            dtype = arg.dtype or assumed or ""
            if is_tensor(arg) and arg.role is None and ("float" in dtype or "complex" in dtype):
                yield label(top, index), arg, dtype


@dataclass
class NanCheck:
    # The tensor in which the launch made one.
    born_in: str | None = None
    # What the check could not see or tell.
    doubts: list[Reason] = field(default_factory=list)


@dataclass
class NanTrace:
    """Where one tensor was not finite, before and after a launch."""

    was_bad: bool = False
    # Some element was not finite at both moments.
    stays_bad: bool = False
    # The launch may have written such an element.
    is_bad: bool = False
    changed: bool = False

    def add(self, arg: ArgRecord, before: Array, after: Array) -> None:
        bad_before, bad_after = not_finite(before), not_finite(after)
        self.was_bad |= bool(bad_before.any())
        self.stays_bad |= bool((bad_before & bad_after).any())
        self.is_bad |= bool((bad_after if arg.access == "out" else bad_after & ~bad_before).any())
        self.changed |= before.tobytes() != after.tobytes()

    def was_received(self, arg: ArgRecord) -> bool:
        """If a tensor's direction is not stated, NaN that the kernel overwrote with finite numbers was only leftover
        data.
        """
        return (self.was_bad and arg.access in ("in", "inout")) or (self.stays_bad and arg.access is None)

    @property
    def was_written(self) -> bool:
        return self.is_bad and self.changed


def check_for_nan(
    args: Sequence[ArgRecord], trace_of: Callable[[ArgRecord, str], NanTrace], assumed: str | None
) -> NanCheck:
    """`trace_of` takes a tensor and its type. `assumed` is the type of tensors that have none."""
    check = NanCheck(doubts=list(_unseen(args, assumed)))
    guessed_source = None
    for name, arg, dtype in float_tensors(args, assumed):
        trace = trace_of(arg, dtype)
        if trace.was_received(arg):
            if arg.size_source != "allocation":
                return NanCheck()
            guessed_source = guessed_source or name
        if trace.was_written:
            check.born_in = check.born_in or name
    if check.born_in and guessed_source:
        check.doubts.append(reasons.NAN_MAY_BE_PASSED_ON.given(check.born_in, guessed_source))
        check.born_in = None
    return check


def _unseen(args: Sequence[ArgRecord], assumed: str | None) -> Iterator[Reason]:
    """Yields the first cause of each kind that hides part of the tensors from the check."""
    gaps = {gap.code: gap for gap in reversed(list(argument_gaps(args))) if args[gap.arg or 0].role is None}
    yield from (reasons.GAP.given(gap.code, with_remedy(gap)) for gap in gaps.values())
    for index, top in enumerate(args):
        if not assumed and any(not arg.dtype and not arg.members and may_be_output(arg) for arg in with_members([top])):
            yield reasons.NO_TYPE.given(label(top, index))
            return


def not_finite(batch: Array) -> Array:
    return ~np.isfinite(batch if batch.dtype.kind == "f" and batch.itemsize > 1 else widened(batch))

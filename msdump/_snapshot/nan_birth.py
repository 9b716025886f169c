"""Whether a launch made NaN or infinity out of finite inputs, as opposed to passing them on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from msdump import _reasons as reasons
from msdump._arguments.block import label, with_members
from msdump._arguments.regions import is_tensor, may_be_output
from msdump._format import ArgRecord, Reason
from msdump._snapshot.memory import Memory
from msdump._store.arrays import Array, batches, widened
from msdump._store.gaps import argument_gaps, with_remedy


def float_tensors(args: Sequence[ArgRecord], assumed: str | None) -> Iterator[tuple[str, ArgRecord, str]]:
    """Each with its label and its type."""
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


def check_for_nan(args: Sequence[ArgRecord], inputs: Memory, outputs: Memory, assumed: str | None) -> NanCheck:
    check = NanCheck(doubts=list(_unseen(args, assumed)))
    guessed_source = None
    for name, arg, dtype in float_tensors(args, assumed):
        was_bad = stays_bad = is_bad = changed = False
        for before, after in _side_by_side(arg, dtype, inputs, outputs):
            bad_before, bad_after = _not_finite(before), _not_finite(after)
            was_bad |= bool(bad_before.any())
            stays_bad |= bool((bad_before & bad_after).any())
            is_bad |= bool((bad_after if arg.access == "out" else bad_after & ~bad_before).any())
            changed |= before.tobytes() != after.tobytes()
        # Of a tensor with no stated direction, what was overwritten with finite numbers was only left-overs.
        if (was_bad and arg.access in ("in", "inout")) or (stays_bad and arg.access is None):
            if arg.size_source != "allocation":
                return NanCheck()
            guessed_source = guessed_source or name
        if is_bad and changed:
            check.born_in = check.born_in or name
    if check.born_in and guessed_source:
        check.doubts.append(reasons.NAN_MAY_BE_PASSED_ON.given(check.born_in, guessed_source))
        check.born_in = None
    return check


def _side_by_side(arg: ArgRecord, dtype: str, inputs: Memory, outputs: Memory) -> Iterator[tuple[Array, Array]]:
    extents = [(arg.data_at, arg.data_size)]
    with inputs.chunks(extents) as before, (outputs if may_be_output(arg) else inputs).chunks(extents) as after:
        yield from zip(batches(before, dtype), batches(after, dtype), strict=True)


def _unseen(args: Sequence[ArgRecord], assumed: str | None) -> Iterator[Reason]:
    """The first cause of each kind."""
    gaps = {gap.code: gap for gap in reversed(list(argument_gaps(args))) if args[gap.arg or 0].role is None}
    yield from (reasons.GAP.given(gap.code, with_remedy(gap)) for gap in gaps.values())
    for index, top in enumerate(args):
        if not assumed and any(not arg.dtype and not arg.members and may_be_output(arg) for arg in with_members([top])):
            yield reasons.NO_TYPE.given(label(top, index))
            return


def _not_finite(batch: Array) -> Array:
    return ~np.isfinite(batch if batch.dtype.kind == "f" and batch.itemsize > 1 else widened(batch))

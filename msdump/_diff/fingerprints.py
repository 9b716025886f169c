"""Compares a tensor for which one run or both runs stored only fingerprints."""

import math
from collections.abc import Iterator

from msdump._diff.contents import in_place_note
from msdump._diff.result import Clue, Doubt, Tolerance
from msdump._diff.tensors import TensorPair
from msdump._diff.values import both
from msdump._format import ArgRecord, Fingerprint
from msdump._kernel.dtypes import ITEM_SIZES


def fingerprint_clues(pair: TensorPair, like: ArgRecord, tolerance: Tolerance) -> Iterator[Clue]:
    """`like` is the record whose size and type the fingerprints have."""
    label = pair.a.arg.label
    types = {side.recorded.dtype for side in (pair.a, pair.b) if side.recorded}
    tolerance = tolerance if like.dtype and len(types) == 1 else Tolerance()
    old_a, old_b = pair.a.fingerprint("before", like), pair.b.fingerprint("before", like)
    new_a, new_b = (side.fingerprint("after", like) if pair.has_outputs else None for side in (pair.a, pair.b))
    was = _disagreement(old_a, old_b, like, tolerance)
    is_written = any(new and (not old or old.hash != new.hash) for old, new in ((old_a, new_a), (old_b, new_b)))
    now = _disagreement(new_a, new_b, like, tolerance) if is_written else None

    if was and pair.access != "out" and (pair.access or now or not is_written):
        clue = Clue("tiling" if pair.a.arg.role == "tiling" else "input", f"{label} differs: {was}", pair.args)
        if pair.addresses or like.tiling_size is not None:
            clue.doubt = Doubt.STRONG
            clue.notes.append(
                f"the fingerprint of {label} also covers device addresses, or an index that the runtime appends to "
                "the tiling"
            )
        elif is_written and not pair.access:
            clue.doubt = Doubt.PADDING
            clue.notes.append(in_place_note(pair))
        elif pair.is_guess or not pair.access:
            clue.doubt = Doubt.SLIGHT
        yield clue
    if now:
        notes = [
            f"{label} already differed before the launch, and a fingerprint also covers bytes that the kernel did not "
            "write"
        ] * bool(was)
        yield Clue("output", f"{label} differs: {now}", pair.args, notes=notes)


def _disagreement(a: Fingerprint | None, b: Fingerprint | None, like: ArgRecord, tolerance: Tolerance) -> str | None:
    """Describes how two fingerprints differ, or returns None if they agree.

    Each statistic may differ by as much as it can when every element is within the tolerance.
    """
    if a is None or b is None or a.hash == b.hash:
        return None
    count = like.data_size // ITEM_SIZES.get(like.dtype or "", 1)
    relative, absolute = tolerance.relative, tolerance.absolute
    allowed = {
        "nan_count": 0,
        "inf_count": 0,
        "min": absolute + relative * abs(a.min or 0),
        "max": absolute + relative * abs(a.max or 0),
        "mean": absolute + relative * (a.norm or 0) / math.sqrt(count or 1),
        "norm": absolute * math.sqrt(count) + relative * (a.norm or 0),
    }
    for name, limit in allowed.items() if like.dtype else ():
        ours, theirs = getattr(a, name), getattr(b, name)
        if ours != theirs and (ours is None or theirs is None or abs(ours - theirs) > limit):
            return f"its {name} is {both(ours, theirs)}"
    return None if tolerance else f"its hash starts with {both(a.hash[:12], b.hash[:12])}"

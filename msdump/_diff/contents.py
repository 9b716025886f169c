"""Compares a tensor's bytes in two runs, before and after the launch, in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msdump._arguments.block import WORD
from msdump._compare.relocation import Relocation
from msdump._compare.tensors import bits_differ
from msdump._diff.result import Cause, Clue, Doubt, Tolerance
from msdump._diff.tensors import TensorPair
from msdump._diff.values import both
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.arrays import Array, batches, widened

Mask = NDArray[np.bool_]

# A kernel that changes one byte of an untyped tensor is taken to have written this many.
UNTYPED_ITEM = 4


@dataclass
class _Tally:
    count: int = 0
    first: int = 0
    last: int = 0
    values: tuple[Any, Any] = (None, None)

    def add(self, differs: Mask, start: int, ours: Array, theirs: Array) -> None:
        positions = np.flatnonzero(differs)
        if positions.size:
            if not self.count:
                self.first, self.values = start + int(positions[0]), (ours[positions[0]], theirs[positions[0]])
            self.count += positions.size
            self.last = start + int(positions[-1])


@dataclass
class Stretch:
    """The same elements of a tensor in both runs. Without outputs, `new` is `old` and nothing is written."""

    start: int
    old: tuple[Array, Array]
    new: tuple[Array, Array]
    was_different: Mask
    written: Mask
    # Among the written elements.
    differs: Mask


def stretches(pair: TensorPair, tolerance: Tolerance, relocation: Relocation) -> Iterator[Stretch]:
    dtype = pair.dtype
    tolerance = tolerance if dtype else Tolerance()
    streams = []
    for moment in pair.moments:
        theirs = relocation.undone(pair.b.read(moment, pair.size), pair.a.read(moment, pair.size))
        streams += [batches(pair.a.read(moment, pair.size), dtype), batches(theirs, dtype)]
    start = 0
    for old_a, old_b, *new in zip(*streams, strict=True):
        was_different = _beyond(old_a, old_b, tolerance)
        for offset in pair.addresses if was_different.any() else ():
            first, end = (max(0, at // old_a.itemsize - start) for at in (offset, offset + WORD))
            was_different[first:end] = False
        new_a, new_b = new or (old_a, old_b)
        written = differs = np.zeros(old_a.size, np.bool_)
        if new:
            written = bits_differ(old_a, new_a) | bits_differ(old_b, new_b)
            differs = _beyond(new_a, new_b, tolerance)
            written = written if dtype else _whole_items(written, differs)
        yield Stretch(start, (old_a, old_b), (new_a, new_b), was_different, written, differs & written)
        start += old_a.size


def content_clues(pair: TensorPair, tolerance: Tolerance, relocation: Callable[[], Relocation]) -> Iterator[Clue]:
    matter = pair.moments[1:] if pair.access == "out" else pair.moments
    if all(pair.a.chunks(moment, pair.size) == pair.b.chunks(moment, pair.size) for moment in matter):
        return
    dtype = pair.dtype
    item = ITEM_SIZES.get(dtype or "", 1)
    before, after = _Tally(), _Tally()
    # Of the elements that differed beforehand, how many still do, and how many were overwritten alike.
    carried = erased = 0
    is_written = False
    for each in stretches(pair, tolerance, relocation()):
        before.add(each.was_different, each.start, *each.old)
        after.add(each.differs, each.start, *each.new)
        is_written |= bool(each.written.any())
        carried += int((each.was_different & each.differs).sum())
        erased += int((each.was_different & each.written & ~each.differs).sum())

    if before.count and pair.access != "out":
        clue = _clue("input", pair, before, dtype)
        is_read = pair.access is not None
        if is_read and not (pair.is_guess and before.first):
            yield clue
        elif is_read or not is_written:
            looks_like_a_tail = pair.is_guess and before.first and (before.last + 1) * item > pair.size - UNTYPED_ITEM
            clue.doubt = Doubt.STRONG if looks_like_a_tail and before.count * item > UNTYPED_ITEM else Doubt.SLIGHT
            if pair.is_guess and before.first:
                clue.notes.append(f"the size of {pair.a.arg.label} is a guess, so these bytes may lie past its end")
            yield clue
        elif carried > erased:
            clue.doubt = Doubt.PADDING
            clue.notes.append(in_place_note(pair))
            yield clue
    if after.count:
        yield _clue("output", pair, after, dtype)


def in_place_note(pair: TensorPair) -> str:
    return f"the kernel also writes {pair.a.arg.label}; if the kernel does not read it, the real cause is `output`"


def _beyond(ours: Array, theirs: Array, tolerance: Tolerance) -> Mask:
    differs = bits_differ(ours, theirs)
    if tolerance and differs.any():
        ours, theirs = ours[differs], theirs[differs]
        with np.errstate(invalid="ignore", over="ignore"):
            if ours.dtype.kind in "iu":
                # Exact even for 64-bit values, since the true difference fits an unsigned word.
                errors = np.maximum(ours, theirs).astype(np.uint64) - np.minimum(ours, theirs).astype(np.uint64)
                close = errors <= tolerance.absolute + tolerance.relative * np.abs(widened(ours))
            else:
                close = np.isclose(widened(theirs), widened(ours), tolerance.relative, tolerance.absolute, True)
        differs[differs.copy()] = ~close
    return differs


def _whole_items(changed: Mask, differs: Mask) -> Mask:
    """Extends the mask of changed bytes to whole items.

    An item that is followed by stale bytes is not extended, because the output may end inside that item.
    """
    changed_items, differing_items = (
        np.pad(mask, (0, -mask.size % UNTYPED_ITEM + UNTYPED_ITEM)).view(f"u{UNTYPED_ITEM}") != 0
        for mask in (changed, differs)
    )
    is_stale = differing_items & ~changed_items
    written: Mask = changed | np.repeat(changed_items[:-1] & ~is_stale[1:], UNTYPED_ITEM)[: changed.size]
    return written


def _clue(cause: Cause, pair: TensorPair, tally: _Tally, dtype: str | None) -> Clue:
    item = ITEM_SIZES.get(dtype or "", 1)
    if dtype:
        shape = pair.a.arg.array_shape
        index = [int(i) for i in np.unravel_index(tally.first, shape)] if shape else [tally.first]
        first = f"elements, first at {index}: {both(*map(str, tally.values))}"
    else:
        first = f"bytes, first at byte {tally.first}: {both(*(f'{value:#04x}' for value in tally.values))}"
    message = f"{pair.a.arg.label} differs in {tally.count} of {pair.size // item} {first}"
    return Clue(cause, message, pair.args, tally.first * item)

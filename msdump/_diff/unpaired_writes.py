"""Finds what a kernel wrote in saved bytes that no pair of tensors covers."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from msdump._arguments.block import WORD, align, with_members
from msdump._arguments.regions import is_declared_input, is_tensor, size_before_next, starts_of
from msdump._compare.relocation import Relocation
from msdump._compare.tensors import same_bytes
from msdump._diff.contents import stretches
from msdump._diff.result import Clue, Tolerance
from msdump._diff.tensors import Tensor, TensorPair
from msdump._format import ArgRecord
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

_ADDRESS = attrgetter("data_at")


def unpaired_write_clues(
    a: StoredLaunch,
    b: StoredLaunch,
    pairs: Sequence[TensorPair],
    tolerance: Tolerance,
    relocation: Callable[[], Relocation],
) -> Iterator[Clue]:
    stored = [pair for pair in pairs if pair.a.region and pair.b.region]
    if not any(pair.is_guess for pair in stored) and not any(x.members for pair in stored for x in pair.args):
        return
    ours, theirs = (
        sorted(filter(is_tensor, with_members(arg.record for arg in each.args)), key=_ADDRESS) for each in (a, b)
    )
    our_starts, their_starts = starts_of(ours), starts_of(theirs)
    for pair in stored:
        x, y = pair.args
        if pair.is_guess and pair.has_outputs:
            rests = _rests(x.record, ours), _rests(y.record, theirs)
            for start in sorted(rests[0].keys() & rests[1].keys()):
                yield from _rest_clues(pair, start, min(rests[0][start], rests[1][start]), tolerance, relocation)
        for side, holder, other, starts in (("A", x, y, our_starts), ("B", y, x, their_starts)):
            shared = set(pair.addresses)
            lone = (member for member in holder.members if member.record.offset not in shared)
            for member in (each for each in lone if _is_null_in(other, each.record.offset)):
                if _was_written(member, starts) and not _is_covered(member, pairs, side):
                    message = f"{member.label} is a tensor only in {side}, and the kernel wrote to it"
                    yield Clue("input", message, pair.args, member.record.offset)
                    return


def _rests(guess: ArgRecord, tensors: Sequence[ArgRecord]) -> dict[int, int]:
    """Returns the start and end of each part of a guessed range that lies after a tensor of known size.

    Such a tensor may be a view inside the guessed tensor, which then continues after it.
    """
    rests, covered = {}, 0
    for index in range(bisect_right(tensors, guess.data_at, key=_ADDRESS), len(tensors)):
        tensor = tensors[index]
        start = min(tensor.data_at - guess.data_at, guess.data_size)
        if 0 < covered < start:
            rests[covered] = start
        # A declared input is not compared after the launch, so it covers nothing.
        if start < guess.data_size and is_declared_input(tensor) and not tensor.role:
            covered = max(covered, start)
            continue
        # Another guess takes over from here, and workspace or tiling is never part of a tensor.
        if start == guess.data_size or tensor.size_source == "allocation" or tensor.role:
            return rests
        covered = max(covered, start + tensor.data_size)
    return rests | ({covered: guess.data_size} if 0 < covered < guess.data_size else {})


def _rest_clues(
    pair: TensorPair, start: int, end: int, tolerance: Tolerance, relocation: Callable[[], Relocation]
) -> Iterator[Clue]:
    item = ITEM_SIZES.get(pair.dtype or "", 1)
    start = align(start, item)
    rest = TensorPair(Tensor(pair.a.arg, start), Tensor(pair.b.arg, start), (end - start) // item * item, [])
    if rest.size <= 0 or rest.a.chunks("after", rest.size) == rest.b.chunks("after", rest.size):
        return
    for each in stretches(rest, tolerance, relocation()):
        if each.differs.any():
            offset = start + (each.start + int(each.differs.argmax())) * item
            message = (
                f"{pair.a.arg.label} differs at byte {offset}; its size is a guess, and that byte lies after another "
                "tensor inside the guessed range"
            )
            yield Clue("output", message, pair.args, offset)
            return


def _is_null_in(holder: StoredArgument, offset: int) -> bool:
    return offset + WORD <= holder.nbytes and not any(b"".join(Tensor(holder).read("before", WORD, offset)))


def _is_covered(member: StoredArgument, pairs: Sequence[TensorPair], side: str) -> bool:
    """Whether the member points into a tensor that the kernel also received directly, as a stale address may."""
    return any(0 <= member.record.data_at - (pair.a if side == "A" else pair.b).address < pair.size for pair in pairs)


def _was_written(member: StoredArgument, starts: Sequence[int]) -> bool:
    tensor, size = Tensor(member), size_before_next(member.record, starts)
    return tensor.has("after") and not same_bytes(tensor.read("before", size), tensor.read("after", size))

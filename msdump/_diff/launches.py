"""Decides whether two launches differ, and why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from msdump._acl.codes import describe_code
from msdump._compare.relocation import Relocation
from msdump._diff.contents import content_clues
from msdump._diff.fingerprints import fingerprint_clues
from msdump._diff.repeats import EqualPairs
from msdump._diff.result import Cause, Clue, Doubt, Tolerance
from msdump._diff.tensors import TensorPair, relocation_between, tensor_pairs
from msdump._diff.unpaired_writes import unpaired_write_clues
from msdump._diff.values import both, configuration_clue, value_clues
from msdump._store.argument import Moment
from msdump._store.gaps import path_of, with_remedy
from msdump._store.launch import StoredLaunch

_PRECEDENCE = ("tiling", "scalar", "input")


@dataclass
class Outcome:
    clue: Clue | None = None
    # What could not be compared, and why.
    gap: str | None = None
    # The gap is that tensors or outputs are missing, not only that some were seen in part.
    lacks_tensors: bool = False
    # Differences that may be stale bytes, and were not seen to matter.
    doubtful: list[Clue] = field(default_factory=list)


class Comparer:
    """Compares the launches of one pair of streams, and remembers which of their bytes are stale."""

    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self._harmless: set[tuple[object, ...]] = set()
        self._equal = EqualPairs()

    def compare(self, a: StoredLaunch, b: StoredLaunch) -> Outcome:
        if repeated := self._equal.find(a, b):
            return Outcome(gap=repeated.gap, lacks_tensors=bool(repeated.gap))
        outcome = self._compare(a, b)
        if not (outcome.clue or outcome.doubtful):
            self._equal.add(a, b, outcome.gap)
        return outcome

    def _compare(self, a: StoredLaunch, b: StoredLaunch) -> Outcome:
        if clue := configuration_clue(a, b):
            return Outcome(clue)
        outcome = Outcome()
        if a.arg_block is None or b.arg_block is None:
            outcome.gap = _gap("arguments", a, b, a.arg_block is None, b.arg_block is None)
        clues = list(value_clues(a, b))
        pairs = list(tensor_pairs(a, b)) if all(clue.doubt for clue in clues) else []
        relocation = cache(partial(relocation_between, a, b))
        for pair in pairs:
            clues += self._tensor_clues(pair, outcome, relocation)
        if all(clue.doubt for clue in clues):
            clues += unpaired_write_clues(a, b, pairs, self._tolerance, relocation)
        outcome.lacks_tensors = bool(outcome.gap)
        effects = [clue for clue in clues if clue.cause == "output"]
        if a.error != b.error and (not outcome.gap or all(each.error or each.reason is None for each in (a, b))):
            endings = (f"failed with {describe_code(each.error)}" if each.error else "finished" for each in (a, b))
            effects.insert(0, Clue("output", f"the kernel {both(*endings)}"))
        causes = [clue for clue in clues if clue.cause != "output"]
        causes.sort(key=lambda clue: (clue.doubt, _PRECEDENCE.index(clue.cause), (clue.offset or 0) * bool(clue.doubt)))
        if causes and not causes[0].doubt:
            outcome.clue = _with_other_fields(causes)
        elif effects:
            suspects = [clue for clue in causes if _place(clue) not in self._harmless]
            outcome.clue = suspects[0] if suspects else effects[0]
            outcome.clue.notes += [
                f"this may be unused leftover data: {clue.message}" for clue in causes if clue is not outcome.clue
            ][:3]
        else:
            outcome.doubtful = causes
            if not outcome.gap:
                self._harmless.update(_place(clue) for clue in causes if clue.offset is not None)
        outcome.gap = outcome.gap or self._unseen_part(a, b, pairs)
        return outcome

    def _unseen_part(self, a: StoredLaunch, b: StoredLaunch, pairs: list[TensorPair]) -> str | None:
        # One run may know a size that the other had to guess.
        whole = {pair.a.arg.path for pair in pairs if pair.is_whole}
        for side, launch in (("A", a), ("B", b)):
            for gap in launch.gaps:
                is_tensor = gap.arg is not None and launch.args[gap.arg].role is None
                if (
                    gap.code in ("not-run", "unfollowed-pointers")
                    or (gap.code == "cut" and is_tensor and path_of(gap) not in whole)
                    or (gap.code == "guessed-type" and self._tolerance)
                ):
                    return f"in {side}, {with_remedy(gap)}"
        return None

    def _tensor_clues(self, pair: TensorPair, outcome: Outcome, relocation: Callable[[], Relocation]) -> Iterator[Clue]:
        x, y = pair.args
        if clue := _form_clue(pair):
            yield clue
            return
        moments: dict[Moment, str] = {"before": "tensors"}
        if x.may_be_output and y.may_be_output:
            moments["after"] = "outputs"
        for moment, what in moments.items():
            if pair.size and not (pair.a.has(moment) and pair.b.has(moment)):
                gap = _gap(what, x.launch, y.launch, not pair.a.has(moment), not pair.b.has(moment))
                outcome.gap = outcome.gap or gap
                if moment == "before":
                    return
        if like := pair.a.recorded or pair.b.recorded:
            if pair.a.can_cover(like.data_size) and pair.b.can_cover(like.data_size):
                yield from fingerprint_clues(pair, like, self._tolerance)
            else:
                outcome.gap = (
                    outcome.gap
                    or "the fingerprints cover different sizes: give the shapes in a signature, and capture again"
                )
        elif pair.size:
            yield from content_clues(pair, self._tolerance, relocation)


def _form_clue(pair: TensorPair) -> Clue | None:
    x, y = pair.args
    facts: list[tuple[str, object, object]] = [("type", x.dtype, y.dtype), ("format", x.format, y.format)]
    if x.shape is not None and y.shape is not None:
        facts.append(("shape", list(x.shape), list(y.shape)))
    if x.size_source == y.size_source != "allocation" and x.role is None and not (x.cut or y.cut):
        facts.append(("size in bytes", x.nbytes, y.nbytes))
    for name, ours, theirs in facts:
        if ours != theirs and ours is not None and theirs is not None:
            cause: Cause = "output" if pair.access == "out" else "input"
            return Clue(cause, f"the {name} of {x.label} is {both(ours, theirs)}", pair.args)
    return None


def _with_other_fields(causes: list[Clue]) -> Clue:
    """Joins all tiling clues into one, because a signature may spread the tiling over several arguments."""
    first = causes[0]
    for clue in causes[1:]:
        if clue.cause == first.cause == "tiling" and clue.doubt == Doubt.NONE:
            first.message += f"; {clue.message}"
            first.fields += clue.fields
    return first


def _place(clue: Clue) -> tuple[object, ...]:
    assert clue.args is not None
    x, y = clue.args
    return x.launch.kernel, x.path, x.record.data_at, y.record.data_at, clue.offset


def _gap(what: str, a: StoredLaunch, b: StoredLaunch, in_a: bool, in_b: bool) -> str:
    sides = "A and B" if in_a and in_b else "A" if in_a else "B"
    reason = (a if in_a else b).reason
    return f"{what} are missing from {sides}{f': {reason}' if reason else ''}"

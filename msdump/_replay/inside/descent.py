"""Walks back from an element in two versions at once, for as long as the values differ.

Only values that reach the element are looked at, so garbage lanes, stale bytes and addresses in UB play no part.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from msdump._replay.inside.ancestry import FEW_SOURCES, Ancestry, Value
from msdump._replay.inside.pairing import Results

# How many computations one version may have in a row that the other lacks.
_MAX_EXTRA = 4

Pair = tuple[Value, Value]


@dataclass(frozen=True)
class Version:
    ancestry: Ancestry
    results: Results

    def agrees(self, value: Value) -> bool:
        return value.is_instruction and self.results.agrees(value.step)


@dataclass(frozen=True)
class Culprits:
    """A value that no instruction produced means that this version did not write what the other version wrote."""

    ours: Value
    theirs: Value
    # The walk ended only because what lies further back was not kept.
    is_cut: bool = False


class Descent:
    def __init__(self, ours: Version, theirs: Version, tolerance: float) -> None:
        """Values within the relative `tolerance` count as equal, so that a changed rounding hides no real fault."""
        self._ours, self._theirs = ours, theirs
        self._tolerance = tolerance
        self._sites = ours.results.paired_sites

    def culprits(self) -> Culprits:
        pair: Pair | None = (self._ours.ancestry.root, self._theirs.ancestry.root)
        blamed = (self._ours.ancestry.root, self._theirs.ancestry.root)
        while pair:
            ours, theirs = self._ours.ancestry.copies(pair[0]), self._theirs.ancestry.copies(pair[1])
            for copies in self._paired_copies(ours, theirs):
                if not self._is_innocent(copies):
                    blamed = copies
            made = ours[-1], theirs[-1]
            if made[0].is_cut or made[1].is_cut:
                return Culprits(*blamed, is_cut=True)
            if self._is_innocent(made):
                break
            made, pair = self._one_step_back(*made)
            if made[0].is_instruction or made[1].is_instruction:
                blamed = _shown(made[0], ours), _shown(made[1], theirs)
        return Culprits(*blamed)

    @staticmethod
    def _paired_copies(ours: Sequence[Value], theirs: Sequence[Value]) -> list[Pair]:
        """Returns the pairs, the latest first.

        Pairing starts at the earliest, because a temporary copy usually follows.
        """
        # Where one version has no copy, the other's is held against the bytes that nothing wrote.
        first, second = (chain[:-1] or [end for end in chain if end.origin == "stale"] for chain in (ours, theirs))
        pairs = list(zip(reversed(first), reversed(second), strict=False))[::-1]
        return [pair for pair in pairs if pair[0].is_copy or pair[1].is_copy]

    def _is_innocent(self, pair: Pair) -> bool:
        """Whether both versions have these results. If so, the fault is in the code that chose different ones."""
        sides = zip((self._ours, self._theirs), pair, strict=True)
        verdicts = [version.agrees(value) for version, value in sides if value.is_instruction]
        return bool(verdicts) and all(verdicts)

    def _one_step_back(self, ours: Value, theirs: Value) -> tuple[Pair, Pair | None]:
        """The computations that correspond, and the first of their sources that differ."""
        # A temporary may take a value through other forms and back.
        pairs = list(product(self._equals(self._ours, ours), self._equals(self._theirs, theirs)))
        for pair in pairs:
            if pair[0].source_positions and pair[1].source_positions and self._unlike_sources(*pair) == ([], []):
                return pair, None
        for pair in pairs:
            if self._correspond(*pair):
                return pair, self._first_pair(*self._unlike_sources(*pair))
        our_past = list(self._ours.ancestry.near(ours, _MAX_EXTRA))
        their_past = list(self._theirs.ancestry.near(theirs, _MAX_EXTRA))
        # One version goes on from the value at which the other stops.
        for value, user in our_past:
            if value.origin != "scalar" and self._same(value, theirs):
                return (user, theirs), None
        for value, user in their_past:
            if value.origin != "scalar" and self._same(value, ours):
                return (ours, user), None
        return (ours, theirs), self._realigned([ours, *(v for v, _ in our_past)], [theirs, *(v for v, _ in their_past)])

    def _correspond(self, ours: Value, theirs: Value) -> bool:
        is_replaced = ours.is_instruction and theirs.is_instruction and (ours.site, theirs.site) in self._sites
        return is_replaced or _kind(ours) == _kind(theirs)

    def _realigned(self, ours: Sequence[Value], theirs: Sequence[Value]) -> Pair | None:
        """The versions compute differently here. The cause lies further back if an operation of both differs too."""
        our_rest, their_rest = self._lacking(ours, theirs), self._lacking(theirs, ours)
        pairs = product(enumerate(our_rest), enumerate(their_rest))
        alike = [(i + j, a, b) for (i, a), (j, b) in pairs if _kind(a) == _kind(b) and a.is_instruction]
        return min(alike, key=lambda each: each[0])[1:] if alike else None

    def _equals(self, version: Version, value: Value) -> list[Value]:
        past = version.ancestry.near(value, _MAX_EXTRA)
        return [value, *(each for each, _ in past if each.is_instruction and self._same(each, value))]

    def _unlike_sources(self, ours: Value, theirs: Value) -> tuple[list[Value], list[Value]]:
        first, second = self._ours.ancestry.sources(ours), self._theirs.ancestry.sources(theirs)
        if len(first) == len(second):
            unlike = [pair for pair in zip(first, second, strict=True) if not self._same(*pair)]
            # Few operands may have changed places.
            if len(first) > FEW_SOURCES or len(unlike) < 2:
                return [a for a, _ in unlike], [b for _, b in unlike]
        elif max(len(first), len(second)) > FEW_SOURCES:
            return [], []
        return self._lacking(first, second), self._lacking(second, first)

    @staticmethod
    def _first_pair(ours: Sequence[Value], theirs: Sequence[Value]) -> Pair | None:
        return min(zip(ours, theirs, strict=False), key=lambda pair: pair[0].id, default=None)

    def _lacking(self, values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
        return [value for value in values if not any(self._same(value, other) for other in others)]

    def _same(self, first: Value, second: Value) -> bool:
        a, b = first.actual, second.actual
        return math.isclose(a, b, rel_tol=self._tolerance) or (math.isnan(a) and math.isnan(b))


def _shown(value: Value, copies: Sequence[Value]) -> Value:
    """An input has no instruction, so the copy that loaded it is shown instead."""
    return copies[-2] if value.origin == "input" and len(copies) > 1 else value


def _kind(value: Value) -> tuple[str, int]:
    return value.origin, value.operation

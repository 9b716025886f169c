"""Pairs the instructions of two logs by their results, which do not depend on lines, flags or addresses in UB."""

from difflib import SequenceMatcher
from itertools import islice

import numpy as np

from msdump._replay.inside.log import Log
from msdump._replay.inside.vocabulary import GM, L1, LOAD, UB
from msdump._store.arrays import Array

# How many instructions that the other version lacks may come before the first that has a counterpart.
_MAX_LONERS = 64
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Results:
    """The steps of one log, compared with the steps of another log."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.steps = log.steps
        self.rounds = _rounds(log.steps)
        # The round counts, or a wrong index would pass for the right one of another tile.
        place = log.steps["block"].astype(np.uint64) << np.uint64(32) | self.rounds
        self.keys = log.steps["digest"] ^ (place * _MIXER + log.steps["pipe"])
        self.is_shared = np.zeros(log.steps.size, np.bool_)
        # Ours, then the other log's.
        self.paired_sites: set[tuple[int, int]] = set()

    def hold_against(self, other: "Results") -> None:
        self.is_shared = np.isin(self.keys, other.keys)
        self.paired_sites = _paired_sites(self.log, other.log)

    def agrees(self, step: int) -> bool:
        """Whether the other version has an instruction with the very same results."""
        return step < self.steps.size and bool(self.is_shared[step])

    def counterpart(self, other: "Results", step: int, *, is_strict: bool) -> int | None:
        """Returns our step that corresponds to `step` of `other`.

        If strict, its results differ but have the same size.
        """
        if step >= other.steps.size:
            return None
        model, steps = other.steps[step], self.steps
        fits = steps["block"] == model["block"]
        fits &= (steps["to"] == model["to"]) & (steps["pipe"] == model["pipe"]) & (steps["type"] == model["type"])
        if is_strict:
            fits &= steps["bytes"] == model["bytes"]
        else:
            fits &= steps["operation"] == model["operation"]
        # A store to GM may have the right results in the wrong place, or lie in a loop that ends too soon.
        if is_strict or model["to"] != GM:
            fits &= ~self.is_shared & (self.rounds == other.rounds[step])
        elif fits.any():
            fits &= self.rounds == min(other.rounds[step], self.rounds[fits].max())
        line = other.log.sites[model["site"]].place[1] or 0

        def unlikeness(number: int) -> tuple[bool, bool, bool, int]:
            distance = abs((self.log.sites[steps["site"][number]].place[1] or 0) - line)
            is_other = steps["operation"][number] != model["operation"]
            is_paired = (int(steps["site"][number]), int(model["site"])) in self.paired_sites
            return not is_paired, bool(is_other), bool(steps["digest"][number] != model["digest"]), distance

        candidates: list[int] = np.flatnonzero(fits).tolist()
        return min(candidates, key=unlikeness, default=None)


def first_unlike(ours: Results, theirs: Results) -> tuple[int, int] | None:
    """The first pair of steps whose results differ in any lane, whether or not that lane matters."""
    suspects = np.flatnonzero(~ours.is_shared & (ours.steps["operation"] != LOAD))
    for step in islice(map(int, suspects), _MAX_LONERS):
        if (other := theirs.counterpart(ours, step, is_strict=True)) is not None:
            return step, other
    return None


def _paired_sites(ours: Log, theirs: Log) -> set[tuple[int, int]]:
    """The calls that stand in the same place in both versions, in the order in which they first run."""
    first, second = (np.unique(log.steps["site"]).tolist() for log in (ours, theirs))
    if len(first) == len(second):
        return set(zip(first, second, strict=True))
    calls = [ours.sites[site].call for site in first], [theirs.sites[site].call for site in second]
    stretches = ((first[a:b], second[c:d]) for _, a, b, c, d in SequenceMatcher(None, *calls).get_opcodes())
    return {pair for mine, other in stretches if len(mine) == len(other) for pair in zip(mine, other, strict=True)}


def unlike_tiles(ours: Log, theirs: Log) -> tuple[int, int] | None:
    """Returns the tile size of each version in bytes, if they differ. One copy that is too short does not count."""
    first, second = (
        log.steps["bytes"][(log.steps["from"] == GM) & np.isin(log.steps["to"], (UB, L1))] for log in (ours, theirs)
    )
    if not (first.size and second.size) or first.size == second.size:
        return None
    tiles = _usual_size(first), _usual_size(second)
    return None if tiles[0] in second and tiles[1] in first else tiles


def _usual_size(sizes: Array) -> int:
    """The size of the copies that move the most."""
    kinds, counts = np.unique(sizes, return_counts=True)
    return int(kinds[(kinds * counts).argmax()])


def _rounds(steps: Array) -> Array:
    """How often each step's call has run before in its block."""
    calls = steps["block"].astype(np.uint64) << np.uint64(32) | steps["site"]
    order = np.argsort(calls, kind="stable")
    ordered = calls[order]
    rounds = np.empty(steps.size, np.uint64)
    rounds[order] = np.arange(steps.size) - np.searchsorted(ordered, ordered)
    return rounds

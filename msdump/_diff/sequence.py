"""Finds where two sequences of operators agree again after they have diverged."""

from collections.abc import Sequence

# The nearest common name may be chance, so meetings this much further on are weighed too, by the run that follows.
_LOOKAHEAD = 8
_MAX_RUN = 4


def rejoin(a: Sequence[str], b: Sequence[str], i: int, j: int) -> tuple[int, int]:
    """Returns how many items to skip from `a[i]` and from `b[j]`. The time taken is proportional to the result."""
    seen_a: dict[str, int] = {}
    seen_b: dict[str, int] = {}
    meetings: list[tuple[int, int]] = []
    for step in range(max(len(a) - i, len(b) - j)):
        if meetings and step > max(meetings[0]) + _LOOKAHEAD:
            break
        if i + step < len(a):
            seen_a.setdefault(a[i + step], step)
            if a[i + step] in seen_b:
                meetings.append((step, seen_b[a[i + step]]))
        if j + step < len(b):
            seen_b.setdefault(b[j + step], step)
            if b[j + step] in seen_a:
                meetings.append((seen_a[b[j + step]], step))

    def cost(skip: tuple[int, int]) -> tuple[int, int]:
        surplus = (len(a) - i - skip[0]) - (len(b) - j - skip[1])
        return sum(skip) - _run(a, b, i + skip[0], j + skip[1]), abs(surplus)

    return min(meetings, key=cost, default=(len(a) - i, len(b) - j))


def _run(a: Sequence[str], b: Sequence[str], i: int, j: int) -> int:
    for step in range(_MAX_RUN):
        if a[i + step : i + step + 1] != b[j + step : j + step + 1]:
            return step
    return _MAX_RUN

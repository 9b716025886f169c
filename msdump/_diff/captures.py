"""Walks two captures stream by stream."""

from collections.abc import Callable
from functools import cmp_to_key

from msdump._arguments.regions import is_tensor
from msdump._diff.launches import Comparer, Outcome
from msdump._diff.result import Caveat, Clue, Difference, Group, Report, Side, Tolerance
from msdump._diff.runs import caveats_of
from msdump._diff.sequence import rejoin
from msdump._diff.streams import Stream, paired_streams
from msdump._diff.writers import last_writer
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._units import counted

# How far ahead a launch's equal is sought when it differs from a launch of the same operator.
MAX_INSERTED_ALIKE = 64
# Each search for a writer may read the whole process, so only the earliest differences get one.
MAX_WRITER_SEARCHES = 8
_TRACED_PER_PROGRESS = 256
_IN_TENSORS = ("input", "output")
_SIDES: tuple[Side, Side] = ("a", "b")

Observer = Callable[[StoredLaunch, StoredLaunch, Outcome], None]


def compare_captures(
    a: StoredCapture,
    b: StoredCapture,
    tolerance: Tolerance,
    progress: Callable[[str], None],
    observer: Observer | None = None,
) -> Report:
    """An observer sees every pair, also those after a stream's first difference. It does not change the result."""
    report = Report(caveats=[*caveats_of(a, "a"), *caveats_of(b, "b")])
    for ours, theirs in paired_streams(a, b):
        walk = _Walk(ours, theirs, Comparer(tolerance), report, progress, observer)
        walk.run()
        walk.follow()
        ours.close()
        theirs.close()
    if report.differences:
        origins = [
            min((each.launch(0).time_ns for each in capture.processes.values()), default=0) for capture in (a, b)
        ]
        report.differences.sort(key=cmp_to_key(lambda x, y: _lead(x, y, origins)))
    for difference in report.differences[:MAX_WRITER_SEARCHES]:
        clue = difference.clue
        if clue.cause == "input" and clue.args and clue.args[0].kind == "pointer":
            x, y = clue.args
            difference.writers = last_writer(a, x, clue.offset), last_writer(b, y, clue.offset)
    return report


def _lead(x: Difference, y: Difference, origins: list[int]) -> int:
    """Returns a negative number if `x` came first. Where possible, it compares times from the same run."""
    ours, theirs = _times(x, origins), _times(y, origins)
    for side in ours.keys() & theirs.keys():
        return ours[side] - theirs[side]
    return min(ours.values()) - min(theirs.values())


def _times(difference: Difference, origins: list[int]) -> dict[int, int]:
    launches = enumerate((difference.a, difference.b))
    return {side: each.time_ns - origins[side] for side, each in launches if each and difference.unmatched[side]}


def _addresses(x: StoredLaunch, y: StoredLaunch) -> list[tuple[int, int]]:
    pairs = zip(x.record.args, y.record.args, strict=False)
    return [(ours.data_at, theirs.data_at) for ours, theirs in pairs if is_tensor(ours) and is_tensor(theirs)]


class _Walk:
    """Walks a pair of streams. It skips launches that have no match, and stops at the first pair that differs."""

    def __init__(
        self,
        a: Stream,
        b: Stream,
        comparer: Comparer,
        report: Report,
        progress: Callable[[str], None],
        observer: Observer | None,
    ) -> None:
        self._a, self._b = a, b
        self._observer = observer
        self._comparer = comparer
        self._report = report
        self._progress = progress
        self._i = self._j = 0
        self._has_parted = self._has_doubted = False
        # Each run's addresses, and the other's that they were last paired with.
        self._buffers: tuple[dict[int, int], dict[int, int]] = ({}, {})

    def run(self) -> None:
        a, b = self._a, self._b
        while self._i < len(a) and self._j < len(b):
            if a.operators[self._i] != b.operators[self._j]:
                self._skip(*rejoin(a.operators, b.operators, self._i, self._j))
                continue
            x, y = a.launch(self._i), b.launch(self._j)
            outcome = self._comparer.compare(x, y)
            if outcome.clue and (skip := self._inserted_alike(x, y, outcome.clue)):
                self._skip(*skip)
                continue
            self._count(x, y, outcome)
            self._i += 1
            self._j += 1
            if outcome.clue:
                self._report.differences.append(Difference(x, y, outcome.clue))
                return
            for ours, theirs in _addresses(x, y):
                self._buffers[0][ours], self._buffers[1][theirs] = theirs, ours
        if self._i < len(a) or self._j < len(b):
            self._skip(len(a) - self._i, len(b) - self._j)

    def follow(self) -> None:
        """Shows the observer how the first difference spreads.

        After that difference the values no longer agree, so launches are paired by their operators only.
        """
        a, b, i, j = self._a, self._b, self._i, self._j
        while self._observer and i < len(a) and j < len(b):
            step = (1, 1)
            if a.operators[i] == b.operators[j]:
                x, y = a.launch(i), b.launch(j)
                self._observer(x, y, self._comparer.compare(x, y))
                self._progress(f"following the difference to launch {x.id}")
            else:
                step = rejoin(a.operators, b.operators, i, j)
            i, j = i + step[0], j + step[1]

    def _inserted_alike(self, x: StoredLaunch, y: StoredLaunch, found: Clue) -> tuple[int, int] | None:
        """Returns how many launches to skip if the longer stream has extra launches of the same operator here."""
        surplus = (len(self._a) - self._i) - (len(self._b) - self._j)
        for step in range(1, min(abs(surplus), MAX_INSERTED_ALIKE) + 1):
            skip = (step, 0) if surplus > 0 else (0, step)
            i, j = self._i + skip[0], self._j + skip[1]
            if self._a.operators[i] == self._b.operators[j]:
                pair = (self._a.launch(i), y) if surplus > 0 else (x, self._b.launch(j))
                outcome = self._comparer.compare(*pair)
                if outcome.clue is None:
                    # A launch whose tensors are missing cannot explain a difference in tensors.
                    fits = not (outcome.lacks_tensors and found.cause in _IN_TENSORS)
                else:
                    # The inserted launch may have changed what the next one reads.
                    explains_length = step == abs(surplus) and found.cause not in _IN_TENSORS
                    is_rewired = self._same_buffers(x, y) is False and self._same_buffers(*pair)
                    fits = outcome.clue.cause == "input" and bool(explains_length or is_rewired)
                if fits:
                    return skip
        return None

    def _same_buffers(self, x: StoredLaunch, y: StoredLaunch) -> bool | None:
        """Whether the addresses correspond as they did in earlier pairs. Returns None if all addresses are new."""
        known = [
            (self._buffers[0].get(ours, theirs), self._buffers[1].get(theirs, ours)) == (theirs, ours)
            for ours, theirs in _addresses(x, y)
            if ours in self._buffers[0] or theirs in self._buffers[1]
        ]
        return all(known) if known else None

    def _skip(self, in_a: int, in_b: int) -> None:
        if not self._has_parted:
            self._note_parting(in_a, in_b)
        self._report.unmatched[0] += in_a
        self._report.unmatched[1] += in_b
        self._i += in_a
        self._j += in_b

    def _note_parting(self, in_a: int, in_b: int) -> None:
        """Reports launches that only one capture has. That is not a difference if the other may have missed them."""
        x = self._a.launch(self._i) if self._i < len(self._a) else None
        y = self._b.launch(self._j) if self._j < len(self._b) else None
        caveats = self._report.caveats
        parts, doubts = [], []
        for side, other, launch, count in zip(_SIDES, _SIDES[::-1], (x, y), (in_a, in_b), strict=True):
            if launch and count:
                rest = f" and the next {counted(count - 1, 'launch')} of its stream" * (count > 1)
                parts.append(f"only {side.upper()} has {launch.id} {launch.kernel_name}{rest}")
                if any(caveat.side == other and caveat.may_hide_launches for caveat in caveats):
                    doubts.append(
                        Caveat(other, "unpaired", f"{parts[-1]}, but the other capture may have missed launches")
                    )
        if len(doubts) < len(parts):
            self._has_parted = True
            self._report.differences.append(Difference(x, y, Clue("sequence", "; ".join(parts)), (in_a, in_b)))
        elif not self._has_doubted:
            self._has_doubted = True
            caveats += doubts

    def _count(self, x: StoredLaunch, y: StoredLaunch, outcome: Outcome) -> None:
        report = self._report
        report.pairs += 1
        if self._observer:
            self._observer(x, y, outcome)
        if x.dumped or report.pairs % _TRACED_PER_PROGRESS == 0:
            self._progress(f"{counted(report.pairs, 'launch')} compared so far")
        if outcome.clue:
            return
        if outcome.gap:
            report.not_compared.setdefault(outcome.gap, Group(x.id, y.id)).count += 1
        for clue in outcome.doubtful[:1]:
            assert clue.args is not None
            evidence = "no outputs show whether it matters" if outcome.gap else "the outputs agree"
            reason = (
                f"{clue.args[0].label} of {x.kernel_name} differs in bytes that may be unused leftover data, and "
                f"{evidence}"
            )
            groups = report.not_compared if outcome.gap else report.ignored
            groups.setdefault(reason, Group(x.id, y.id)).count += 1

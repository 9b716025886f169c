"""The result of `diff`, for the page."""

from collections import Counter
from collections.abc import Iterator

from msdump import _reasons as reasons
from msdump._diff.captures import compare_captures
from msdump._diff.launches import Outcome
from msdump._diff.result import Tolerance
from msdump._diff.spread import unequal_tensors
from msdump._diff.wording import paragraphs
from msdump._report.comparisons import Comparison, Errors, Notice, Progress, Standing
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch

_DIFFERS, _UNCHECKED = "differs", "unchecked"


class SecondCapture(Comparison):
    def __init__(self, ours: StoredCapture, theirs: StoredCapture, progress: Progress) -> None:
        super().__init__()
        self._theirs = theirs
        self._standings: dict[str, Standing] = {}
        # Of the launches that differ.
        self._partners: dict[str, str] = {}
        report = compare_captures(ours, theirs, Tolerance(), progress, self._note)
        self.verdict = report.verdict
        self.is_clean = report.verdict == "same" and not report.caveats
        self.notices = [Notice("\n".join(each.lines), each.launch) for each in paragraphs(report)]
        self.warnings = [f"in B, {reasons.sentence(warning)}" for run in theirs.runs() for warning in run.warnings]
        self.notable = [*(each.a.id for each in report.differences if each.a), *self._partners]
        self._unpaired = Standing("it has no partner in B", "no partner", report.verdict == "different")
        labels, pairs = Counter(each.label for each in self._standings.values()), len(self._standings)
        self.summary = (
            f"This capture is A, and {theirs.path} is B. Pairs of launches: {pairs:,}. "
            f"Pairs that differ: {labels[_DIFFERS]:,}. Not fully compared: {labels[_UNCHECKED]:,}. "
            f"Launches with no partner: {len(ours.launches) - pairs:,} in A, {len(theirs.launches) - pairs:,} in B."
        )

    def _note(self, x: StoredLaunch, y: StoredLaunch, outcome: Outcome) -> None:
        paired = f"paired with {y.id} in B"
        if clue := outcome.clue:
            self._partners[x.id] = y.id
            standing = Standing(f"{paired}; {clue.cause}: {clue.message}", _DIFFERS, differs=True)
        elif outcome.gap:
            standing = Standing(f"{paired}; not fully compared: {outcome.gap}", _UNCHECKED)
        else:
            why = "ignored, because it may be unused leftover data"
            ignored = "".join(f"\n{why}: {each.message}" for each in outcome.doubtful[:3])
            standing = Standing(f"{paired}; no difference in what the captures hold{ignored}")
        self._standings[x.id] = standing

    def standing(self, launch: StoredLaunch) -> Standing:
        return self._standings.get(launch.id, self._unpaired)

    def errors(self, launch: StoredLaunch) -> Iterator[Errors]:
        if launch.id in self._partners:
            for each in unequal_tensors(launch, self._theirs.launch(self._partners[launch.id])):
                arg = each.pair.a.arg
                form = (each.dtype, arg.array_shape, each.pair.size)
                yield Errors(arg, f"{each.moment}, against B", each.clue.message, *form, each.batches, sides=("A", "B"))

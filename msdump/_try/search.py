"""Runs the cases of one `msdump try`: fixed ones as they come, or a search through ranges of sizes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msdump._errors import MsdumpError
from msdump._try.bench import Bench
from msdump._try.call import NoLaunch
from msdump._try.case import Case, CaseSource, sizes_text
from msdump._try.landmarks import Landmarks, Split, find_landmarks, split_of
from msdump._try.options import TryOptions
from msdump._try.outcome import Outcome, Status, without_launch
from msdump._try.shapes import shapes_to_try
from msdump._try.shrinking import shrunk
from msdump._try.space import Point, Space
from msdump._try.weakness import DELIBERATE

MAX_SHOWN = 20
_MAX_SHRUNK_FAULTS = 5
_SHAPES_FOR_EACH_SHRINKING = 200
# Each takes as long as the timeout. So many end the search, and as many more end a shrinking.
_MAX_TIMEOUTS = 3


@dataclass(eq=False)
class Trial:
    sizes: dict[str, Any]
    # Its place among the cases that the function gave for these sizes, from 0.
    number: int
    outcome: Outcome
    is_shrinking: bool = False

    @property
    def label(self) -> str:
        place = f"case {self.number}" * (self.number > 0 or not self.sizes)
        return ", ".join(filter(None, (sizes_text(self.sizes), place)))


@dataclass
class Results:
    is_search: bool
    trials: list[Trial] = field(default_factory=list)
    # In a search, the smallest case of each fault, and one unchecked case. Otherwise, the first that did not pass.
    shown: list[Trial] = field(default_factory=list)
    # Timeouts ended the search early.
    is_cut_short: bool = False
    capture: str | None = None
    # The words after `msdump` that replay the capture's first launch from source.
    replay_command: list[str] = field(default_factory=list)

    @property
    def counts(self) -> Counter[Status]:
        """The cases that ran only to shrink a failure are not among these."""
        return Counter(trial.outcome.status for trial in self.trials if not trial.is_shrinking)

    @property
    def passes(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome.status == "passed" and not trial.is_shrinking]

    @property
    def has_proof(self) -> bool:
        """Whether some case passed that a wrong result would have failed."""
        enough = (None,) if self.is_search else (None, *DELIBERATE)
        return any(trial.outcome.weakness in enough for trial in self.passes)

    @property
    def exit_status(self) -> int:
        """A search may well meet shapes that the operator refuses, but a fixed case is meant to run."""
        counts = self.counts
        if counts["failed"]:
            return 1
        return 2 if counts["unchecked"] or not self.has_proof or (counts["refused"] and not self.is_search) else 0


class Search:
    def __init__(self, bench: Bench, source: CaseSource, options: TryOptions) -> None:
        self._bench = bench
        self._source = source
        self._options = options
        self._space = Space(source.ranges)
        self._results = Results(is_search=bool(source.ranges))
        self._faults_at: dict[Point, list[object]] = {}
        self._smallest: dict[object, tuple[Point, Trial]] = {}
        self._timeouts = 0
        self._is_probing = True

    def run(self) -> Results:
        space, options, results = self._space, self._options, self._results
        is_sampled = space.count > options.shapes
        landmarks = find_landmarks(space, self._probe, options.shapes) if is_sampled else Landmarks()
        for point in shapes_to_try(space, landmarks, options.shapes, options.seed):
            if self._timeouts >= _MAX_TIMEOUTS:
                results.is_cut_short = True
                break
            self._try(point, is_shrinking=False)
        if not results.trials:
            raise MsdumpError("the function of cases gave no case: it must yield msdump.testing.Case(...)")
        done: list[object] = [None]
        while is_sampled and len(done) <= _MAX_SHRUNK_FAULTS:
            if not (waiting := [fault for fault in self._smallest if fault not in done]):
                break
            done.append(fault := waiting[0])
            limits = (len(self._faults_at) + _SHAPES_FOR_EACH_SHRINKING, self._timeouts + _MAX_TIMEOUTS)
            shrunk(space, self._smallest[fault][0], landmarks.cores, partial(self._has_fault, fault, limits))
        if results.is_search:
            results.shown = [trial for _, trial in self._smallest.values()]
        results.shown.sort(key=lambda trial: trial.outcome.status != "failed")
        return results

    def _probe(self, point: Point) -> Split | None:
        self._options.progress("looking for the sizes at which the tiling changes")
        for case in self._source.cases_at(self._space.values_at(point)) if self._is_probing else ():
            try:
                return split_of(self._bench.call_of(case))
            except NoLaunch as ending:
                if ending.code == "timeout":
                    # So that the hang is reported, even if the search does not come to this shape.
                    self._try(point, is_shrinking=False)
                    self._is_probing = False
            except MsdumpError:
                # This reports the error in the same way as the search would.
                self._try(point, is_shrinking=False)
                self._is_probing = False
            break
        return None

    def _has_fault(self, fault: object, limits: tuple[int, int], point: Point) -> bool:
        if len(self._faults_at) < limits[0] and self._timeouts < limits[1]:
            self._try(point, is_shrinking=True)
        return fault in self._faults_at.get(point, ())

    def _try(self, point: Point, *, is_shrinking: bool) -> None:
        if point in self._faults_at:
            return
        self._faults_at[point] = []
        chosen = self._space.values_at(point)
        for number, outcome in enumerate(self._outcomes_at(chosen, is_shrinking)):
            trial = Trial(chosen, number, outcome, is_shrinking)
            self._results.trials.append(trial)
            self._faults_at[point].append(fault := _fault_of(trial))
            self._timeouts += trial.outcome.is_timeout
            if unneeded := self._keep(point, trial, fault):
                unneeded.outcome.drop_evidence()

    def _outcomes_at(self, chosen: dict[str, Any], is_shrinking: bool) -> Iterator[Outcome]:
        """Once a kernel has run, an error is about one case, and must not cost the results of the others."""
        try:
            for number, case in enumerate(self._source.cases_at(chosen)):
                label = sizes_text(chosen) or f"case {number}"
                doing = "shrinking a failure, at" if is_shrinking else "trying"
                self._options.progress(f"{len(self._results.trials)} done; {doing} {label}")
                yield self._outcome_of(case, label)
        except MsdumpError as error:
            if not self._has_results():
                raise
            yield without_launch("unchecked", "definition", str(error))

    def _outcome_of(self, case: Case, label: str) -> Outcome:
        try:
            return self._bench.run(case)
        except MsdumpError as error:
            if self._has_results():
                return without_launch("unchecked", "kernel", str(error))
            raise MsdumpError(f"{error}\nThis happened with {label}") from error

    def _has_results(self) -> bool:
        return any(trial.outcome.report.ran or trial.outcome.fault for trial in self._results.trials)

    def _keep(self, point: Point, trial: Trial, fault: object) -> Trial | None:
        """Returns the trial that will not be shown: this one, or the one that it replaces."""
        status, shown = trial.outcome.status, self._results.shown
        if not self._results.is_search:
            if status == "passed" or sum(each.outcome.status == status for each in shown) >= MAX_SHOWN:
                return trial
            shown.append(trial)
            return None
        known, weight = self._smallest.get(fault), self._space.weight
        is_better = weight(point) < weight(known[0]) if known else len(self._smallest) < MAX_SHOWN
        if status in ("passed", "refused") or not is_better:
            return trial
        self._smallest[fault] = point, trial
        return known[1] if known else None


def _fault_of(trial: Trial) -> object:
    """Returns None for a case that has not failed."""
    return trial.outcome.fault and (trial.outcome.stage, *trial.outcome.fault)

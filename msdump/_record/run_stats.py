"""What a run saw, for its closing summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msdump import _reasons as reasons
from msdump._arguments.block import with_members
from msdump._format import Culprit, Graph, LaunchRecord, Reason
from msdump._kernel.names import operator_of
from msdump._record.refusals import Refusals
from msdump._user_frame import user_frame

MAX_REMARKS = 50


@dataclass(frozen=True)
class Suspect:
    """A launch that failed, or did not finish."""

    culprit: Culprit
    # Absent unless it was selected.
    record: LaunchRecord | None
    is_fault: bool = False
    # For a launch with no record.
    stack: Sequence[str] = ()
    is_in_graph: bool = False

    def sentence(self) -> str:
        line = user_frame(self.record.stack if self.record else self.stack)
        return reasons.culprit_sentence(self.culprit) + (f"; it was called from {line}" if line else "")


@dataclass
class RunStats:
    seen: Counter[str] = field(default_factory=Counter)
    operators: dict[str, str] = field(default_factory=dict)
    dumped: Counter[str] = field(default_factory=Counter)
    not_dumped_because: Counter[Reason | str] = field(default_factory=Counter)
    no_outputs_because: Counter[Reason | str] = field(default_factory=Counter)
    # The most that one launch of each kernel would have needed.
    over_budget: dict[str, int] = field(default_factory=dict)
    limited_repeats: bool = False
    refusals: Refusals = field(default_factory=Refusals)
    profiled: bool = False
    timed: int = 0
    simulated: bool = False
    guessed_sizes: int = 0
    cut_sizes: int = 0
    shortened_guesses: bool = False
    unfollowed: int = 0
    size_records_seen: bool = False
    guessed_operator_sizes: bool = False
    graphs: list[Graph] = field(default_factory=list)
    stored_bytes: int = 0
    processes: int = 0
    devices: set[int] = field(default_factory=set)
    ranks: set[int] = field(default_factory=set)
    runtime_seen: bool = False
    missed_launches: bool = False
    first_dumped: str | None = None
    first_failed: tuple[int, LaunchRecord] | None = None
    suspects: list[Suspect] = field(default_factory=list)
    _warnings: dict[Reason, None] = field(default_factory=dict)
    _remarks: dict[Reason, None] = field(default_factory=dict)
    _has_more_remarks: bool = False

    @property
    def warnings(self) -> list[Reason]:
        """The serious warnings come first, because a reader may show only the first few."""
        more = [reasons.MORE_REMARKS.given(MAX_REMARKS)] * self._has_more_remarks
        return [*self._warnings, *self.refusals.warnings(), *self._remarks, *more]

    def warn(self, warning: Reason) -> None:
        """Adds a warning about the run or a process. Such a warning is never dropped."""
        self._warnings[warning] = None

    def miss_launches(self, warning: Reason) -> None:
        self.missed_launches = True
        self.warn(warning)

    def remark(self, warning: Reason) -> None:
        """Adds a warning about one kernel or launch. There can be very many, so only the first ones are kept."""
        if len(self._remarks) < MAX_REMARKS:
            self._remarks[warning] = None
        else:
            self._has_more_remarks |= warning not in self._remarks

    def culprits(self) -> list[Suspect]:
        """If the runtime has no failure callback, the culprit is the launch after which msdump's own synchronise
        failed.
        """
        if self.suspects or not self.first_failed:
            # A fault outranks a launch that was only slow.
            return sorted(self.suspects, key=lambda suspect: not suspect.is_fault)
        process, launch = self.first_failed
        culprit = Culprit(
            process,
            launch.launch_number,
            launch.kernel,
            reasons.FAILED.given(status=launch.error or 0),
            launch.execution,
        )
        return [Suspect(culprit, launch, is_fault=True)]

    def count_rows(self, kernels: list[str], causes: list[Reason | str]) -> None:
        self.seen.update(kernels)
        self.not_dumped_because.update(causes)

    def count(self, process: int, launch: LaunchRecord) -> None:
        self.seen[launch.kernel] += 1
        if launch.operator:
            self.operators[launch.kernel] = launch.operator
        if launch.device is not None:
            self.devices.add(launch.device)
        if launch.dump is None:
            self.not_dumped_because[launch.reason or ""] += 1
            return
        self.dumped[launch.kernel] += 1
        self.first_dumped = self.first_dumped or launch.id_in(process)
        has_guesses = is_cut = has_unfollowed = False
        for arg in with_members(launch.args):
            has_guesses |= arg.size_source == "allocation" and arg.role != "tiling"
            is_cut |= arg.cut
            has_unfollowed |= arg.unfollowed
            self.size_records_seen |= arg.size_source == "size record"
        self.guessed_sizes += has_guesses
        self.guessed_operator_sizes |= has_guesses and bool(
            launch.api_name or launch.operator or operator_of(launch.kernel)
        )
        self.cut_sizes += is_cut
        self.unfollowed += has_unfollowed
        if launch.reason:
            self.no_outputs_because[launch.reason] += 1
        if launch.error is not None and self.first_failed is None:
            self.first_failed = (process, launch)

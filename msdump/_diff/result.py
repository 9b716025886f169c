"""What a comparison of two captures finds."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

Cause = Literal["binary", "launch", "tiling", "scalar", "input", "output", "sequence"]
Side = Literal["a", "b"]


class Doubt(IntEnum):
    """How likely it is that differing bytes are stale, which means left over from earlier work and never used.

    With any doubt, such bytes count as a difference only if the outputs differ too.
    """

    NONE = 0
    SLIGHT = 1
    PADDING = 2
    STRONG = 3


@dataclass(frozen=True)
class Tolerance:
    relative: float = 0
    absolute: float = 0

    def __bool__(self) -> bool:
        return bool(self.relative or self.absolute)


@dataclass
class Clue:
    """One thing that differs between two launches."""

    cause: Cause
    message: str
    args: tuple[StoredArgument, StoredArgument] | None = None
    # Of the first differing byte in the argument; fingerprints do not give it.
    offset: int | None = None
    fields: list[str] = field(default_factory=list)
    doubt: Doubt = Doubt.NONE
    notes: list[str] = field(default_factory=list)


@dataclass
class Writer:
    launch: StoredLaunch | None
    # False when the launch could have written the bytes, but its outputs were not stored.
    certain: bool = True


@dataclass
class Difference:
    # None where that capture's stream has ended.
    a: StoredLaunch | None
    b: StoredLaunch | None
    clue: Clue
    # Of a sequence: how many launches, from `a` and from `b` on, have no partner.
    unmatched: tuple[int, int] = (1, 1)
    writers: tuple[Writer, Writer] | None = None


@dataclass
class Group:
    """The pairs of launches that share one remark: their count, and the ids of the first pair."""

    a: str
    b: str
    count: int = 0


@dataclass(frozen=True)
class Caveat:
    """Something about one side's runs that a reader of the verdict must know."""

    side: Side
    code: Literal[
        "culprit", "killed", "exit-status", "unfinished", "missed-launches", "unpaired", "unlisted-executions"
    ]
    message: str

    @property
    def may_hide_launches(self) -> bool:
        return self.code in ("unfinished", "missed-launches", "unlisted-executions")

    @property
    def may_hide_a_difference(self) -> bool:
        """A program that exited by itself has still made all its launches, whatever its exit status."""
        return self.code != "exit-status"


@dataclass
class Report:
    # Earliest first.
    differences: list[Difference] = field(default_factory=list)
    pairs: int = 0
    unmatched: list[int] = field(default_factory=lambda: [0, 0])
    # Both by reason.
    not_compared: dict[str, Group] = field(default_factory=dict)
    ignored: dict[str, Group] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def verdict(self) -> Literal["same", "different", "unchecked"]:
        if self.differences:
            return "different"
        is_partial = self.not_compared or any(caveat.may_hide_a_difference for caveat in self.caveats)
        return "unchecked" if is_partial or not self.pairs else "same"

"""Where one stored launch holds NaN or infinity. The rule of `--nan` says whether the launch made or received it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeGuard

import numpy as np

from msdump import _reasons as reasons
from msdump._arguments.block import with_members
from msdump._arguments.operator_tensors import SOURCE as OPERATOR_RECORD
from msdump._arguments.regions import is_pool, is_tensor
from msdump._format import Fingerprint, Reason
from msdump._store.argument import Moment, StoredArgument
from msdump._store.arrays import BATCH_ITEMS, Array, batches, widened
from msdump._store.launch import StoredLaunch
from msdump._store.nan_birth import NanTrace, check_for_nan, float_tensors, not_finite

NAN, INFINITY = "NaN", "infinity"
_MAX_REMEMBERED = 1 << 13

# For NaN and for infinity, if the tensor has any: the position of the first, which a fingerprint does not give.
Firsts = dict[str, int | None]
# Why the values of a spot may not be what they seem.
Doubt = Literal[
    "guessed-size",
    "guessed-type",
    "unknown-direction",
    "unchanged-output",
    "stale-output",
    "fingerprint",
    "assumed-type",
]


@dataclass(frozen=True)
class Spot:
    """The NaNs and infinities of one tensor at one moment."""

    label: str
    moment: Moment
    firsts: Firsts
    doubts: tuple[Doubt, ...] = ()
    # None where only a note of `--nan` names the tensor.
    arg: StoredArgument | None = None

    @property
    def is_sure(self) -> bool:
        """For what a tensor held before the launch: whether that was input to the kernel."""
        return set(self.doubts) <= {"fingerprint"}


@dataclass(frozen=True)
class Sighting:
    """At least one of the two spots is there."""

    launch: StoredLaunch
    held: Spot | None
    written: Spot | None
    # `--nan` would dump this launch.
    is_birth: bool
    # The tensors of no stated direction that were not finite before the launch.
    undirected: tuple[str, ...] = ()

    @property
    def is_sure(self) -> bool:
        return bool(self.written or (self.held and self.held.is_sure))

    @property
    def spots(self) -> list[Spot]:
        return [spot for spot in (self.written, self.held) if spot]

    @property
    def has_nan(self) -> bool:
        """False if it is only about infinity."""
        spots = [spot for spot in self.spots if spot is self.written or spot.is_sure] or self.spots
        return any(NAN in spot.firsts for spot in spots)


@dataclass
class _Scan:
    trace: NanTrace = field(default_factory=NanTrace)
    before: Firsts = field(default_factory=dict)
    after: Firsts = field(default_factory=dict)
    # Those of `after` that the launch itself put there.
    new: Firsts = field(default_factory=dict)
    has_after: bool = False


def has_values(launch: StoredLaunch) -> bool:
    """Whether its tensors or their fingerprints were saved."""
    return launch.dumped or any(arg.before for arg in with_members(launch.head.args))


def untyped_tensors(launch: StoredLaunch) -> list[StoredArgument]:
    args = (arg for arg in _arguments(launch) if is_tensor(arg.record) and arg.nbytes and arg.role is None)
    return [arg for arg in args if not arg.dtype and not arg.members]


def is_birth_note(note: object) -> TypeGuard[Reason]:
    return isinstance(note, Reason) and note.code in (reasons.MADE_NAN.code, reasons.MADE_NAN_AS_SEEN.code)


def birth_note(launch: StoredLaunch) -> Reason | None:
    """What `--nan` wrote when it chose this launch."""
    return next(filter(is_birth_note, launch.record.notes), None)


class Sighter:
    def __init__(self) -> None:
        # Weights and masks recur in launch after launch, and are read once.
        self._scans: dict[tuple[object, ...], _Scan] = {}

    def sighting_in(self, launch: StoredLaunch) -> Sighting | None:
        args = {id(arg.record): arg for arg in _arguments(launch)}
        records = [arg.record for arg in args.values() if arg.holder is None]
        scans = {id(record): self._scan(args[id(record)]) for _, record, _ in float_tensors(records, None)}
        held = [spot for key, scan in scans.items() if (spot := _held(args[key], scan))]
        written = [_written(args[key], scan) for key, scan in scans.items() if scan.trace.was_written]
        if not written and (note := birth_note(launch)) and note.details and untyped_tensors(launch):
            unplaced = Spot(str(note.details[0]), "after", {f"{NAN} or {INFINITY}": None}, ("assumed-type",))
            return Sighting(launch, None, unplaced, is_birth=True)
        if not held and not written:
            return None
        is_birth = check_for_nan(records, lambda record, _: scans[id(record)].trace, None).born_in is not None
        return Sighting(
            launch,
            None if is_birth else max(held, key=lambda spot: (spot.is_sure, NAN in spot.firsts), default=None),
            min(written, key=_rank_of_written, default=None),
            is_birth,
            tuple(args[key].label for key, scan in scans.items() if scan.before and args[key].access is None),
        )

    def _scan(self, arg: StoredArgument) -> _Scan:
        if not (region := arg.region):
            return _scan_fingerprints(arg, arg.record.before) if arg.record.before else _Scan()
        has_after = arg.may_be_output and region.after is not None
        key = (arg.content_key("before"), has_after and arg.content_key("after"), arg.access)
        if key not in self._scans:
            if len(self._scans) == _MAX_REMEMBERED:
                self._scans.clear()
            self._scans[key] = _scan_values(arg, has_after=has_after)
        return self._scans[key]


def _scan_values(arg: StoredArgument, *, has_after: bool) -> _Scan:
    last: Moment = "after" if has_after and arg.content_key("after") != arg.content_key("before") else "before"
    scan = _Scan(has_after=has_after)
    moments: set[Moment] = {"before", last}
    if not any(not_finite(batch).any() for moment in moments for batch in _batches(arg, moment)):
        return scan
    for number, (before, after) in enumerate(zip(_batches(arg, "before"), _batches(arg, last), strict=True)):
        scan.trace.add(arg.record, before, after)
        for (kind, old), (_, new) in zip(_by_kind(before), _by_kind(after), strict=True):
            for firsts, found in ((scan.before, old), (scan.after, new), (scan.new, new & ~old)):
                if kind not in firsts and found.any():
                    firsts[kind] = number * BATCH_ITEMS + int(found.argmax())
    return scan


def _arguments(launch: StoredLaunch) -> Iterator[StoredArgument]:
    # A later signature cannot give a fingerprint another type.
    typed = launch.with_record(launch.record, launch.blobs, None) if launch.signature and not launch.dumped else launch
    return (each for arg in typed.args for each in arg.with_members())


def _batches(arg: StoredArgument, moment: Moment) -> Iterable[Array]:
    return batches(arg.pieces(moment) or (), arg.dtype)


def _by_kind(batch: Array) -> list[tuple[str, Array]]:
    values = widened(batch)
    is_nan = np.isnan(values)
    return [(NAN, is_nan), (INFINITY, np.isinf(values) & ~is_nan)]


def _scan_fingerprints(arg: StoredArgument, before: Fingerprint) -> _Scan:
    """Counts do not say which elements stayed as they were, so any may have."""
    has_after = arg.may_be_output and arg.record.after is not None
    after = (arg.record.after if has_after else None) or before
    old, new = ({NAN: each.nan_count, INFINITY: each.inf_count} for each in (before, after))
    was_bad, is_bad, has_grown = any(old.values()), any(new.values()), sum(new.values()) > sum(old.values())
    return _Scan(
        NanTrace(was_bad, was_bad and is_bad, is_bad if arg.access == "out" else has_grown, before.hash != after.hash),
        {kind: None for kind, count in old.items() if count},
        {kind: None for kind, count in new.items() if count},
        {kind: None for kind, count in new.items() if count > old[kind]},
        has_after,
    )


def _held(arg: StoredArgument, scan: _Scan) -> Spot | None:
    is_unchanged_output = scan.has_after and scan.trace.is_bad and not scan.trace.changed
    if not scan.trace.was_received(arg.record) and not is_unchanged_output:
        return None
    doubts: dict[Doubt, bool] = {
        "guessed-size": arg.size_source == "allocation",
        "guessed-type": arg.type_source == "guess",
        # An operator record lists as an input whatever it does not mark as an output.
        "unknown-direction": arg.access is None and arg.type_source != OPERATOR_RECORD,
        "unchanged-output": is_unchanged_output,
        "fingerprint": arg.region is None,
    }
    return Spot(arg.label, "before", scan.before, tuple(filter(doubts.__getitem__, doubts)), arg)


def _written(arg: StoredArgument, scan: _Scan) -> Spot:
    doubts: dict[Doubt, bool] = {
        "guessed-size": _may_cover_other_tensors(arg),
        "stale-output": not scan.new,
        "fingerprint": arg.region is None,
    }
    return Spot(arg.label, "after", scan.new or scan.after, tuple(filter(doubts.__getitem__, doubts)), arg)


def _may_cover_other_tensors(arg: StoredArgument) -> bool:
    """A guessed size in a memory pool runs over the tensors behind it, whose bytes may be of another type."""
    starts = sorted(each.record.data_at for each in arg.launch.tensors)
    homes = (each for each in arg.launch.record.allocations if each.address <= arg.record.data_at < each.end)
    return arg.size_source == "allocation" and any(is_pool(home, starts) for home in homes)


def _rank_of_written(spot: Spot) -> tuple[bool, int]:
    """Several guessed sizes can cover one element. It belongs to the tensor that starts nearest to it."""
    position = spot.firsts.get(NAN, next(iter(spot.firsts.values())))
    is_guess = "guessed-size" in spot.doubts
    return NAN not in spot.firsts, (position or 0) + 1 if is_guess else 0

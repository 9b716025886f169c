"""What the page says about NaN and infinity. Each claim comes with what the capture cannot show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msdump._format import RunRecord
from msdump._report.comparisons import Line, Notice
from msdump._report.faults import caller_lines
from msdump._report.nan_search import Blindness, Milestone, NanSearch, Role, tensor_gaps
from msdump._report.nan_sightings import INFINITY, NAN, Doubt, Sighting, Spot, untyped_tensors
from msdump._report.pictures import index_text
from msdump._store.gaps import with_remedy
from msdump._units import counted

_MAX_NAMED = 3
_DOUBTS: dict[Doubt, str] = {
    "guessed-size": "The size of {0} is a guess, so that element may lie past its real end.",
    "guessed-type": "The type of {0} is a guess, so those bytes may be an ordinary value of another type.",
    "unknown-direction": "msdump does not know whether the kernel reads {0}, so the value may be only old memory.",
    "unchanged-output": "The launch did not change its output {0}, so the value may be only old memory.",
    "stale-output": "Those elements of {0} were not finite before the launch either. The kernel may have skipped them.",
    "fingerprint": "Only a fingerprint of {0} was saved, so the index is not known.",
    "assumed-type": "The type of {0} was not saved, so the index is not known. Give the type in a signature with -c.",
}
# Each follows words such as "For 3 launches before 0:7,".
_BLINDNESS: dict[Blindness, str] = {
    "unsaved": "no tensors were saved",
    "untriggered": "the trigger was not met, so no tensors were saved",
    "possible": "a tensor holds NaN or infinity that the kernel may not have read",
    "untyped": "a tensor has no known type, so it was not checked; give the types in a signature with -c",
    "no-outputs": "only the inputs were saved",
    "gaps": "the tensors were seen only in part; each launch lists its gaps",
}


@dataclass(frozen=True)
class NanAnswer:
    # Empty if none was found.
    title: str
    notices: list[Notice]
    # A claim and the reasons to doubt it, or nothing.
    limits: list[str]
    # By launch id, the most telling first: the word or two that marks it in the list and the timeline.
    pins: dict[str, str]


def nan_answer(search: NanSearch, runs: Sequence[RunRecord], lost: int) -> NanAnswer:
    milestones = search.milestones()
    roles: dict[str, list[Role]] = {}
    for role, milestone in milestones.items():
        roles.setdefault(milestone.sighting.launch.id, []).append(role)
    sightings = {name: milestones[its[0]].sighting for name, its in roles.items()}
    notices = [_notice(sightings[name], its, is_first=not number) for number, (name, its) in enumerate(roles.items())]
    by_interest = sorted(roles, key=lambda name: ("nan" not in roles[name], "birth" not in roles[name]))
    pins = {name: _pin(sightings[name], roles[name]) for name in by_interest}
    last = next(reversed(milestones.values()), None)
    # If the capture shows only an infinity that was received, such as a mask, the NaN may be in any later launch.
    is_open = "any" in milestones and not milestones.keys() & {"nan", "birth"}
    causes = list(_blind_lines(search, None if is_open else last, runs, lost))
    if last:
        title = pins[by_interest[0]]
        claim = f"The capture cannot rule out {'a NaN, or an earlier infinity' if is_open else 'an earlier one'}."
        return NanAnswer(title[0].upper() + title[1:], notices, [claim, *causes] if causes else [], pins)
    if not search.with_values:
        return NanAnswer("", [], [], {})
    if causes:
        return NanAnswer("", [], ["This capture shows no NaN or infinity, but it cannot rule them out.", *causes], {})
    claim = f"In this capture, the inputs and outputs of {counted(search.checked, 'launch')} hold no NaN or infinity."
    return NanAnswer("", [], [claim], {})


def label_of(sighting: Sighting) -> str:
    """Returns the label for the list of launches."""
    held, written = sighting.held, sighting.written
    parts = []
    if held and (held.is_sure or not written):
        parts.append(f"{'received' if held.is_sure else 'may have received'} {_kinds(held)}")
    if written and not (held and held.is_sure and held.firsts.keys() >= written.firsts.keys()):
        parts.append(f"{'produced' if sighting.is_birth else 'wrote'} {_kinds(written)}")
    return ", ".join(parts)


def sighting_lines(sighting: Sighting) -> list[Line]:
    """Returns the lines for the launch's own panel."""
    return [("nan", f"It {_story(sighting)}"), *(("doubt", text) for text in _doubts(sighting))]


def _pin(sighting: Sighting, roles: list[Role]) -> str:
    kind = NAN if sighting.has_nan else _kinds(sighting.spots[0])
    if "possible" in roles:
        return f"possible {kind}"
    return f"first {kind}" if "nan" in roles or "any" in roles else f"first produced {kind}"


def _notice(sighting: Sighting, roles: list[Role], *, is_first: bool) -> Notice:
    launch = sighting.launch
    text = f"({launch.kernel_name}) {_story(sighting)}"
    if not is_first and "nan" in roles:
        text += f" This is the first {NAN}; earlier launches show only {INFINITY}."
    elif not is_first:
        text += " No earlier launch is seen to do so."
    lines = [*caller_lines(launch), *(("doubt", each) for each in _doubts(sighting))]
    return Notice(text, launch.id, tuple(lines))


def _story(sighting: Sighting) -> str:
    """Returns the rest of a sentence that starts with the launch's name."""
    held, written = sighting.held, sighting.written
    if held is None:
        assert written is not None
        is_whole = not (tensor_gaps(sighting.launch) or untyped_tensors(sighting.launch) or sighting.undirected)
        inputs = "Its input tensors were finite" + ", as far as msdump can tell" * (not is_whole)
        return f"produced {_where(written)}. {inputs}."
    if held.is_sure:
        then = f" It then wrote {_where(written)}." if written else ""
        return f"received {_where(held)}, so an earlier launch or a copy put it there.{then}"
    if written:
        return f"wrote {_where(written)}. It may only have passed that on, since there already was {_where(held)}."
    return f"may have received {_where(held)}."


def _kinds(spot: Spot) -> str:
    return NAN if NAN in spot.firsts else next(iter(spot.firsts))


def _where(spot: Spot) -> str:
    """Such as `NaN in x at [1, 5] and infinity at [0, 2]`."""
    parts: list[str] = []
    for kind, position in sorted(spot.firsts.items(), key=lambda item: item[0] != NAN):
        index = f" at {index_text(position, spot.arg.array_shape)}" if spot.arg and position is not None else ""
        parts.append(f"{kind}{f' in {spot.label}' * (not parts)}{index}")
    return " and ".join(parts)


def _doubts(sighting: Sighting) -> Iterator[str]:
    yield from dict.fromkeys(_DOUBTS[doubt].format(spot.label) for spot in sighting.spots for doubt in spot.doubts)
    if not sighting.is_birth:
        return
    if untyped := [arg.label for arg in untyped_tensors(sighting.launch)]:
        names = ", ".join(untyped[:_MAX_NAMED]) + f" and {len(untyped) - _MAX_NAMED} more" * (len(untyped) > _MAX_NAMED)
        yield f"No type is known for {names}, so the report cannot look for NaN there."
    for name in sighting.undirected[:_MAX_NAMED]:
        yield f"Before the launch, {name} held NaN or infinity. The kernel overwrote that, so it counts as old memory."
    for gap in tensor_gaps(sighting.launch)[:_MAX_NAMED]:
        yield f"The capture has a gap: {with_remedy(gap)}."


def _blind_lines(search: NanSearch, last: Milestone | None, runs: Sequence[RunRecord], lost: int) -> Iterator[str]:
    before = f" before {last.sighting.launch.id}" if last else ""
    counts = search.blind_before(last)
    for kind, cause in _BLINDNESS.items():
        if counts[kind]:
            yield f"For {counted(counts[kind], 'launch')}{before}, {cause}."
    if counts["untriggered"] and len(search.hunts) == len(runs):
        yield "The run used --nan, which saves a launch that produces NaN but not one that only receives it."
    if any(graph.has_unlisted_executions for run in runs for graph in run.graphs):
        yield "Graphs ran kernels that the capture does not list. Capture with --graphs to see inside them."
    if lost or any(run.missed_launches or not run.has_ended for run in runs):
        yield "Some launches may be missing from the capture; see the warnings."
    if last and len({run.host for run in runs}) > 1:
        yield "The launches of different hosts are ordered by clocks that may disagree."

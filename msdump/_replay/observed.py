"""Turns observations into findings, after further runs have shown which reads are polls or harmless."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from msdump._replay.device import DeviceExecutor
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import RACES, WRITE_CONFLICT, Finding, Severity, is_at_least
from msdump._replay.observations import Observation, Observations
from msdump._replay.places import Place, spelled
from msdump._replay.plan import Polls

# kOtherPlace in sim/engine/watcher.h.
_OTHER_PLACE = "\x1f"
_HARMLESS = ". No result of this launch depends on those bytes"
_MAX_LISTED_BLOCKS = 8

ObservedFindings = list[tuple[Observation, Finding]]


def observed_findings(run: Execution, another_run: AnotherRun) -> ObservedFindings:
    assert run.observations is not None
    observations = run.observations
    polls = _polls(observations, another_run)
    if polls:
        with another_run("checking races again, now that the polling reads are known", Variation(polls=polls)) as again:
            if again.observations is not None and (again.failure is None) == (run.failure is None):
                observations = again.observations
    harmless: set[int] = set()
    if observations.suspects:
        variation = Variation(polls=polls, suspects=observations.suspects)
        with another_run("checking which findings are harmless", variation) as other:
            harmless = {seen.number for seen in other.observations.each("harmless")} if other.observations else set()
    is_whole = run.failure is None
    return _findings(observations, harmless, _auto_sync_remarks(observations, polls, another_run, is_whole))


def _auto_sync_remarks(
    observations: Observations, polls: Polls | None, another_run: AnotherRun, is_whole: bool
) -> dict[int, str]:
    """Returns a remark, by number, for each race that exists only because automatic synchronisation is off."""
    executor, races = another_run.executor, observations.each("pipe-race")
    if not (races and isinstance(executor, DeviceExecutor) and executor.sync_turned_off_by):
        return {}
    synchronised = replace(another_run, executor=executor.with_auto_sync())
    with synchronised("checking which races the compiler could order", Variation(polls=polls, is_brief=True)) as other:
        if other.observations is None or (is_whole and other.failure is not None):
            return {}
        remaining = {(seen.stack, seen.other_stack) for seen in other.observations.each("pipe-race")}
    remark = (
        f". The compiler's automatic synchronisation would order them, but {executor.sync_turned_off_by} turns it off"
    )
    return {seen.number: remark for seen in races if (seen.stack, seen.other_stack) not in remaining}


def _polls(observations: Observations, another_run: AnotherRun) -> Polls | None:
    """A read can be recognised as a poll only if it has to wait, so both orders of the blocks are tried."""
    if not any(seen.kind == "core-race" and seen.weight == "error" for seen in observations.all):
        return None
    both = list(observations.all)
    if not observations.first("timeout"):
        with another_run(
            "checking whether the blocks wait for each other by polling GM", Variation(is_reversed=True, is_brief=True)
        ) as other:
            both += other.observations.all if other.observations else []
    given_up, answered = ({s.stack for s in both if s.kind == kind} for kind in ("poll-given-up", "poll-answered"))
    polls = [seen for seen in both if seen.kind == "poll" and (seen.stack in answered or seen.stack not in given_up)]
    facts = [(seen.address, *map(int, seen.message.split())) for seen in polls]
    return Polls([key for _, key, _ in facts], [(start, size) for start, _, size in facts]) if facts else None


def _findings(observations: Observations, harmless: Collection[int], remarks: Mapping[int, str]) -> ObservedFindings:
    """Keeps the most severe finding for each kind, tensor and line. A race has two lines."""
    gravest: dict[object, tuple[Observation, Finding]] = {}
    for seen in observations.all:
        if seen.weight == "fact":
            continue
        place, other = observations.place_of(seen), observations.other_place_of(seen)
        message = seen.message.replace(_OTHER_PLACE, spelled(other)) + remarks.get(seen.number, "")
        severity: Severity = "error" if seen.weight == "fatal" else seen.weight
        if seen.number in harmless:
            severity, message = "note", message + _HARMLESS
        if seen.is_fatal:
            message += _waiting_blocks(observations)
        is_race = seen.kind in (*RACES, WRITE_CONFLICT)
        key = (seen.kind, seen.is_fatal, seen.tensor, place if place[0] else seen.stack, is_race and other)
        if key not in gravest or not is_at_least(gravest[key][1].severity, severity):
            gravest[key] = seen, Finding(seen.kind, message, place[0], place[1], severity, *other)
    # A note says that a mistake does no harm, which is untrue of the one that has ended the launch.
    fatal = {(finding.kind, finding.file, finding.line) for seen, finding in gravest.values() if seen.is_fatal}
    return [
        (seen, finding)
        for seen, finding in gravest.values()
        if seen.weight != "note" or (finding.kind, finding.file, finding.line) not in fatal
    ]


def _waiting_blocks(observations: Observations) -> str:
    blocks: defaultdict[Place, list[str]] = defaultdict(list)
    for seen in observations.each("waiting"):
        blocks[observations.place_of(seen)].append(seen.message)
    return "".join(f"; {_named(numbers)} at {spelled(place)}" for place, numbers in blocks.items())


def _named(numbers: list[str]) -> str:
    if len(numbers) == 1:
        return f"block {numbers[0]} waits"
    rest = len(numbers) - _MAX_LISTED_BLOCKS
    return f"blocks {', '.join(numbers[:_MAX_LISTED_BLOCKS])}{f' and {rest} more' * (rest > 0)} wait"

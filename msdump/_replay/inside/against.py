"""Runs two versions of a kernel, and finds the first instruction whose results differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msdump._compare.tensors import bits_differ, errors_of, tolerance_of
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.inside.ancestry import FEW_SOURCES, Ancestry, Value
from msdump._replay.inside.blocks import block_of
from msdump._replay.inside.descent import Descent, Version
from msdump._replay.inside.elements import Element, where_is
from msdump._replay.inside.explanation import value_text
from msdump._replay.inside.log import LOST_LOG, Log, read_log
from msdump._replay.inside.pairing import Results, first_unlike, unlike_tiles
from msdump._replay.inside.parting import Parting, Side
from msdump._replay.inside.vocabulary import SPACES, TYPES
from msdump._replay.inside.why import answer_of, question_about
from msdump._store.argument import StoredArgument
from msdump._store.arrays import batches
from msdump._store.launch import StoredLaunch
from msdump._units import counted, format_size, number_text

_BY_WHOLE_RESULTS = (
    "msdump compared whole results of instructions, and shows the first value of each: the elements that differ may "
    "be unused"
)


@dataclass(frozen=True)
class _Difference:
    element: Element
    ours: complex
    theirs: complex
    is_beyond_tolerance: bool


@dataclass(frozen=True)
class _Run:
    execution: Execution
    results: Results
    # Whether the run could follow the element. If so, no ancestry means that nothing writes it.
    has_answer: bool
    ancestry: Ancestry | None


def find_parting(
    launch: StoredLaunch, first: Execution, run_ours: AnotherRun, run_theirs: AnotherRun, against: str
) -> Parting:
    """`first` is the run of our version that the replay has judged."""
    with run_theirs(f"running {against}", Variation()) as other:
        failures = {"the replayed version": first.failure, "the other version": other.failure}
        remarks = [f"{who} fails: {failure.splitlines()[0]}" for who, failure in failures.items() if failure]
        difference = None if remarks else _first_difference(launch, first, other)

    question = question_about(difference.element, is_brief=False) if difference else None
    ours, theirs = (_run(each, Variation(logs_instructions=True, question=question)) for each in (run_ours, run_theirs))
    tiles = unlike_tiles(ours.results.log, theirs.results.log)
    if not remarks and difference is None:
        return Parting(
            against, "same", remarks=[_tiling_remark(tiles, "only their outputs were compared")] if tiles else []
        )

    ours.results.hold_against(theirs.results)
    theirs.results.hold_against(ours.results)
    found = Parting(against, "unpaired", remarks=remarks)
    if difference:
        values = _distinct_texts(difference.ours, difference.theirs)
        found = replace(found, element=str(difference.element), our_value=values[0], their_value=values[1])
        if not difference.is_beyond_tolerance:
            remarks.append("every difference between the outputs is within tolerance")

    # What one tile makes alone can be followed however large the tile is.
    can_pair = tiles is None or not any(run.ancestry and run.ancestry.spans_tiles() for run in (ours, theirs))
    sides = _by_values(difference, ours, theirs, launch.tensors) if difference and can_pair else None
    if sides is None and tiles is None and (sides := _by_whole_results(ours.results, theirs.results)):
        remarks.append(_BY_WHOLE_RESULTS)
    if tiles:
        effect = (
            "only the steps that compute this element were matched" if sides else "their instructions cannot be matched"
        )
        remarks.append(_tiling_remark(tiles, effect))
    if ours.results.log.is_lost or theirs.results.log.is_lost:
        remarks.append(LOST_LOG)
    if sides is None and (ours.results.log.is_cut or theirs.results.log.is_cut):
        remarks.append("the log of instructions reached its size limit: make the launch smaller with --set")
    return replace(found, outcome="parted", ours=sides[0], theirs=sides[1]) if sides else found


def _tiling_remark(tiles: tuple[int, int], effect: str) -> str:
    ours, theirs = map(format_size, tiles)
    return (
        f"the versions use different tile sizes (the replayed version copies {ours} at a time, and the other copies "
        f"{theirs}), so {effect}"
    )


def _run(another_run: AnotherRun, variation: Variation) -> _Run:
    with another_run("following the values of both versions", variation) as run:
        answer = answer_of(run)
        ancestry = Ancestry(answer[1]) if answer and answer[1] else None
        return _Run(run, Results(read_log(run)), answer is not None, ancestry)


def _first_difference(launch: StoredLaunch, ours: Execution, theirs: Execution) -> _Difference | None:
    """Returns the first difference that is beyond tolerance. If there is none, it returns the first difference."""
    slight = None
    for arg in (arg for arg in launch.tensors if arg.may_be_output):
        done = 0
        for a, b in zip(*(batches(run.pieces(arg) or (), arg.dtype) for run in (ours, theirs)), strict=True):
            if (positions := np.flatnonzero(bits_differ(a, b))).size:
                beyond = errors_of(a[positions], b[positions], arg)[1]
                at = int(positions[beyond.argmax()])
                found = _Difference(Element(arg, done + at), a[at].item(), b[at].item(), bool(beyond.any()))
                if found.is_beyond_tolerance:
                    return found
                slight = slight or found
            done += a.size
    return slight


def _by_values(
    difference: _Difference, ours: _Run, theirs: _Run, tensors: Sequence[StoredArgument]
) -> tuple[Side | None, Side | None] | None:
    if not (ours.has_answer and theirs.has_answer):
        return None
    mine, other = (run.ancestry.root if run.ancestry else None for run in (ours, theirs))
    if ours.ancestry and theirs.ancestry:
        tolerance = tolerance_of(difference.element.arg)[0] * difference.is_beyond_tolerance
        versions = Version(ours.ancestry, ours.results), Version(theirs.ancestry, theirs.results)
        culprits = Descent(*versions, tolerance).culprits()
        if culprits.is_cut:
            return None
        mine, other = (value if value.is_instruction else None for value in (culprits.ours, culprits.theirs))
    texts = _value_texts(mine, other)
    sides = (
        _side(ours, mine, texts[0], tensors) if mine else _idle_side(ours, theirs, other),
        _side(theirs, other, texts[1], tensors) if other else _idle_side(theirs, ours, mine),
    )
    return sides if any(sides) else None


def _side(run: _Run, value: Value, text: str, tensors: Sequence[StoredArgument]) -> Side:
    assert run.ancestry is not None
    sources = run.ancestry.sources(value)
    operands = []
    for source in sources[:FEW_SOURCES]:
        origin = run.ancestry.copies(source)[-1]
        number = value_text(source.actual, TYPES[source.type])
        if origin.origin == "input":
            where = where_is(SPACES[origin.space], origin.bit, TYPES[origin.type], run.execution, tensors)
            number = f"{where} = {number}"
        operands.append(number + " that the kernel never wrote" * (origin.origin == "stale"))
    if (rest := len(sources) - FEW_SOURCES) > 0:
        operands.append(f"and {counted(rest, 'more value')}")
    site = run.results.log.sites[value.site]
    block, is_cube_block = block_of(value.block, run.results.log.first_cube_core)
    return Side(site.call, site.place[0], site.place[1], block, text, operands, is_cube_block)


def _idle_side(run: _Run, other: _Run, written: Value | None) -> Side | None:
    """Returns the instruction that should have written the value."""
    step = run.results.counterpart(other.results, written.step, is_strict=False) if written else None
    return None if step is None else _logged_side(run.results.log, step, None)


def _by_whole_results(ours: Results, theirs: Results) -> tuple[Side, Side] | None:
    if (pair := first_unlike(ours, theirs)) is None:
        return None
    first, second = (
        _logged_side(
            each.log, step, value_text(float(each.steps["first_value"][step]), TYPES[each.steps["type"][step]])
        )
        for each, step in zip((ours, theirs), pair, strict=True)
    )
    return first, second


def _logged_side(log: Log, step: int, value: str | None) -> Side:
    site = log.sites[log.steps["site"][step]]
    block, is_cube_block = block_of(int(log.steps["block"][step]), log.first_cube_core)
    return Side(site.call, site.place[0], site.place[1], block, value, [], is_cube_block)


def _value_texts(ours: Value | None, theirs: Value | None) -> tuple[str, str]:
    first, second = (value_text(value.actual, TYPES[value.type]) if value else "" for value in (ours, theirs))
    return _distinct_texts(ours.actual, theirs.actual) if ours and theirs and first == second else (first, second)


def _distinct_texts(ours: complex, theirs: complex) -> tuple[str, str]:
    """Formats two numbers, with all their digits if the usual number of digits would make them look the same."""
    first, second = number_text(ours), number_text(theirs)
    return (first, second) if first != second or ours == theirs else (repr(ours), repr(theirs))

"""Where the results of two versions of a kernel first differ: the record that a replay gives, and its sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from msdump._replay.inside.blocks import block_name

# `same`: the outputs are. `unpaired`: they are not, and no instruction can be named.
Outcome = Literal["parted", "same", "unpaired"]


@dataclass(frozen=True)
class Side:
    """What one version does at the place where the results first differ."""

    call: str
    file: str | None
    line: int | None
    block: int
    # Text, because JSON has no NaN or infinity. None if the instruction does not write the value.
    value: str | None
    # The first few that it was made from.
    operands: list[str] = field(default_factory=list)
    # Whether the cube core of a mix kernel ran it.
    is_cube_block: bool = False


@dataclass(frozen=True)
class Parting:
    # The other version's file.
    against: str
    outcome: Outcome
    # The output element that was followed, and its value in each version.
    element: str | None = None
    our_value: str | None = None
    their_value: str | None = None
    # None also for a version that has no such instruction.
    ours: Side | None = None
    theirs: Side | None = None
    remarks: list[str] = field(default_factory=list)


def parting_lines(parting: Parting) -> Iterator[str]:
    lead = f"against {parting.against}: "
    effect = f"{parting.element} is {parting.our_value} here and {parting.their_value} there"
    if parting.outcome == "same":
        yield lead + "there is no difference; both versions give the same outputs, bit for bit"
    elif side := parting.ours or parting.theirs:
        yield (
            lead
            + f"the results first differ in {block_name(side.block, side.is_cube_block)}"
            + f", so that {effect}" * bool(parting.element)
        )
        yield f"  here:  {_side_text(parting.ours)}"
        yield f"  there: {_side_text(parting.theirs)}"
    else:
        yield (
            lead
            + f"{effect}, but " * bool(parting.element)
            + "msdump cannot find the instruction that causes the difference"
        )
    yield from (f"  {remark}" for remark in parting.remarks)


def _side_text(side: Side | None) -> str:
    if side is None:
        return "no instruction corresponds to it"
    call = f"{side.call} at {side.file}:{side.line}" if side.file else side.call
    if side.value is None:
        return f"{call} does not write that value"
    return f"{call} gives {side.value}" + f", from {', '.join(side.operands)}" * bool(side.operands)

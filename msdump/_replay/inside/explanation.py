"""How one element got its value: the record that a replay gives, and its sentences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from msdump._replay.inside.blocks import block_name
from msdump._replay.inside.vocabulary import REAL_TYPES
from msdump._units import counted, number_text

# The first six are Value::Origin in sim/checks/value_graph.h. The others stand for steps that are shown already.
Origin = Literal["instruction", "scalar", "input", "stale", "reinterpreted", "forgotten", "again", "loop"]

# So many lines follow a `different` verdict that nobody asked about.
_BRIEF_LINES = 8


@dataclass(frozen=True)
class Step:
    """One value on the way to the element."""

    # The steps that follow it, one deeper, are what it was made from. A saved one may come from a stranger.
    depth: Annotated[int, Meta(ge=0, le=1000)]
    origin: Origin
    # An element of a tensor, or a place on the chip.
    where: str
    # Text, because JSON has no NaN or infinity.
    value: str
    # The value if no step had rounded.
    shadow: str
    block: int
    call: str | None = None
    file: str | None = None
    line: int | None = None
    # How many further sources it has.
    left_out: int = 0
    # Whether the cube core of a mix kernel made it.
    is_cube_block: bool = False


@dataclass(frozen=True)
class Explanation:
    element: str
    # Why there are no steps, if there are none.
    reason: str | None = None
    steps: list[Step] = field(default_factory=list)
    # The first step whose result is NaN, infinite, or further than the tolerance from its shadow.
    nan: Step | None = None
    infinity: Step | None = None
    precision: Step | None = None
    # Nobody asked for it.
    is_brief: bool = False


def explanation_lines(why: Explanation) -> Iterator[str]:
    if why.reason:
        yield f"why {why.element}: {why.reason}"
        return
    yield f"why {why.element}:"
    steps = why.steps[:_BRIEF_LINES] if why.is_brief else why.steps
    for step in steps:
        yield "  " * (step.depth + 1) + _step_text(step)
    if len(steps) < len(why.steps):
        yield f"  --why '{why.element}' shows the other {counted(len(why.steps) - len(steps), 'step')}"
    if why.nan:
        yield f"the NaN begins {_beginning(why.nan)}"
    if why.infinity:
        yield f"the infinity begins {_beginning(why.infinity)}"
    if (loss := why.precision) and why.steps:
        yield (
            f"precision is lost {_beginning(loss)}, which gives {loss.value} where double precision gives "
            f"{loss.shadow}; {why.element} would then be {why.steps[0].shadow}"
        )


def value_text(value: float, dtype: str) -> str:
    return str(int(value)) if dtype not in REAL_TYPES and math.isfinite(value) else number_text(value)


def _beginning(step: Step) -> str:
    if step.origin in ("input", "stale"):
        return f"in {step.where}, {_story(step)}"
    return f"in {'a scalar of ' * (step.origin == 'scalar')}{_call(step)}"


def _call(step: Step) -> str:
    return f"{step.call} at {step.file}:{step.line}" if step.file else str(step.call)


def _step_text(step: Step) -> str:
    if step.origin == "forgotten":
        return "an earlier value that msdump did not keep"
    more = f" (and {counted(step.left_out, 'more source')})" * bool(step.left_out)
    return f"{step.where} = {step.value}, {_story(step)}{more}"


def _story(step: Step) -> str:
    block = f" in {block_name(step.block, step.is_cube_block)}" * (step.depth == 0)
    return {
        "instruction": f"from {_call(step)}{block}",
        "again": "as above",
        "loop": f"from earlier iterations of {_call(step)}",
        "scalar": f"from the kernel's own code before {_call(step)}",
        "input": "as it was before the launch",
        "stale": "which the kernel never wrote",
        "reinterpreted": "the bytes of",
    }[step.origin]

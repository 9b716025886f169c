"""What a launch costs: the record that a replay gives, and its sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from msdump._replay.inside.rates import CAVEAT, CORES, CUBE_CORES
from msdump._units import counted, format_duration, format_size

# A saved result may come from a stranger.
_Number = Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]

PATHS = {"gm_to_ub": "GM to UB", "ub_to_gm": "UB to GM", "ub_to_ub": "UB to UB", "scalar": "scalar"}
# Only a launch with cube cores has these.
_CUBE_PATHS = {
    "gm_to_cube": "GM to L1 or L0",
    "l1_to_l0": "L1 to L0",
    "l0c_to_l1": "L0C to L1",
    "cube_to_gm": "L0C or L1 to GM",
}
_SHOWN_LINES = 5


@dataclass(frozen=True)
class CriticalLine:
    """The instructions of one call that lie on the critical path."""

    call: str
    file: str | None
    line: int | None
    pipe: str
    instructions: _Number
    # Of the path's length, from 0 to 1.
    estimated_share: float


@dataclass(frozen=True)
class Costs:
    # Why the figures cover only a part of the launch, or why there are none.
    reason: str | None = None
    blocks: _Number = 0
    cores: _Number = 0
    # By the keys of PATHS.
    bytes: dict[str, _Number] = field(default_factory=dict)
    # By pipe.
    instructions: dict[str, _Number] = field(default_factory=dict)
    peak_ub_bytes: _Number = 0
    # The rest is estimated.
    caveat: str = f"each time is {CAVEAT}"
    unchecked_estimate_ns: float | None = None
    # How long each core's pipes are busy, added up.
    unchecked_estimate_ns_by_core: list[float] = field(default_factory=list)
    # The mean of those over the largest, so 1 is even. In a mix kernel, only cores of the busiest one's type count.
    estimated_balance: float | None = None
    # Each pipe's share of the critical path. Like the lines, the largest comes first.
    estimated_share_by_pipe: dict[str, float] = field(default_factory=dict)
    critical_path: list[CriticalLine] = field(default_factory=list)
    # How many of `cores` are cube cores.
    cube_cores: _Number = 0

    @property
    def bound_by(self) -> str | None:
        return next(iter(self.estimated_share_by_pipe), None)


def _cores_text(costs: Costs) -> str:
    if not costs.cube_cores:
        return f"{counted(costs.cores, 'core')} of {CORES}"
    text = f"{counted(costs.cube_cores, 'cube core')} of {CUBE_CORES}"
    vector_cores = costs.cores - costs.cube_cores
    return text + f" and {counted(vector_cores, 'vector core')} of {CORES}" * bool(vector_cores)


def cost_lines(costs: Costs) -> Iterator[str]:
    if costs.unchecked_estimate_ns is None:
        yield f"no costs: {costs.reason}"
        return
    yield f"costs of {counted(costs.blocks, 'block')} on {_cores_text(costs)}:"
    if costs.reason:
        yield f"  incomplete: {costs.reason}"
    paths = PATHS | _CUBE_PATHS if costs.cube_cores else PATHS
    yield "  bytes: " + ", ".join(f"{name} {format_size(costs.bytes.get(key, 0))}" for key, name in paths.items())
    yield "  instructions: " + ", ".join(f"{pipe} {count}" for pipe, count in costs.instructions.items())
    yield f"  peak UB: {format_size(costs.peak_ub_bytes)}"
    yield f"  time: {format_duration(costs.unchecked_estimate_ns)}, {CAVEAT}; the lines below use this estimate"
    if len(loads := costs.unchecked_estimate_ns_by_core) > 1 and costs.estimated_balance and max(loads) > 0:
        least, most = min(loads), max(loads)
        uneven = f"; core {loads.index(least)} has {least / most:.0%} of the work of core {loads.index(most)}"
        is_uneven = least < 0.995 * most and costs.cube_cores in (0, costs.cores)
        yield f"  balance between cores: {costs.estimated_balance:.0%}" + uneven * is_uneven
    if costs.bound_by:
        shares = ", ".join(f"{pipe} {share:.0%}" for pipe, share in costs.estimated_share_by_pipe.items())
        yield f"  critical path, bound by {costs.bound_by}: {shares}"
    for each in costs.critical_path[:_SHOWN_LINES]:
        place = f" at {each.file}:{each.line}" if each.file else ""
        count = counted(each.instructions, "instruction")
        yield f"    {each.estimated_share:4.0%}  {each.call}{place}, {count} on {each.pipe}"
    if (rest := len(costs.critical_path) - _SHOWN_LINES) > 0:
        yield f"    and {counted(rest, 'more line')}; --json lists all"

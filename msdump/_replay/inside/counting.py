"""Adds up a schedule into costs."""

from collections import Counter, defaultdict

import numpy as np

from msdump._replay.inside.costs import Costs, CriticalLine
from msdump._replay.inside.log import END_OF_BLOCK, STEP, Log
from msdump._replay.inside.rates import CYCLES_PER_NS
from msdump._replay.inside.schedule import Schedule
from msdump._replay.inside.vocabulary import GM, L0C, L1, MOVE, PIPES, SCALAR_PIPE, UB
from msdump._replay.observations import Site
from msdump._store.arrays import Array

# Those of a vector core are listed even when they are idle.
_USUAL_PIPES = 4


def costs_of(schedule: Schedule) -> Costs:
    log, steps = schedule.log, schedule.log.steps
    counts = np.bincount(steps["pipe"], minlength=_USUAL_PIPES).tolist()
    loads = np.bincount(schedule.core, schedule.cycles, minlength=schedule.core_count)
    lines = _critical_lines(schedule)
    shares: defaultdict[str, float] = defaultdict(float)
    for line in lines:
        shares[line.pipe] += line.estimated_share
    blocks = np.unique(log.records["block"])
    cube_blocks = blocks[:0] if log.first_cube_core is None else blocks[blocks >= log.first_cube_core]
    return Costs(
        reason=shortfall_of(log),
        # Each block of a mix kernel has one cube core.
        blocks=cube_blocks.size or blocks.size,
        cores=schedule.core_count,
        cube_cores=int(schedule.is_cube_core.sum()),
        bytes=_bytes_by_path(log),
        instructions={PIPES[pipe]: count for pipe, count in enumerate(counts) if count or pipe < _USUAL_PIPES},
        peak_ub_bytes=int(log.records["token"][np.isin(log.records["kind"], (STEP, END_OF_BLOCK))].max(initial=0)),
        unchecked_estimate_ns=round(schedule.length / CYCLES_PER_NS, 1),
        unchecked_estimate_ns_by_core=np.round(loads / CYCLES_PER_NS, 1).tolist(),
        estimated_balance=_balance(loads, schedule.is_cube_core),
        estimated_share_by_pipe=dict(sorted(shares.items(), key=lambda item: -item[1])),
        critical_path=lines,
    )


def _balance(loads: Array, is_cube_core: Array) -> float | None:
    """Compares only cores of the same type as the busiest core, because the two types do different work."""
    if not loads.any():
        return None
    return float(loads[is_cube_core == is_cube_core[loads.argmax()]].mean() / loads.max())


def shortfall_of(log: Log) -> str | None:
    if log.is_cut:
        return (
            f"the log reached its limit of {log.records.size} instructions and flags, so the rest of the launch is "
            "missing: make the launch smaller with --set"
        )
    if log.failure is not None:
        return "the kernel does not finish, so only the instructions before the failure are counted"
    return None


def _bytes_by_path(log: Log) -> dict[str, int]:
    steps = log.steps
    is_scalar = steps["pipe"] == SCALAR_PIPE
    paths = {
        "gm_to_ub": (steps["from"] == GM) & (steps["to"] == UB),
        "ub_to_gm": ~is_scalar & (steps["from"] < L1) & (steps["to"] == GM),
        "ub_to_ub": (steps["from"] == UB) & (steps["to"] == UB) & (steps["operation"] <= MOVE),
        "scalar": is_scalar,
    }
    if log.first_cube_core is not None:
        paths |= {
            "gm_to_cube": (steps["from"] == GM) & (steps["to"] >= L1),
            "l1_to_l0": (steps["from"] == L1) & (steps["to"] > L1),
            "l0c_to_l1": (steps["from"] == L0C) & (steps["to"] == L1),
            "cube_to_gm": (steps["from"] >= L1) & (steps["to"] == GM),
        }
    return {path: int(steps["bytes"][is_on].sum()) for path, is_on in paths.items()}


def _critical_lines(schedule: Schedule) -> list[CriticalLine]:
    path = schedule.log.steps[schedule.is_critical]
    keys, group = np.unique(path["site"].astype(np.int64) * len(PIPES) + path["pipe"], return_inverse=True)
    sums = zip(np.bincount(group).tolist(), np.bincount(group, schedule.cycles[schedule.is_critical]), strict=True)
    # A line that is reached through several callers has a site for each.
    counts: Counter[tuple[Site, str]] = Counter()
    cycles: Counter[tuple[Site, str]] = Counter()
    for key, (count, busy) in zip(keys.tolist(), sums, strict=True):
        line = schedule.log.sites[key // len(PIPES)], PIPES[key % len(PIPES)]
        counts[line] += count
        cycles[line] += int(busy)
    length = schedule.length
    return [
        CriticalLine(site.call, site.place[0], site.place[1], pipe, counts[site, pipe], busy / length)
        for (site, pipe), busy in cycles.most_common()
    ]

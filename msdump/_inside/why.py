"""Runs a kernel again to learn how one element got its value."""

import math
from collections.abc import Sequence
from typing import get_args

from msdump._compare.tensors import tolerance_of
from msdump._inside.elements import Element
from msdump._inside.explanation import Explanation, Origin, Step, value_text
from msdump._inside.vocabulary import REAL_TYPES, SPACES, TYPES
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.observations import Site
from msdump._replay.plan import Question
from msdump._store.launch import StoredArgument

# Written by sim/checks/explanation.cpp.
_FILE = "why"
# In values. The first takes about a second; the second is what the engine can number.
_BRIEF_BUDGET = 1 << 25
_FULL_BUDGET = 1 << 30


def explain(element: Element, another_run: AnotherRun, *, is_brief: bool) -> Explanation:
    arg, name = element.arg, str(element)
    # Without a type there is no tolerance, and every rounding would count as a loss.
    tolerance = tolerance_of(arg) if arg.dtype else (0.0, 1e300)
    question = Question(arg.record.data_at + element.offset, tolerance, _BRIEF_BUDGET if is_brief else _FULL_BUDGET)
    with another_run(f"walking back from {name}", Variation(question=question)) as run:
        if run.failure is not None or run.observations is None:
            return Explanation(name, f"the run that follows its values failed: {run.failure}")
        if not (run.folder / _FILE).exists():
            more = f"ask with --why '{name}'" if is_brief else "make the launch smaller with --set"
            return Explanation(name, f"the launch makes more than {question.budget} values: {more}")
        rows = [line.split("\t") for line in (run.folder / _FILE).read_text().splitlines()]
        sites = run.observations.sites()
    if not rows:
        return Explanation(name, "no instruction writes it, so it keeps what it held before the launch")
    steps = [(row[0], _step(row, sites, run, [arg, *arg.launch.tensors])) for row in rows]
    blamed = {role: step for role, step in steps if role in ("nan", "infinity", "precision")}
    tree = [step for role, step in steps if role not in blamed]
    return Explanation(name, None, tree, blamed.get("nan"), blamed.get("infinity"), blamed.get("precision"), is_brief)


def _step(row: Sequence[str], sites: Sequence[Site], run: Execution, tensors: Sequence[StoredArgument]) -> Step:
    depth, origin_number, block, site_number, space, bit, type_number = map(int, row[1:8])
    origin: Origin = "again" if row[0] == "again" else "loop" if row[0] == "loop" else get_args(Origin)[origin_number]
    actual, shadow = (
        value_text(value, TYPES[type_number] not in REAL_TYPES and math.isfinite(value))
        for value in map(float, row[8:10])
    )
    site = sites[site_number]
    where = _where(SPACES[space], bit, TYPES[type_number], run, tensors)
    return Step(
        depth, origin, where, actual, shadow, block, site.call or None, site.place[0], site.place[1], int(row[10])
    )


def _where(space: str, bit: int, dtype: str, run: Execution, tensors: Sequence[StoredArgument]) -> str:
    if space == "UB":
        return f"UB {dtype} at {bit // 8}" + f", bit {bit % 8}" * (dtype in ("bit", "int4"))
    if space != "GM":
        return "a register" if space == "register" else "a scalar"
    address = bit // 8

    def distance(arg: StoredArgument) -> int:
        offset = address - run.address_of(arg)
        return max(-offset, offset - arg.nbytes + 1, 0)

    arg = min(tensors, key=distance)
    offset = address - run.address_of(arg)
    position, rest = divmod(offset, numpy_dtype(arg.dtype).itemsize)
    where = str(Element(arg, position)) if arg.dtype and not rest else f"the {dtype} at byte {offset} of {arg.label}"
    return where + " (outside the tensor)" * bool(distance(arg))

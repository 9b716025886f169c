"""Runs a kernel again to learn how one element got its value."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from msdump._compare.tensors import tolerance_of
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.inside.blocks import block_of
from msdump._replay.inside.elements import Element, nearest_tensor, where_is
from msdump._replay.inside.explanation import Explanation, Origin, Step, value_text
from msdump._replay.inside.vocabulary import SPACES, TYPES
from msdump._replay.observations import Site
from msdump._replay.plan import Question
from msdump._store.argument import StoredArgument

# Written by sim/checks/explanation.cpp.
_FILE = "why"
# In values. The first takes about a second; the second is what the engine can number.
_BRIEF_BUDGET = 1 << 25
_FULL_BUDGET = 1 << 30
# The engine knows only the size of an access through a raw pointer, and gives its bits as such an integer.
_BITS_OF = {"float32": "uint32", "float16": "uint16", "bfloat16": "uint16"}


def question_about(element: Element, *, is_brief: bool) -> Question:
    arg = element.arg
    # Without a type there is no tolerance, and every rounding would count as a loss.
    tolerance = tolerance_of(arg) if arg.dtype else (0.0, 1e300)
    return Question(arg.record.data_at + element.offset, tolerance, _BRIEF_BUDGET if is_brief else _FULL_BUDGET)


def answer_of(run: Execution) -> tuple[str, bytes] | None:
    """Returns the explanation's rows and the ancestry, which are both empty if nothing writes the element.

    Returns None if the launch computes more values than the budget allows.
    """
    if not (run.folder / _FILE).exists():
        return None
    text, _, ancestry = (run.folder / _FILE).read_bytes().partition(b"\0")
    return text.decode(), ancestry


def explain(element: Element, another_run: AnotherRun, *, is_brief: bool) -> Explanation:
    arg, name, question = element.arg, str(element), question_about(element, is_brief=is_brief)
    with another_run(f"finding how {name} was computed", Variation(question=question)) as run:
        if run.failure is not None or run.observations is None:
            return Explanation(name, f"the run that follows its values failed: {run.failure}")
        if (answer := answer_of(run)) is None:
            more = f"ask with --why '{name}'" if is_brief else "make the launch smaller with --set"
            return Explanation(
                name, f"the launch computes more than {question.budget} values, which is the limit: {more}"
            )
        rows = [line.split("\t") for line in answer[0].splitlines()]
        sites = run.observations.sites()
    if not rows:
        return Explanation(name, "no instruction writes it, so it keeps what it held before the launch")
    floats: dict[str, str] = {}
    steps = [(row[0], _step(row, sites, run, [arg, *arg.launch.tensors], floats)) for row in rows]
    blamed = {role: step for role, step in steps if role in ("nan", "infinity", "precision")}
    tree = [step for role, step in steps if role not in blamed]
    return Explanation(name, None, tree, blamed.get("nan"), blamed.get("infinity"), blamed.get("precision"), is_brief)


def _step(
    row: Sequence[str], sites: Sequence[Site], run: Execution, tensors: Sequence[StoredArgument], floats: dict[str, str]
) -> Step:
    """`floats` remembers the bits that were a float in a tensor, for the scalar that they came from."""
    depth, origin_number, core, site_number, space, bit, type_number = map(int, row[1:8])
    origin: Origin = "again" if row[0] == "again" else "loop" if row[0] == "loop" else get_args(Origin)[origin_number]
    actual, shadow = (value_text(float(value), TYPES[type_number]) for value in row[8:10])
    tensor = nearest_tensor(bit // 8, run, tensors)[0] if SPACES[space] == "GM" else None
    if tensor and _BITS_OF.get(tensor.dtype or "") == TYPES[type_number] and actual == shadow:
        number = np.array(int(actual), TYPES[type_number]).view(numpy_dtype(tensor.dtype))
        floats[actual] = value_text(float(number), "float32")
        actual = shadow = floats[actual]
    elif origin == "scalar" and actual == shadow:
        actual = shadow = floats.get(actual, actual)
    site = sites[site_number]
    where = where_is(SPACES[space], bit, TYPES[type_number], run, tensors)
    block, is_cube_block = block_of(core, run.observations.first_cube_core if run.observations else None)
    call, (file, line) = site.call or None, site.place
    return Step(depth, origin, where, actual, shadow, block, call, file, line, int(row[10]), is_cube_block)

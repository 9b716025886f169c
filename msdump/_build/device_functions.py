"""Empties the device's functions for the host's side, where the vendor's compiler does not check them.

They may rely on `__NPU_ARCH__`, which the host's side lacks.
"""

from collections.abc import Iterator

from msdump._build.unit import ENTRY_MARK, Edit, Unit

# What `__aicore__` and `__host__` expand to after the prelude.
DEVICE_MARK, HOST_MARK = "__msdump_device__", "__msdump_host__"
# With no architecture, the host's side also meets the functions that a source keeps for the Ascend 950.
_MARKS = {"__aicore__": DEVICE_MARK, "__simd_vf__": DEVICE_MARK, "__host__": HOST_MARK}
MARKING_DIRECTIVES = "".join(f"#undef {macro}\n#define {macro} {mark}\n" for macro, mark in _MARKS.items())
# An emptied function calls this one, of host_launch.h.
REFUSAL = "refuse_device_function"
# The host may need the value or the type that such a body gives. An entry gets a stub instead.
_KEEPS_BODY = frozenset(("constexpr", "auto", HOST_MARK, ENTRY_MARK))


def without_device_bodies(unit: Unit) -> Iterator[Edit]:
    bracketed = [at + 1 for at in unit.find("aicore") if unit.tokens[at - 1 : at + 2] == ["[", "aicore", "]"]]
    for mark in (*unit.find(DEVICE_MARK), *bracketed):
        start = mark
        while unit.at(start - 1) not in (";", "{", "}", ""):
            start -= 1
        if (found := _parameters_and_body(unit, mark)) is None:
            continue
        parameters, body = found
        if _KEEPS_BODY.isdisjoint(unit.tokens[start:parameters]):
            yield Edit(body, unit.closer(body) + 1, f"{{ ::msdump_sim::{REFUSAL}(); }}")


def without_marks(text: str) -> str:
    return text.replace(DEVICE_MARK, "").replace(HOST_MARK, "")


def _parameters_and_body(unit: Unit, index: int) -> tuple[int, int] | None:
    """Returns where the parameters and the body open, or None if no function is defined here."""
    parameters, has_initialisers = None, False
    while (token := unit.at(index)) not in (";", "}", ""):
        has_initialisers |= token == ":"
        is_initialiser = has_initialisers and unit.at(index - 1) not in (")", "}", "...")
        if token == "{" and not is_initialiser:
            return None if parameters is None else (parameters, index)
        if token == "(" and not has_initialisers:
            parameters = index
        index = unit.closer(index) + 1 if token in ("(", "[", "{") else index + 1
    return None

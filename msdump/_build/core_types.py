"""Which cores a kernel runs on: as its source declares, or else as the calls that it makes imply."""

import functools
import re
from dataclasses import dataclass

from msdump._build.entries import Entry
from msdump._build.tiling_keys import number_in, template_keys
from msdump._build.unit import ENTRY_MARK, Unit
from msdump._errors import MsdumpError

# The source is compiled for the cube core with this macro, and for the vector core without it.
CUBE_MACRO = "__DAV_C220_CUBE__"

# These two are attributes, from qualifiers.h.
_CORES, _TASK_TYPE = "msdump_cores", "msdump_task_type"
# These two are symbols, from door.h.
_USES_CUBE, _USES_VECTOR = b"msdump_uses_cube_unit", b"msdump_uses_vector_unit"
_CUBE_WORDS = re.compile(
    r"Position\s*::\s*(?:[ABC][12]|CO1|C2PIPE2GM|TSCM)\b|\b(?:Mmad(?:With\w+)?|Fixpipe|Matmul(?:Type\w*|Impl)"
    r"|LoadData(?:With\w+)?|InitConstValue|mad|(?:copy|load)_\w+_to_(?:cbuf|ca|cb)\w*|TSCM|__c(?:buf|a|b|c)__"
    r"|Hardware\s*::\s*L[01]\w?|__DAV_(?:C220_)?CUBE__)\b"
)


@dataclass(frozen=True)
class Cores:
    """The cores of one block."""

    cube: int
    vector: int


VECTOR, CUBE, MIX = Cores(0, 1), Cores(1, 0), Cores(1, 2)
_TASK_TYPES = {
    "KERNEL_TYPE_AIV_ONLY": VECTOR,
    "KERNEL_TYPE_MIX_AIV_1_0": VECTOR,
    "KERNEL_TYPE_AIC_ONLY": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_0": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_1": Cores(1, 1),
    "KERNEL_TYPE_MIX_AIC_1_2": MIX,
}
# By the numbers of ASCENDC_TPL_AIV_ONLY and its kin.
_TEMPLATE_TYPES: dict[int | None, Cores] = {0: VECTOR, 1: CUBE, 4: VECTOR, 5: CUBE, 6: Cores(1, 1), 7: MIX}


def declared_cores(unit: Unit, entry: Entry, key: int | None, built_for: Cores | None = None) -> Cores | None:
    """Returns None if only the compiled code can decide. `built_for` is what a binary of this kernel says."""
    selected = None if key is None else _TEMPLATE_TYPES.get(template_keys(unit).kernel_type(key))
    declared = _qualifier(unit, entry) or selected or _task_type(unit, entry, key) or built_for
    return declared or (None if _mentions_cube(unit) else VECTOR)


def cores_in_metadata(core_type: str | None, ratio: tuple[int, int] | None) -> Cores | None:
    """A mix kernel may have cores of only one type, so its name alone does not tell."""
    if ratio and (cores := Cores(*ratio)) in _TASK_TYPES.values():
        return cores
    return {"vector": VECTOR, "cube": CUBE}.get(core_type or "")


def depends_on_key(unit: Unit) -> bool:
    """Whether each tiling key must be compiled alone, to show which cores it needs."""
    has_default = any(len(unit.split(call)) == 1 for call in unit.calls(_TASK_TYPE))
    return "tiling_key_is" in unit.words and not has_default and _mentions_cube(unit)


def uses_cube_unit(compiled: bytes) -> bool:
    return _USES_CUBE in compiled


def uses_vector_unit(compiled: bytes) -> bool:
    return _USES_VECTOR in compiled


@functools.lru_cache(maxsize=4)
def _mentions_cube(unit: Unit) -> bool:
    """The files have what is in `#if` and the qualifiers. The tokens have what a -D option brings."""
    return any(_CUBE_WORDS.search(text) for text in (unit.original_text, " ".join(unit.tokens)))


def _qualifier(unit: Unit, entry: Entry) -> Cores | None:
    for call in reversed([call for call in unit.calls(_CORES) if call.stop < entry.name_at]):
        if not {";", "{", "}"}.isdisjoint(unit.tokens[call.stop : entry.name_at]):
            return None
        cube, vector = (number_in(unit, each) for each in unit.split(call))
        cores = Cores(cube, vector) if cube else Cores(0, min(vector, 1))
        if cores not in _TASK_TYPES.values():
            raise MsdumpError(
                f"{unit.place(call.start)}: a block cannot have {cube} cube and {vector} vector cores: "
                "write __mix__(1, 1) or __mix__(1, 2)"
            )
        return cores
    return None


def _task_type(unit: Unit, entry: Entry, key: int | None) -> Cores | None:
    """A declaration outside the entry counts if the source has no other entry."""
    calls = unit.calls(_TASK_TYPE)
    own = [call for call in calls if call.start in entry.body] or (calls if len(unit.find(ENTRY_MARK)) == 1 else [])
    found = None
    for call in own:
        name, *keys = unit.split(call)
        cores = _TASK_TYPES.get(unit.tokens[name.stop - 1])
        if keys and number_in(unit, keys[0]) == key:
            return cores
        found = found or (None if keys else cores)
    return found

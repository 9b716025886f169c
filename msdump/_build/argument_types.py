"""The macros that tell a kernel its operator's types: DTYPE_X, ORIG_DTYPE_X and FORMAT_X."""

import re
from collections.abc import Mapping, Sequence

from msdump._build.diagnostics import unknown_types
from msdump._build.unit import Unit
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ALIASES

# By NumPy's name: the type in a kernel, and the number that DT_* has for it.
TYPES = {
    "float32": ("float", 0),
    "float16": ("half", 1),
    "int8": ("int8_t", 2),
    "int32": ("int32_t", 3),
    "uint8": ("uint8_t", 4),
    "int16": ("int16_t", 6),
    "uint16": ("uint16_t", 7),
    "uint32": ("uint32_t", 8),
    "int64": ("int64_t", 9),
    "uint64": ("uint64_t", 10),
    "float64": ("double", 11),
    "bool": ("bool", 12),
    "complex64": ("complex64", 16),
    "bfloat16": ("bfloat16_t", 27),
    "int4": ("int4b_t", 29),
}


def type_macros(unit: Unit, defines: Sequence[str], dtypes: Mapping[str, str], formats: Mapping[str, str]) -> list[str]:
    """Those that the source mentions and `defines` lacks. The mappings are by argument name."""
    given = dict(define.partition("=")[::2] for define in defines)
    by_name = {name.upper(): dtype for name, dtype in dtypes.items()}
    for macro, value in given.items():
        if macro.startswith("DTYPE_"):
            by_name[macro.removeprefix("DTYPE_")] = ALIASES.get(value, value)

    known = {f"FORMAT_{name.upper()}": f"FORMAT_{value}" for name, value in formats.items() if value.isidentifier()}
    for name, dtype in by_name.items():
        if dtype in TYPES:
            known |= {f"DTYPE_{name}": TYPES[dtype][0], f"ORIG_DTYPE_{name}": str(TYPES[dtype][1])}
    text = unit.original_text
    macros, tested = [], []
    for macro in sorted(set(re.findall(r"\b(?:ORIG_DTYPE|DTYPE|FORMAT)_\w+", text)) - set(given)):
        if _is_the_sources_own(macro, text):
            continue
        if macro in known:
            macros += [f"{macro}={known[macro]}"] * (known[macro] != macro)
        elif macro.startswith("ORIG_") and _is_compared_unguarded(macro, text):
            # The preprocessor would take it for 0, which is float.
            tested.append(macro)
    if tested:
        used = [word for word in unit.words if word.startswith("DTYPE_") and word not in known]
        missing = [*tested, *(macro for macro in used if not _is_the_sources_own(macro, text))]
        raise MsdumpError(f"{unit.source} tests {tested[0]}, and {unknown_types(missing)}")
    return macros


def _is_the_sources_own(name: str, text: str) -> bool:
    declaration = re.compile(rf"\b(typename|class)\s+{name}\b(?!\s*::)|\btypedef\b[^;]*\b{name}\s*;|\b{name}\s*=[^=]")
    # Trying that at every place of a large text takes seconds.
    return any(declaration.search(text, max(at.start() - 200, 0), at.end() + 50) for at in re.finditer(name, text))


def _is_compared_unguarded(macro: str, text: str) -> bool:
    guarded = re.search(rf"(defined|ifn?def|define)[\s(]*{macro}\b", text)
    return not guarded and bool(re.search(rf"#\s*(el)?if\b.*\b{macro}\b", text))

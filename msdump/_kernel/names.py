"""What a kernel's entry name says."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from msdump._kernel.demangling import source_names

_MIX_SUFFIX = re.compile(r"_mix_ai[cv]")
_OPERATOR = re.compile(r"(.+?)_([0-9a-f]{32})(?:_.*)?")
# The compiler adds its implementation mode to a binary's name, and TBE numbers an entry that has no tiling key.
_MODE = re.compile(
    r"_(high_performance|high_precision|super_performance|support_out_of_bound_index|keep_fp16"
    r"|enable_(hi_)?float_32_execution)\Z"
)
_TBE_NUMBER = re.compile(r"__kernel[0-9]+\Z")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_KEY = re.compile(r".*_([0-9]{1,20})")


def without_mix_suffix(symbol: str) -> str:
    return _MIX_SUFFIX.sub("", symbol)


def tiling_key_of(kernel: str) -> int | None:
    match = _KEY.fullmatch(kernel)
    return int(match[1]) if match and int(match[1]) < 1 << 64 else None


def operator_of(kernel: str) -> str | None:
    """Returns `AddCustom` for `AddCustom_<md5>_1`. Use it only if a Catalog cannot find the operator."""
    match = _OPERATOR.fullmatch(kernel)
    return match[1] if match else None


def variant_of(kernel: str) -> str | None:
    """`AddCustom_<md5>` for `AddCustom_<md5>_1`."""
    match = _OPERATOR.fullmatch(kernel)
    return f"{match[1]}_{match[2]}" if match else None


# A catalog asks many times in a row for one kernel.
@lru_cache(maxsize=1)
def binary_names_of(kernel: str) -> tuple[str, ...]:
    """What the file that holds this entry may be called, without its suffix. The likeliest comes first."""
    without_key = kernel.rpartition("_")[0] if tiling_key_of(kernel) is not None else _TBE_NUMBER.sub("", kernel)
    return tuple(dict.fromkeys(filter(None, (without_key, kernel, without_mode(without_key), variant_of(kernel)))))


def without_mode(binary_name: str) -> str:
    return _MODE.sub("", binary_name)


def spelling(name: str) -> str:
    """Removes case and underscores, because the operator `AddCustom` has the entry `add_custom`."""
    return name.replace("_", "").lower()


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def matches(kernel: str, globs: Iterable[str], operator: str | None = None) -> bool:
    names = (kernel, operator or kernel, operator_of(kernel) or kernel, *source_names(kernel))
    return any(fnmatchcase(name, glob) for glob in globs for name in names)


def matches_operator(globs: Iterable[str], *names: str | None) -> bool:
    """The names are those of a launch's aclnn call and of its operator's type."""
    return any(fnmatchcase(name, glob) for glob in globs for name in names if name)

"""What a kernel's entry name says."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_MIX_SUFFIX = re.compile(r"_mix_ai[cv]")
_OPERATOR = re.compile(r"(.+?)_([0-9a-f]{32})(?:_.*)?")
_KEY = re.compile(r".*_([0-9]{1,20})")


def without_mix_suffix(symbol: str) -> str:
    return _MIX_SUFFIX.sub("", symbol)


def tiling_key_of(kernel: str) -> int | None:
    match = _KEY.fullmatch(kernel)
    return int(match[1]) if match and int(match[1]) < 1 << 64 else None


def operator_of(kernel: str) -> str | None:
    """`AddCustom` for `AddCustom_<md5>_1`."""
    match = _OPERATOR.fullmatch(kernel)
    return match[1] if match else None


def variant_of(kernel: str) -> str | None:
    """`AddCustom_<md5>` for `AddCustom_<md5>_1`."""
    match = _OPERATOR.fullmatch(kernel)
    return f"{match[1]}_{match[2]}" if match else None


def binary_names_of(kernel: str) -> list[str]:
    """What the file that holds this entry may be called, without its suffix."""
    without_key = kernel.rpartition("_")[0] if tiling_key_of(kernel) is not None else None
    return list(dict.fromkeys(filter(None, (without_key, kernel, variant_of(kernel)))))


def matches(kernel: str, globs: Iterable[str], operator: str | None = None) -> bool:
    names = (kernel, operator or operator_of(kernel) or kernel)
    return any(fnmatchcase(name, glob) for glob in globs for name in names)

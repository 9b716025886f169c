"""What a kernel's entry name says."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_MIX_SUFFIX = re.compile(r"_mix_ai[cv]")
_OPERATOR = re.compile(r"(.+?)_[0-9a-f]{32}(?:_.*)?")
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


def matches(kernel: str, globs: Iterable[str]) -> bool:
    names = (kernel, operator_of(kernel) or kernel)
    return any(fnmatchcase(name, glob) for glob in globs for name in names)

"""Byte sizes, durations and counts as people write them."""

import re
from decimal import Decimal

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([kmgt])(i?b?)|b|bytes?)?")


def parse_size(text: str) -> int:
    """`KB` is 1000 bytes; `KiB` and a bare `K` are 1024."""
    match = _SIZE.fullmatch(" ".join(text.lower().replace("_", "").split()))
    if not match or ("." in match[1] and not match[2]):
        raise ValueError(f"{text!r} is not a size: write a whole number of bytes, or a size such as 512MiB or 1.5GB")
    power = "kmgt".index(match[2]) + 1 if match[2] else 0
    return int(Decimal(match[1]) * (1000 if match[3] == "b" else 1024) ** power)


def format_size(size: int) -> str:
    for power, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if size >= 1024**power:
            return f"{size / 1024**power:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} B"


def format_duration(ns: float) -> str:
    """Three significant digits, as in `12.3 µs`. Seconds are the largest unit."""
    # Rounded first, so that 999.7 µs becomes 1 ms.
    rounded = float(f"{ns:.3g}")
    if rounded >= 1e12:
        return f"{ns / 1e9:.0f} s"
    for scale, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if rounded >= scale:
            return f"{rounded / scale:g} {unit}"
    return f"{rounded:g} ns"


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}{'es' if noun.endswith(('ch', 'ss')) else 's'}"


def number_text(value: complex) -> str:
    return str(value) if isinstance(value, int) else f"{value:.6g}"

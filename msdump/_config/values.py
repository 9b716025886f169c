"""Parses the single values of a session file. Each function raises ValueError with the cause and the fix."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

from msdump._arguments.signature import Dimension, DType
from msdump._config.conditions import parse_comparison
from msdump._config.settings import MAX_DEVICES, Condition, Device, Seconds, Size
from msdump._kernel.dtypes import ALIASES, ITEM_SIZES
from msdump._units import parse_size

MAX_NUMBER = (1 << 63) - 1
MAX_SECONDS = 1_000_000
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def suggest(text: str, valid: Collection[str]) -> str:
    text = unicodedata.normalize("NFKC", text[:100]).lower()
    # By likeness alone, `input` would be nearest to `inout`, not to `in`.
    stems = [word for word in valid if text == f"{word}put"]
    (nearest,) = stems or difflib.get_close_matches(text, valid, n=1, cutoff=0)
    return f"the closest match is {nearest!r} (valid: {', '.join(valid)})"


def choice(text: str, valid: Collection[str]) -> str:
    if text.strip().lower() not in valid:
        is_full_width = unicodedata.normalize("NFKC", text[:100]).lower() in valid
        cause = ", because it is typed in full-width characters" * is_full_width
        raise ValueError(f"{text!r} is not a valid value{cause}; {suggest(text, valid)}")
    return text.strip().lower()


def plain_text(text: str) -> str:
    """YAML escapes can spell characters that no path, command or variable can hold."""
    if match := re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError(f"remove the character {match[0]!r}")
    return text


def whole_number(text: str, maximum: int = MAX_NUMBER) -> int:
    try:
        number = int(text, 16 if text.lower().startswith("0x") else 10)
    except ValueError:
        raise ValueError(f"{text!r} is not a whole number: write a number such as 10") from None
    if not 0 <= number <= maximum:
        raise ValueError(f"{text} is out of range: write a number from 0 to {maximum}")
    return number


def key_ranges(text: str) -> list[tuple[int, int]]:
    """Parses tiling keys such as `1-3;7`. A comma may be used instead of a semicolon."""
    ranges = []
    for part in filter(str.strip, re.split("[;,]", text)):
        if not (match := re.fullmatch(r"\s*([0-9]{1,20})\s*(?:-\s*([0-9]{1,20})\s*)?", part)):
            raise ValueError(f'{part.strip()!r} is not a tiling key or a range: write them as "1-3;7"')
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise ValueError(f"the range {part.strip()} starts with its larger number: write {last}-{first}")
        ranges.append((first, last))
    return ranges


def _seconds(text: str) -> float:
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?s?", text.strip())
    if not match or not 0.001 <= float(match[1]) <= MAX_SECONDS:
        raise ValueError(f"{text!r} is not a valid time: write a number of seconds, from 0.001 to {MAX_SECONDS}")
    return float(match[1])


def _dtype(text: str) -> str:
    return ALIASES.get(text.strip().lower()) or choice(text, ITEM_SIZES)


def _dimension(text: str) -> str:
    return str(whole_number(text)) if re.match(r"\s*[-+0-9]", text) else text.strip()


READERS: dict[Any, Callable[[str], Any]] = {
    str: str,
    int: whole_number,
    bool: lambda text: BOOLEANS[choice(text, BOOLEANS)],
    Condition: parse_comparison,
    Size: parse_size,
    Seconds: _seconds,
    Device: lambda text: whole_number(text, MAX_DEVICES - 1),
    DType: _dtype,
    Dimension: _dimension,
}

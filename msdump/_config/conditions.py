"""A comparison such as `tiling.rows > 128`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FORM = re.compile(r"\s*([^\s<>=!%]+)\s*(?:%\s*([1-9][0-9]{0,18})\s*)?(==|!=|<=|>=|<|>|=)\s*(\S+)\s*")


@dataclass(frozen=True)
class Comparison:
    name: str
    modulus: int | None
    sign: str
    number: float

    def holds(self, value: float) -> bool:
        return _COMPARISONS[self.sign](value % self.modulus if self.modulus else value, self.number)


def parse_comparison(text: str) -> Comparison:
    match = _FORM.fullmatch(text)
    try:
        if match:
            is_whole = re.fullmatch(r"[-+]?(0x[0-9a-f]+|[0-9]+)", digits := match[4].lower())
            number = int(digits, 16 if "0x" in digits else 10) if is_whole else float(digits)
            return Comparison(match[1], int(match[2]) if match[2] else None, match[3], number)
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a condition: write a comparison such as 'tiling.rows > 128' or 'n % 8 != 0'")

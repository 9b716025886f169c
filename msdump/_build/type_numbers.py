"""Gives names such as DT_FLOAT16 back to a source that has an enumeration of its own with them.

They are macros, because kernels test them in #if. ascendc/type_numbers.h makes each expand to its number and its name,
and one of the two is dropped here.
"""

import re
from collections.abc import Iterator

_MARK = " + 0 * "
_EXPANSION = r"\((?P<number>\d+) \+ 0 \* (?P<name>(?:DT|FORMAT)_\w+)\)"
_USE = re.compile(rf"(?P<scope>::\s*)?{_EXPANSION}")
_ENUMERATION = re.compile(r"\benum\b[^;{}()]*\{([^{}]*)\}")
_ENUMERATOR = re.compile(rf"(?:^|,)(?:\s|^#.*)*{_EXPANSION}", re.MULTILINE)
_CONSTANT = re.compile(rf"{_EXPANSION}\s*=(?!=)")
_LINE_MARKER = re.compile(r'^(?=# \d+ ")', re.MULTILINE)


def with_type_numbers_resolved(text: str, our_folders: tuple[str, ...]) -> str:
    """`text` is preprocessed. What our headers declare, such as ge::DT_FLOAT, the user's files reach through `::`."""
    if _MARK not in text:
        return text
    stretches = [(each, each.partition('"')[2].startswith(our_folders)) for each in _LINE_MARKER.split(text)]
    declared = {
        side: set(_declared_in("".join(each for each, is_ours in stretches if is_ours == side)))
        for side in (False, True)
    }
    return "".join(_resolved(each, declared[is_ours]) for each, is_ours in stretches)


def _declared_in(text: str) -> Iterator[str]:
    if _MARK in text:
        yield from (match["name"] for match in _CONSTANT.finditer(text))
        for body in _ENUMERATION.findall(text):
            yield from (match["name"] for match in _ENUMERATOR.finditer(body))


def _resolved(text: str, declared: set[str]) -> str:
    def spelling(use: re.Match[str]) -> str:
        return (use["scope"] or "") + use["name"] if use["scope"] or use["name"] in declared else use["number"]

    return _USE.sub(spelling, text) if _MARK in text else text

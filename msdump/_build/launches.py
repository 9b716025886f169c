"""Rewrites `kernel<<<blocks, control, stream>>>(arguments)`, wherever the preprocessor left one."""

from collections.abc import Iterator
from dataclasses import dataclass

from msdump._build.entries import declarations
from msdump._build.unit import Edit, Unit
from msdump._errors import MsdumpError

_KEYWORDS_BEFORE_A_CALL = {"return", "else", "do"}


@dataclass(frozen=True)
class _Launch:
    """The positions of a launch's tokens."""

    start: int
    name: int
    opening_chevrons: int
    closing_chevrons: int
    last: int


def without_launches(unit: Unit) -> Iterator[Edit]:
    """Removes launches for the device's side. The arguments go too, because an unused launcher may be out of date."""
    return (Edit(launch.start, launch.last + 1, "(0)") for launch in _launches(unit))


def launches_as_calls(unit: Unit) -> Iterator[Edit]:
    """Turns launches into calls of stubs for the host's side, so that C++ converts arguments and deduces templates."""
    compiled_names = {entry.name: entry.compiled_name for entry in declarations(unit)}
    for launch in _launches(unit):
        name = unit.tokens[launch.name]
        scope = unit.spell(range(launch.start, launch.name))
        callee = scope + compiled_names.get(name, name) + unit.spell(range(launch.name + 1, launch.opening_chevrons))
        yield Edit(launch.start, launch.opening_chevrons + 1, "(::msdump_sim::PendingLaunch(")
        yield Edit(launch.closing_chevrons, launch.closing_chevrons + 3, f"), {callee}")
        yield Edit(launch.last, launch.last + 1, "), ::msdump_sim::PendingLaunch::status())")


def _launches(unit: Unit) -> Iterator[_Launch]:
    for opening in unit.find("<<<"):
        if unit.at(opening - 1) == "operator":
            continue
        closing = opening
        while unit.tokens[closing : closing + 4] != [">", ">", ">", "("]:
            if unit.at(closing) in ("", ";"):
                raise MsdumpError(f"{unit.place(opening)}: write a launch as kernel<<<blocks, 0, stream>>>(arguments)")
            closing += 1
        start = name = (unit.angle_opener(opening - 1) if unit.at(opening - 1) == ">" else opening) - 1
        while unit.at(start - 1) == "::":
            scope = unit.at(start - 2)
            start -= 2 if scope.isidentifier() and scope not in _KEYWORDS_BEFORE_A_CALL else 1
        yield _Launch(start, name, opening, closing, unit.closer(closing + 3))

"""Converts call stacks in a kernel's image to lines in the user's source."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

# A captured kernel may have been built by an msdump that was installed elsewhere.
_NOT_THE_USERS = re.compile(r"/sim/include/|^/usr/(include|lib)/|/include/c\+\+/|<stdin>$")
_LOCATION = re.compile(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?")

# Offsets in the kernel's image, innermost first.
Stack = tuple[int, ...]
Place = tuple[str, int] | tuple[None, None]

NOWHERE: Place = (None, None)


def parse_stack(text: str) -> Stack:
    return tuple(int(offset, 16) for offset in text.split())


def places_of(kernel: Path, stacks: Iterable[Stack]) -> dict[Stack, Place]:
    """For each stack, the innermost line that is the user's own."""
    stacks = set(stacks)
    lines = _lines_at(kernel, {offset for stack in stacks for offset in stack})
    return {stack: next(filter(None, map(lines.get, stack)), NOWHERE) for stack in stacks}


def spelled(place: Place) -> str:
    return f"{place[0]}:{place[1]}" if place[0] else "an unknown line"


def _lines_at(kernel: Path, offsets: Iterable[int]) -> dict[int, Place]:
    try:
        answer = subprocess.run(
            ["addr2line", "--addresses", "--inlines", "--exe", kernel],
            input="".join(f"{offset:x}\n" for offset in offsets),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        ).stdout
    except OSError:
        # Without binutils a finding is still worth having.
        return {}
    lines: dict[int, Place] = {}
    offset = 0
    for line in answer.splitlines():
        if re.fullmatch("0x[0-9a-f]+", line):
            offset = int(line, 16)
        elif (location := _LOCATION.fullmatch(line)) and not _NOT_THE_USERS.search(location[1]):
            lines.setdefault(offset, (location[1], int(location[2])))
    return lines

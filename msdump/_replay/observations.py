"""What the simulated device saw during a checked launch, and where in the user's source."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Written by sim/device/observations.cpp.
OBSERVATIONS_FILE = "observations"

# A captured kernel may have been built by an msdump that was installed elsewhere.
_NOT_THE_USERS = re.compile(r"/sim/include/|^/usr/(include|lib)/|/include/c\+\+/|<stdin>$")
_LOCATION = re.compile(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?")

Place = tuple[str, int]


@dataclass(frozen=True)
class Observation:
    kind: str
    is_fatal: bool
    # An index into the launch's tensors.
    tensor: int | None
    # The device address that was used, or 0.
    address: int
    # Offsets in the kernel's image, innermost first.
    stack: tuple[int, ...]
    message: str


class Observations:
    def __init__(self, folder: Path, kernel: Path) -> None:
        path = folder / OBSERVATIONS_FILE
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        self.all = [_parse(line.decode(errors="replace")) for line in lines]
        self._firsts = {(seen.kind, seen.tensor): seen for seen in reversed(self.all)}
        self._kernel = kernel
        self._places: dict[int, Place] | None = None

    def first(self, *kinds: str, tensor: int | None = None) -> Observation | None:
        """One of the first kind that has any."""
        return next(filter(None, (self._firsts.get((kind, tensor)) for kind in kinds)), None)

    def place_of(self, seen: Observation | None) -> Place | tuple[None, None]:
        """The innermost line that is the user's own."""
        if seen is None:
            return None, None
        if self._places is None:
            self._places = _places_in(self._kernel, {offset for each in self.all for offset in each.stack})
        return next(filter(None, map(self._places.get, seen.stack)), (None, None))


def _parse(line: str) -> Observation:
    kind, is_fatal, tensor, address, stack, message = line.split("\t", 5)
    offsets = tuple(int(offset, 16) for offset in stack.split())
    index = None if tensor == "-1" else int(tensor)
    return Observation(kind, is_fatal == "1", index, int(address, 16), offsets, message)


def _places_in(kernel: Path, offsets: Iterable[int]) -> dict[int, Place]:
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
    places: dict[int, Place] = {}
    offset = 0
    for line in answer.splitlines():
        if re.fullmatch("0x[0-9a-f]+", line):
            offset = int(line, 16)
        elif (location := _LOCATION.fullmatch(line)) and not _NOT_THE_USERS.search(location[1]):
            places.setdefault(offset, (location[1], int(location[2])))
    return places

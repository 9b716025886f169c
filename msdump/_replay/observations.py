"""What the simulated device saw during a checked launch."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, cast

from msdump._replay.places import NOWHERE, Place, Stack, parse_stack, places_of

# Written by sim/checks/observations.cpp, suspects.cpp and sites.cpp.
OBSERVATIONS_FILE = "observations"
SUSPECTS_FILE = "suspects"
_SITES_FILE = "sites"

# A fact is no finding. It helps to place or to skip one.
Weight = Literal["fact", "note", "warning", "error", "fatal"]


@dataclass(frozen=True)
class Observation:
    kind: str
    weight: Weight
    # The same in every run with the same settings. A fact of the kind `harmless` holds the number that it is about.
    number: int
    # An index into the launch's tensors.
    tensor: int | None
    # The device address that was used, or 0.
    address: int
    stack: Stack
    other_stack: Stack
    message: str

    @property
    def is_fatal(self) -> bool:
        return self.weight == "fatal"


@dataclass(frozen=True)
class Site:
    """A call in the kernel."""

    call: str
    place: Place


class Observations:
    def __init__(self, folder: Path, kernel: Path) -> None:
        self.all = [_parse(line) for line in _lines_of(folder / OBSERVATIONS_FILE)]
        # Reads that a further run may show to be harmless.
        self.suspects = path.read_bytes() if (path := folder / SUSPECTS_FILE).exists() else b""
        self._firsts = {(seen.kind, seen.tensor): seen for seen in reversed(self.all)}
        self._sites = [line.split("\t") for line in _lines_of(folder / _SITES_FILE)]
        self._kernel = kernel

    @property
    def is_from_engine(self) -> bool:
        """False for an object that runs its own instructions, which most checks cannot see."""
        return self.first("engine") is not None

    @property
    def first_cube_core(self) -> int | None:
        """The engine numbers a launch's vector cores first, and then its cube cores."""
        return int(seen.message) if (seen := self.first("first-cube-core")) else None

    def first(self, *kinds: str, tensor: int | None = None) -> Observation | None:
        """Returns an observation of the first of `kinds` that has any."""
        return next(filter(None, (self._firsts.get((kind, tensor)) for kind in kinds)), None)

    def each(self, kind: str) -> list[Observation]:
        return [seen for seen in self.all if seen.kind == kind]

    def place_of(self, seen: Observation | None) -> Place:
        return self._places[seen.stack] if seen else NOWHERE

    def other_place_of(self, seen: Observation) -> Place:
        return self._places[seen.other_stack] if seen.other_stack else NOWHERE

    def sites(self) -> list[Site]:
        """Returns the sites by their numbers in the log and in an explanation. Other runs have no sites."""
        stacks = [parse_stack(stack) for _, stack in self._sites]
        places = places_of(self._kernel, stacks)
        return [Site(call, places[stack]) for (call, _), stack in zip(self._sites, stacks, strict=True)]

    @cached_property
    def _places(self) -> dict[Stack, Place]:
        return places_of(self._kernel, (stack for seen in self.all for stack in (seen.stack, seen.other_stack)))


def _lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.exists() else []


def _parse(line: str) -> Observation:
    kind, weight, number, tensor, address, stack, other_stack, message = line.split("\t", 7)
    index = None if tensor == "-1" else int(tensor)
    stacks = parse_stack(stack), parse_stack(other_stack)
    return Observation(kind, cast(Weight, weight), int(number), index, int(address, 16), *stacks, message)

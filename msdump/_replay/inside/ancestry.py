"""All the values that one element was made from, as sim/checks/explanation.cpp wrote them."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np

from msdump._replay.inside.explanation import Origin
from msdump._replay.inside.vocabulary import MOVE, STORE

_ANCESTOR = np.dtype(
    [
        ("actual", "f8"),
        ("bit", "u8"),
        *((name, "u4") for name in ("id", "site", "block", "step", "source_count")),
        ("operation", "u2"),
        *((name, "u1") for name in ("origin", "space", "type")),
        ("is_cut", "?"),
        ("unused", "V6"),
    ]
)
_ORIGINS: tuple[Origin, ...] = get_args(Origin)
# A value with more sources is a reduction, among whose sources equal values are mere chance.
FEW_SOURCES = 3


class Value(NamedTuple):
    actual: float
    bit: int
    # Later values have higher numbers.
    id: int
    site: int
    block: int
    # The number of the step in the log, if an instruction made it.
    step: int
    operation: int
    origin: Origin
    space: int
    type: int
    # What it was made from is not known.
    is_cut: bool
    source_positions: list[int]

    @property
    def is_instruction(self) -> bool:
        return self.origin == "instruction"

    @property
    def is_copy(self) -> bool:
        is_move = self.operation <= MOVE or self.operation == STORE
        return self.is_instruction and is_move and len(self.source_positions) == 1


class Ancestry:
    def __init__(self, data: bytes) -> None:
        count = int(np.frombuffer(data, np.uint64, 1)[0])
        self._values = np.frombuffer(data, _ANCESTOR, count, 8)
        self._sources = np.frombuffer(data, np.uint32, offset=8 + self._values.nbytes)
        self._ends = np.cumsum(self._values["source_count"], dtype=np.int64)
        self.root = self._at(0)

    def sources(self, value: Value) -> list[Value]:
        return [self._at(position) for position in value.source_positions]

    def copies(self, value: Value) -> list[Value]:
        """Follows copies back from `value`. The last item is the first value that is not a copy."""
        chain = [value]
        while chain[-1].is_copy:
            chain += self.sources(chain[-1])
        return chain

    def near(self, value: Value, depth: int) -> Iterator[tuple[Value, Value]]:
        """The ancestors within `depth` computations, the nearest first, each with the value that was made from it."""
        level = [value]
        for _ in range(depth):
            pairs = [
                (self.copies(source)[-1], user)
                for user in level
                if len(user.source_positions) <= FEW_SOURCES
                for source in self.sources(user)
            ]
            yield from pairs
            level = [source for source, _ in pairs]

    def spans_tiles(self) -> bool:
        """Whether some call has to run more than once to make the element."""
        made = self._values[self._values["origin"] == _ORIGINS.index("instruction")]
        return bool(np.unique(made["step"]).size > np.unique(made["site"]).size)

    def _at(self, position: int) -> Value:
        *head, count, operation, origin, space, dtype, is_cut, _ = self._values[position].item()
        end = int(self._ends[position])
        sources = self._sources[end - count : end].tolist()
        return Value._make((*head, operation, _ORIGINS[origin], space, dtype, is_cut, sources))

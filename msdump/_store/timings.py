"""When each profiled kernel ran. Times arrive after their launch's record, so they have a file of their own."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msdump._format import TIMING_ENTRY
from msdump._store.files import open_inside


class Timing(NamedTuple):
    # Unix time.
    start_ns: int
    duration_ns: int


class Timings:
    def __init__(self, root: Path, path: Path) -> None:
        self._root = root
        self._path = path

    def find(self, number: int) -> Timing | None:
        numbers, starts, durations = self._columns
        if not len(numbers):
            return None
        row = int(numbers.searchsorted(np.uint64(number)))
        return Timing(int(starts[row]), int(durations[row])) if row < len(numbers) and numbers[row] == number else None

    @cached_property
    def _columns(self) -> NDArray[np.uint64]:
        data = b""
        if self._path.exists():
            with open_inside(self._root, self._path) as file:
                data = file.read()
        rows = np.frombuffer(data, "<u8", len(data) // TIMING_ENTRY.size * 3).reshape(-1, 3)
        return np.ascontiguousarray(rows[np.argsort(rows[:, 0], kind="stable")].T)

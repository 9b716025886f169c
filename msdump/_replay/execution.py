"""One run of a kernel: the memory that it left behind."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.observations import Observations
from msdump._replay.plan import MemoryFile, Placement, Polls, Question, StrayWrite
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array


@dataclass
class Execution:
    folder: Path
    failure: str | None = None
    stray_writes: list[StrayWrite] = field(default_factory=list)
    # Between stream events recorded before and after the launch.
    device_ms: float | None = None
    # Only the simulated device makes any.
    observations: Observations | None = None
    # By the region's captured address. A model has no addresses.
    placements: dict[int, Placement] = field(default_factory=dict)
    # A run that failed leaves none.
    memory: MemoryFile | None = None

    def address_of(self, arg: StoredArgument) -> int:
        assert arg.region is not None
        return self.placements[arg.region.address].start + arg.record.data_at - arg.region.address

    def pieces(self, arg: StoredArgument) -> Iterator[bytes] | None:
        if self.memory is None or arg.region is None:
            return None
        return self.memory.read(arg.region.address, arg.nbytes, arg.record.data_at - arg.region.address)

    def mapped(self, arg: StoredArgument, mode: Literal["r", "r+"] = "r") -> Array | None:
        if self.memory is None or arg.region is None:
            return None
        dtype = numpy_dtype(arg.dtype)
        shape = (arg.nbytes // dtype.itemsize,) if arg.array_shape is None else arg.array_shape
        if not math.prod(shape):
            return np.empty(shape, dtype)
        start = self.memory.starts[arg.region.address] + arg.record.data_at - arg.region.address
        return np.asarray(np.memmap(self.memory.path, dtype, mode, start, shape))


@dataclass(frozen=True)
class Variation:
    """What a further run changes, to learn what the result depends on."""

    # These tensors start with every bit flipped.
    inverted: Sequence[StoredArgument] = ()
    # The bytes in the memory in front of each region, and behind it.
    in_front: int = 0xA5
    behind: int = 0xA5
    # The regions lie at other addresses.
    elsewhere: bool = False
    # The byte in the argument block where the program wrote nothing.
    padding: int = 0
    # The byte in local memory when a block starts.
    stale_byte: int = 0xFE
    # The captured address of a byte. The observations will say which call wrote it last.
    watched: int | None = None
    # The byte in a variable that the kernel has not set.
    stack_byte: int = 0
    # The last block starts first.
    is_reversed: bool = False
    # Each matrix product adds its terms from the last to the first.
    sums_backwards: bool = False
    # The change may keep the kernel from ending, so it gets little more time than the first run took.
    is_brief: bool = False
    polls: Polls | None = None
    # From the observations of an earlier run. This one follows their values.
    suspects: bytes = b""
    logs_instructions: bool = False
    question: Question | None = None

    @property
    def inverted_ranges(self) -> list[tuple[int, int]]:
        return [(arg.record.data_at, arg.nbytes) for arg in self.inverted]


class Executor(Protocol):
    def run(self, folder: Path, variation: Variation) -> Execution: ...


@dataclass(frozen=True)
class AnotherRun:
    """Runs the launch again, for a purpose that the user is told. What the run leaves lasts for the `with` block."""

    executor: Executor
    folder: Path
    progress: Callable[[str], None]

    @contextmanager
    def __call__(self, purpose: str, variation: Variation) -> Iterator[Execution]:
        self.progress(purpose)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield self.executor.run(Path(folder), variation)

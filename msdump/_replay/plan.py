"""What the replay's child process is asked to do, and what it answers."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, convert, to_builtins

from msdump._arguments.block import align
from msdump._format import CHUNK_BYTES, ArgBlock, Loader, Option, Region, Simt
from msdump._store.blobs import Blobs

PLAN_FILE = "plan.json"
REPORT_FILE = "report.json"
MAX_TIMEOUT_MS = (1 << 31) - 1

# An array that is mapped from the start of a region is aligned for every element type.
_REGION_ALIGNMENT = 64
_INVERSE = bytes(255 - byte for byte in range(256))


class Kernel(Struct):
    path: str
    loader: Loader
    options: list[Option]
    name: str
    # What its build says of the compiler's automatic synchronisation, which is on unless it is turned off.
    auto_sync: bool = True


class Pointer(Struct):
    """A pointer that the replay must change. Its addresses are the captured addresses."""

    # An offset in the argument block, or an address in the region `holder`.
    place: int
    holder: int | None
    target: int
    target_region: int


class Tensor(Struct):
    name: str
    # Captured addresses.
    address: int
    region: int
    size: int
    # Of a tensor that was cut: the bytes from its start to the end of its allocation.
    reach: int = 0
    is_workspace: bool = False


class Polls(Struct):
    """Reads with which one block waits for another. Addresses are those of the replay."""

    site_keys: list[int]
    # (address, size)
    extents: list[tuple[int, int]]


class Question(Struct):
    """The element whose history is wanted."""

    # A captured address.
    address: int
    # Relative, then absolute.
    tolerance: tuple[float, float]
    # The run gives up the history after this many values.
    budget: int


class Checks(Struct):
    """What the simulated device needs to check the launch."""

    tensors: list[Tensor]
    auto_sync: bool = True
    stale_byte: int = 0
    stack_byte: int = 0
    is_reversed: bool = False
    sums_backwards: bool = False
    polls: Polls | None = None
    follows_suspects: bool = False
    logs_instructions: bool = False
    question: Question | None = None
    # The captured address of the byte whose last writer is wanted.
    watched: int | None = None
    # The process that will start gdb; 0 for none.
    debugger_parent: int = 0


class Plan(Struct):
    library: str
    device: int
    capture: str
    kernel: Kernel
    block_dim: int
    attributes: list[Option]
    simt: Simt | None
    block: ArgBlock
    pointers: list[Pointer]
    regions: list[Region]
    # (captured address, size)
    inverted: list[tuple[int, int]]
    # The bytes in front of each region, and behind it.
    surroundings: tuple[int, int]
    # The regions lie at other addresses, and at other distances, than in every other run.
    elsewhere: bool
    timeout_ms: int
    checks: Checks | None = None


class StrayWrite(Struct):
    """Bytes written around a region, as offsets from its start; `last` is inclusive."""

    region: int
    first: int
    last: int


class Placement(Struct):
    """Where a region lay in a run, and where the memory that replaced its unsaved remainder ended."""

    start: int
    fence_end: int


class Report(Struct):
    # The replay could not be set up.
    error: str | None = None
    # The kernel was launched, and did not finish well.
    failure: str | None = None
    stray_writes: list[StrayWrite] = []
    device_ms: float | None = None
    # By the region's captured address.
    placements: dict[int, Placement] = {}


_Message = TypeVar("_Message", Plan, Report)


def write_message(path: Path, message: Plan | Report) -> None:
    """Uses `json`, because msgspec refuses a path that is not UTF-8."""
    path.write_text(json.dumps(to_builtins(message)), encoding="ascii")


def read_message(path: Path, kind: type[_Message]) -> _Message:
    return convert(json.loads(path.read_bytes()), kind, str_keys=True)


class MemoryFile:
    """The regions that a run leaves behind. They share one file, because a launch may have thousands."""

    def __init__(self, folder: Path, regions: Sequence[Region]) -> None:
        self.path = folder / "memory.bin"
        starts = accumulate((align(region.before.size, _REGION_ALIGNMENT) for region in regions), initial=0)
        # By the region's captured address.
        self.starts = {region.address: start for region, start in zip(regions, starts, strict=False)}

    def write(self, contents: Iterable[tuple[Region, Iterable[bytes | memoryview]]]) -> None:
        self.path.touch()
        with self.path.open("r+b") as file:
            for region, pieces in contents:
                file.seek(self.starts[region.address])
                file.writelines(pieces)

    def read(self, address: int, size: int, offset: int = 0) -> Iterator[bytes]:
        """Yields `size` bytes, from `offset` in the region that was captured at `address`."""
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.starts[address] + offset)
            for done in range(0, size, CHUNK_BYTES):
                yield file.read(min(CHUNK_BYTES, size - done))


def starting_bytes(blobs: Blobs, region: Region, inverted: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    address = region.address
    for piece in blobs.read(region.before):
        chunk = bytearray(piece)
        for start, size in inverted:
            part = slice(max(start - address, 0), max(start + size - address, 0))
            chunk[part] = bytes(piece[part]).translate(_INVERSE)
        yield bytes(chunk)
        address += len(chunk)

"""A launch's saved regions on the device that replays it, each between margins that show stray writes."""

import ctypes
import struct
from collections.abc import Iterator
from pathlib import Path

from msdump._acl.runtime import DEVICE_TO_HOST, HOST_TO_DEVICE, Runtime
from msdump._arguments.block import align
from msdump._format import CHUNK_BYTES, Region
from msdump._replay.plan import MemoryFile, Placement, Plan, StrayWrite, starting_bytes
from msdump._store.blobs import Blobs

# A restored address equals the captured one modulo this.
ALIGNMENT = 4096
# Watched memory on each side of a region. It is narrower when there are thousands of regions.
MARGIN = 64 << 10
_ALL_MARGINS = 64 << 20
# Only addresses are spent on these, and only on the simulated device.
_ALL_FENCES = 16 << 30
_LARGEST_PAGE = 64 << 10
# Odd numbers of pages, so that no distance between two regions stays as it was.
_DETOUR = 5 * ALIGNMENT
_HUGE_PAGES_FIRST = 0


class ReplayMemory:
    def __init__(self, runtime: Runtime, plan: Plan) -> None:
        self.placements: dict[int, Placement] = {}
        # Starts and sizes. A fence stands for the unsaved rest of a tensor, so that even a far access to it is seen.
        self.fences: list[tuple[int, int]] = []
        self._call = runtime.call
        self._plan = plan
        self._blobs = Blobs(Path(plan.capture))
        self._buffer = ctypes.create_string_buffer(0)
        self._margin = max(ALIGNMENT, min(MARGIN, _ALL_MARGINS // (2 * len(plan.regions) or 1)))
        self._margin_ends: dict[int, int] = {}
        reaches = _reaches(plan)
        for region in plan.regions:
            unsaved = reaches.get(region.address, 0) - region.end
            self._restore(region, min(unsaved, _ALL_FENCES // len(reaches)) if unsaved > 0 else 0)
        for pointer in plan.pointers:
            if pointer.holder is not None:
                word = struct.pack("<Q", self.moved(pointer.target, pointer.target_region))
                self._write(self.moved(pointer.place, pointer.holder), word)

    def moved(self, address: int, region: int) -> int:
        return self.placements[region].start + address - region

    def collect(self, folder: Path) -> list[StrayWrite]:
        """Writes the regions to their file."""
        MemoryFile(folder, self._plan.regions).write((region, self._pieces(region)) for region in self._plan.regions)
        strays: list[StrayWrite] = []
        for region in self._plan.regions:
            start = self.placements[region.address].start
            for offset, length, filler in self._margins(region):
                margin, untouched = bytes(self._read(start + offset, length)), bytes([filler])
                # Comparing is much faster than stripping.
                if margin != untouched * length:
                    first, last = length - len(margin.lstrip(untouched)), len(margin.rstrip(untouched)) - 1
                    strays.append(StrayWrite(region.address, offset + first, offset + last))
        return strays

    def _pieces(self, region: Region) -> Iterator[memoryview]:
        start, size = self.placements[region.address].start, region.before.size
        for done in range(0, size, CHUNK_BYTES):
            yield self._read(start + done, min(CHUNK_BYTES, size - done))

    def _restore(self, region: Region, unsaved: int) -> None:
        fence = align(unsaved, _LARGEST_PAGE)
        front = self._margin + _DETOUR * self._plan.elsewhere
        size = front + ALIGNMENT + region.before.size + self._margin + (fence and fence + _LARGEST_PAGE)
        base = self._call("aclrtMalloc", size, _HUGE_PAGES_FIRST)
        start = base + front + (region.address - base - front) % ALIGNMENT
        margin_end = align(start + region.before.size + self._margin, _LARGEST_PAGE if fence else 1)
        self._margin_ends[region.address] = margin_end
        self.placements[region.address] = Placement(start, margin_end + fence)
        self.fences += [(margin_end, fence)] * bool(fence)
        for offset, length, filler in self._margins(region):
            self._call("aclrtMemset", start + offset, length, filler, length)
        for chunk in starting_bytes(self._blobs, region, self._plan.inverted):
            self._write(start, chunk)
            start += len(chunk)

    def _margins(self, region: Region) -> Iterator[tuple[int, int, int]]:
        """Yields each margin as its offset from the region's start, its length and the byte that fills it."""
        in_front, behind = self._plan.surroundings
        size = region.before.size
        yield -self._margin, self._margin, in_front
        yield size, self._margin_ends[region.address] - self.placements[region.address].start - size, behind

    def _write(self, address: int, data: bytes) -> None:
        self._call("aclrtMemcpy", address, len(data), data, len(data), HOST_TO_DEVICE)

    def _read(self, address: int, size: int) -> memoryview:
        # Clearing a buffer for a whole chunk would take longer than a small launch does.
        if len(self._buffer) < size:
            self._buffer = ctypes.create_string_buffer(size)
        self._call("aclrtMemcpy", self._buffer, size, address, size, DEVICE_TO_HOST)
        return memoryview(self._buffer)[:size]


def _reaches(plan: Plan) -> dict[int, int]:
    """Returns, for each region, the captured address up to which its cut tensors may extend."""
    ends: dict[int, int] = {}
    for tensor in plan.checks.tensors if plan.checks else ():
        if tensor.reach:
            ends[tensor.region] = max(ends.get(tensor.region, 0), tensor.address + tensor.reach)
    return ends

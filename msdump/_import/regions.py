"""Streams an imported launch's buffers into blobs."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msdump._arguments.allocations import Allocations
from msdump._format import CHUNK_BYTES, Allocation, Content, Region
from msdump._import.foreign import Buffer, Extent
from msdump._store.blobs import Blobs

# A file's bytes, and the device address of the first.
_Layer = tuple[int, Extent]


def store_regions(
    allocations: Sequence[Allocation],
    buffers: Sequence[Buffer],
    expected: Mapping[int, Extent],
    blobs: Blobs,
    progress: Callable[[str], None],
) -> list[Region]:
    before = _by_allocation(allocations, [(b.address, b.contents) for b in buffers if b.address and b.contents])
    after = _by_allocation(allocations, list(expected.items()))

    def stored(allocation: Allocation, layers: list[_Layer]) -> Content:
        if not layers:
            return _zeros(allocation.size, blobs)
        names = []
        for chunk in _chunks(allocation, layers):
            progress(f"reading {layers[-1][1].path}")
            names.append(blobs.put(memoryview(chunk))[0])
        return Content(allocation.size, names)

    return [
        Region(
            each.address, stored(each, before[each]), stored(each, before[each] + after[each]) if after[each] else None
        )
        for each in allocations
    ]


def _by_allocation(allocations: Sequence[Allocation], layers: list[_Layer]) -> dict[Allocation | None, list[_Layer]]:
    find = Allocations(allocations).find
    grouped: dict[Allocation | None, list[_Layer]] = {allocation: [] for allocation in allocations}
    for layer in layers:
        grouped[find(layer[0])].append(layer)
    return grouped


def _chunks(allocation: Allocation, layers: list[_Layer]) -> Iterator[bytearray]:
    """Where layers overlap, the later layer is used."""
    for start in range(allocation.address, allocation.end, CHUNK_BYTES):
        chunk = bytearray(min(CHUNK_BYTES, allocation.end - start))
        for address, extent in layers:
            first, end = max(start, address), min(start + len(chunk), address + extent.size)
            if first < end:
                chunk[first - start : end - start] = b"".join(extent.read(first - address, end - first))
        yield chunk


def _zeros(size: int, blobs: Blobs) -> Content:
    whole, rest = divmod(size, CHUNK_BYTES)
    names = [blobs.put(bytes(CHUNK_BYTES))[0]] * whole if whole else []
    return Content(size, names + blobs.put_content(bytes(rest)).blobs)

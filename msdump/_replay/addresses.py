"""Turns the addresses that a replay left in its tensors back into the captured ones, so that they can be compared."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from msdump._arguments.block import WORD
from msdump._compare.relocation import Relocation
from msdump._compare.tensors import same_bytes
from msdump._format import CHUNK_BYTES
from msdump._replay.plan import Placement, region_file
from msdump._store.launch import StoredLaunch


def restore_captured_addresses(launch: StoredLaunch, folder: Path, placements: Mapping[int, Placement]) -> None:
    regions = launch.regions
    relocation = Relocation((placements[each.address].start, each.before.size, each.address) for each in regions)
    # A launch may have thousands of scalars, and none of them has room for an address.
    for region in (each for each in regions if each.before.size >= WORD):
        path = region_file(folder, region.address)
        expected = partial(launch.blobs.read, region.after or region.before)
        if not same_bytes(_pieces(path), expected()):
            # What is written is always behind what has been read.
            with path.open("r+b") as file:
                file.writelines(relocation.undone(_pieces(path), expected()))


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")

"""Turns the addresses that a replay left in its tensors back into the captured ones, so that they can be compared."""

from collections.abc import Mapping
from functools import partial

from msdump._arguments.block import WORD
from msdump._compare.relocation import Relocation
from msdump._compare.tensors import same_bytes
from msdump._replay.plan import MemoryFile, Placement
from msdump._store.launch import StoredLaunch


def restore_captured_addresses(launch: StoredLaunch, memory: MemoryFile, placements: Mapping[int, Placement]) -> None:
    regions = launch.regions
    relocation = Relocation((placements[each.address].start, each.before.size, each.address) for each in regions)
    # A launch may have thousands of scalars, and none of them has room for an address.
    for region in (each for each in regions if each.before.size >= WORD):
        left = partial(memory.read, region.address, region.before.size)
        expected = partial(launch.blobs.read, region.after or region.before)
        if not same_bytes(left(), expected()):
            # What is written is always behind what has been read.
            memory.write([(region, relocation.undone(left(), expected()))])

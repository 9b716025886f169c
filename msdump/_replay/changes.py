"""A launch with some of its values changed, or with other expected outputs. The capture itself stays as it is."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from msdump._errors import CannotReplay
from msdump._format import BLOBS
from msdump._replay.plan import MemoryFile
from msdump._store.addressing import BLOCK_DIM
from msdump._store.blobs import Blobs
from msdump._store.changed_blobs import put_chunks
from msdump._store.changed_launch import ChangedLaunch, RefusedChange
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value, whole_number

MAX_BLOCKS = 65535


def with_changes(launch: StoredLaunch, changes: Mapping[str | int, Value]) -> StoredLaunch:
    context, block_dim = ChangedLaunch(launch), launch.block_dim
    for name, value in changes.items():
        try:
            if name != BLOCK_DIM:
                context.update(name, value)
            elif launch.record.simt:
                raise ValueError("a SIMT launch has a grid, not a block count")
            else:
                block_dim = whole_number(value, 1, MAX_BLOCKS)
        except ValueError as error:
            raise CannotReplay(f"cannot set {name} in launch {launch.id}: {error}") from error
        except RefusedChange as error:
            raise CannotReplay(str(error)) from error
    changed = context.launch
    return changed.with_record(replace(changed.record, block_dim=block_dim), changed.blobs, changed.signature)


def copied_to(launch: StoredLaunch, folder: Path) -> StoredLaunch:
    """The result keeps its blobs in `folder`, where the replay's child process can read them."""
    (folder / BLOBS).mkdir(parents=True)
    return ChangedLaunch(launch).stored_in(Blobs(folder))


def expecting(launch: StoredLaunch, folder: Path) -> StoredLaunch:
    """Uses the memory that a run left in `folder` as the expected outputs. `launch` must come from `copied_to`."""
    dump, regions = launch.record.dump, []
    assert dump is not None
    memory = MemoryFile(folder, dump.regions)
    for region in dump.regions:
        regions.append(replace(region, after=put_chunks(launch.blobs, memory.read(region.address, region.before.size))))
    record = replace(launch.record, dump=replace(dump, regions=regions), reason=None, error=None)
    return launch.with_record(record, launch.blobs, launch.signature)

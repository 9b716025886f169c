"""A launch with some of its values changed, or with other expected outputs. The capture itself stays as it is."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from msdump._errors import CannotReplay
from msdump._format import BLOBS, CHUNK_BYTES
from msdump._replay.plan import region_file
from msdump._store.addressing import BLOCK_DIM
from msdump._store.args_context import RefusedChange
from msdump._store.blobs import Blobs
from msdump._store.changed_blobs import put_chunks
from msdump._store.launch import Launch
from msdump._store.values import Value, whole_number

MAX_BLOCKS = 65535


def with_changes(launch: Launch, changes: Mapping[str | int, Value], folder: Path) -> Launch:
    """The result keeps its blobs in `folder`, where the replay's child process can read them."""
    context, block_dim = launch.args_context(), launch.block_dim
    for name, value in changes.items():
        try:
            if name != BLOCK_DIM:
                context.update(name, value)
            elif launch._record.simt:
                raise ValueError("a SIMT launch has a grid, not a block count")
            else:
                block_dim = whole_number(value, 1, MAX_BLOCKS)
        except ValueError as error:
            raise CannotReplay(f"cannot set {name} in launch {launch.id}: {error}") from error
        except RefusedChange as error:
            raise CannotReplay(str(error)) from error
    (folder / BLOBS).mkdir(parents=True)
    stored = context._stored_in(Blobs(folder))
    return stored._with(replace(stored._record, block_dim=block_dim), stored._blobs, stored._signature)


def expecting(launch: Launch, folder: Path) -> Launch:
    """Takes the memory that a run left in `folder` as the right answer, for a result of `with_changes`."""
    dump, regions = launch._record.dump, []
    assert dump is not None
    for region in dump.regions:
        with region_file(folder, region.address).open("rb") as file:
            regions.append(replace(region, after=put_chunks(launch._blobs, iter(partial(file.read, CHUNK_BYTES), b""))))
    record = replace(launch._record, dump=replace(dump, regions=regions), reason=None, error=None)
    return launch._with(record, launch._blobs, launch._signature)

"""The parcels that a worker keeps on its own disk, so that a sweep or a source is fetched only once."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from msdump._cluster.parcel import ROOT_MARK, Item, Parcel
from msdump._format import CHUNK_BYTES

# For the parcels that no replay is using.
MAX_IDLE_BYTES = 4 << 30
MAX_IDLE_PARCELS = 64

Fetcher = Callable[[list[Item]], list[bytes]]


@dataclass
class _Place:
    parcel: Parcel
    users: int = 0
    is_whole: bool = False
    filling: threading.Lock = field(default_factory=threading.Lock)


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        # The one that was used last comes last.
        self._places: dict[str, _Place] = {}
        # By digest, a file that has those contents. Many launches have the same weights.
        self._copies: dict[str, Path] = {}

    @contextmanager
    def holding(self, parcel: Parcel, fetch: Fetcher) -> Iterator[Path]:
        root = self._folder / parcel.name
        with self._lock:
            place = self._places[parcel.name] = self._places.pop(parcel.name, _Place(parcel))
            place.users += 1
        try:
            with place.filling:
                if not place.is_whole:
                    self._fill(root, parcel, fetch)
                    place.is_whole = True
            yield root
        finally:
            with self._lock:
                place.users -= 1
            self.trim(MAX_IDLE_PARCELS)

    def trim(self, most: int) -> None:
        """Keeps at most so many idle parcels. The latest may have any size, since a sweep will use it again."""
        with self._lock:
            size = 0
            idle = [place.parcel for place in reversed(self._places.values()) if not place.users]
            for position, parcel in enumerate(idle):
                if position >= most or size > MAX_IDLE_BYTES:
                    self._drop(parcel)
                size += parcel.size

    def _drop(self, parcel: Parcel) -> None:
        root = self._folder / parcel.name
        del self._places[parcel.name]
        for item in parcel.files:
            if self._copies.get(item.digest) == root / item.path:
                del self._copies[item.digest]
        shutil.rmtree(root, ignore_errors=True)

    def _fill(self, root: Path, parcel: Parcel, fetch: Fetcher) -> None:
        shutil.rmtree(root, ignore_errors=True)
        paths = [*(item.path for item in parcel.files), *(link for link, _ in parcel.links)]
        for folder in {*(root / each for each in parcel.folders), *((root / each).parent for each in paths)}:
            folder.mkdir(parents=True, exist_ok=True)
        for batch in _batches([item for item in parcel.files if not self._link_to_copy(item, root)]):
            for item, data in zip(batch, fetch(batch), strict=True):
                placed = data.replace(ROOT_MARK.encode(), bytes(root)) if item.has_root_marks else data
                (root / item.path).write_bytes(placed)
        for link, target in parcel.links:
            (root / link).symlink_to(root / target)
        with self._lock:
            self._copies |= {item.digest: root / item.path for item in parcel.files if item.is_shared}

    def _link_to_copy(self, item: Item, root: Path) -> bool:
        with suppress(OSError):
            if item.is_shared and (copy := self._copies.get(item.digest)):
                os.link(copy, root / item.path)
                return True
        return False


def _batches(items: list[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        if batch and size + item.size > CHUNK_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item.size
    if batch:
        yield batch

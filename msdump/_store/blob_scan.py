"""Hashes every stored copy of every blob, and then answers for a blob without reading it again."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES, Content
from msdump._store import pack_index
from msdump._store.blobs import Blobs
from msdump._store.lines import size_of
from msdump._store.pack_index import BUCKET_BYTES, Entry, Index

_BLOB_NAME = re.compile("[0-9a-f]{32}")
# A sparse file can claim to be a table of any size.
_MAX_DAMAGED_BUCKETS = 1024
_ENTRIES_PER_SORT = 1 << 15


class BlobScan:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._packs = blobs.packs
        # In the order found, whether or not a launch needs the damaged bytes.
        self.problems: dict[str, None] = {}
        # Only these are kept by name, so that memory does not grow with the capture.
        self._damaged: set[str] = set()
        self._scanned_prefixes: set[str] = set()
        self._scanned_writers: set[str] = set()

    def run(self) -> Iterator[int]:
        """Yields the size of each copy."""
        yield from self._loose_blobs()
        indexes, unindexed = self._packs.listing()
        for writer in unindexed:
            # A listing can miss an index that is just being replaced.
            if writer in self._packs.listing().unindexed:
                self.problems[self._packs.lost_index(writer)] = None
                break
        for index in indexes:
            yield from self._packed_blobs(index)

    def problem_with(self, name: str, size: int) -> str | None:
        try:
            if name in self._damaged or not self._was_scanned(name, size):
                next(self._blobs.read(Content(size, [name])))
        except MsdumpError as error:
            return str(error)
        return None

    def _was_scanned(self, name: str, size: int) -> bool:
        if name[:2] in self._scanned_prefixes:
            with suppress(OSError):
                status = os.stat(self._blobs.loose_path(name))  # noqa: PTH116
                return stat.S_ISREG(status.st_mode) and status.st_size == size
        if not self._scanned_writers:
            return False
        copies = self._packs.copies(bytes.fromhex(name))
        return any(index.writer in self._scanned_writers and entry.size == size for index, entry in copies)

    def _note(self, name: str, error: MsdumpError) -> None:
        self._damaged.add(name)
        self.problems[str(error)] = None

    def _loose_blobs(self) -> Iterator[int]:
        for prefix in (f"{number:02x}" for number in range(256)):
            # Of a folder that cannot be listed, the blobs are read when a launch names them.
            with suppress(OSError), os.scandir(self._packs.folder / prefix) as files:
                for file in files:
                    if _BLOB_NAME.fullmatch(file.name) and file.name.startswith(prefix):
                        try:
                            self._blobs.loose_chunk(file.name)
                        except MsdumpError as error:
                            self._note(file.name, error)
                        yield min(file.stat().st_size, CHUNK_BYTES)
                self._scanned_prefixes.add(prefix)

    def _packed_blobs(self, index: Index) -> Iterator[int]:
        """If this stops early, the writer's remaining blobs are read when a launch refers to them."""
        read_bytes: dict[int, int] = {}
        try:
            for batch in self._batches(index):
                ends = {
                    pack: size_of(self._packs.folder / index.pack_name(pack)) for pack in {each.pack for each in batch}
                }
                # In the order of the packs, which spares a disk most of its seeks.
                for entry in sorted(batch, key=lambda entry: (entry.pack, entry.offset)):
                    end = ends[entry.pack]
                    present = max(0, min(entry.size, end - entry.offset))
                    read_bytes[entry.pack] = read_bytes.get(entry.pack, 0) + present
                    if read_bytes[entry.pack] > end:
                        path = self._packs.folder / index.file_name
                        raise MsdumpError(f"{path} is damaged: many of its entries point to the same bytes")
                    try:
                        self._packs.chunk(index, entry)
                    except MsdumpError as error:
                        self._note(entry.digest.hex(), error)
                    yield entry.size
        except MsdumpError as error:
            # A running writer replaces its index with a larger one.
            if index in self._packs.listing().indexes:
                self.problems[str(error)] = None
        else:
            self._scanned_writers.add(index.writer)

    def _batches(self, index: Index) -> Iterator[list[Entry]]:
        batch: list[Entry] = []
        damaged = 0
        for number in range(1 << index.bits):
            bucket = self._packs.bucket(index, number)
            if self._packs.problem_in(index, bucket):
                # The first read may have met an entry that was half written.
                bucket = self._packs.bucket(index, number)
                if problem := self._packs.problem_in(index, bucket):
                    self.problems[problem] = None
                    damaged += 1
                    if damaged > _MAX_DAMAGED_BUCKETS:
                        raise MsdumpError(problem)
            batch += filter(None, map(pack_index.decode, pack_index.used_entries(bucket)))
            if len(bucket) < BUCKET_BYTES:
                break
            if len(batch) >= _ENTRIES_PER_SORT:
                yield batch
                batch = []
        yield batch

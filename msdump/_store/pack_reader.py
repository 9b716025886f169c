"""Finds blobs in the packs of all writers, which may still be writing."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import xxhash

from msdump._errors import MsdumpError
from msdump._format import BLOBS
from msdump._store import pack_index
from msdump._store.files import real_path_inside
from msdump._store.pack_index import BUCKET_BYTES, Entry, Index

# A search may have to look into the index of each.
MAX_WRITERS = 8192
COPY_AGAIN = "copy the capture again, or make a new capture"

_PACK_NAME = re.compile(r"([0-9a-f]{16})\.[0-9]{1,10}\.pack")
_MAX_LISTINGS = 8


class Listing(NamedTuple):
    # The largest first.
    indexes: list[Index]
    # The writers that have packs and no index.
    unindexed: list[str]


class PackReader:
    def __init__(self, root: Path) -> None:
        self.folder = root / BLOBS
        self._root = root
        self._real_paths: dict[str, str] = {}
        # The one that served last comes first. The list is replaced, never changed, so threads can share it.
        self._indexes: list[Index] = []

    def listing(self) -> Listing:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            names = []
        except OSError as error:
            raise MsdumpError(f"cannot read {self.folder}: {error.strerror}") from error
        # A writer that was killed while its index grew has left two, and the larger has every entry.
        largest = {index.writer: index for index in sorted(filter(None, map(Index.named, names)))}
        if len(largest) > MAX_WRITERS:
            raise MsdumpError(f"{self.folder} has more indexes than the limit of {MAX_WRITERS}")
        writers = {match[1] for match in map(_PACK_NAME.fullmatch, names) if match}
        return Listing(sorted(largest.values(), key=lambda index: -index.bits), sorted(writers - largest.keys()))

    def copies(self, digest: bytes) -> Iterator[tuple[Index, Entry]]:
        """Lists the folder again only if the known indexes do not have the blob."""
        searched: set[Index] = set()
        for _ in range(_MAX_LISTINGS):
            indexes = self._indexes
            for position, index in enumerate(indexes):
                if index not in searched and (entry := self.entry_in(index, digest)):
                    if position:
                        self._indexes = [index, *indexes[:position], *indexes[position + 1 :]]
                    yield index, entry
            searched.update(indexes)
            listed = self.listing().indexes
            if searched.issuperset(listed):
                return
            self._indexes = listed

    def entry_in(self, index: Index, digest: bytes) -> Entry | None:
        try:
            return pack_index.find(self.bucket(index, index.bucket_of(digest)), digest)
        except MsdumpError:
            return None  # it has grown into another file, or `why_unlisted` will name it

    def why_unlisted(self, digest: bytes) -> str | None:
        """Returns why no index lists the blob, or None if there are no packs at all."""
        indexes, unindexed = self.listing()
        for index in indexes:
            if problem := self.problem_in(index, self.bucket(index, index.bucket_of(digest))):
                return problem
        if unindexed:
            return self.lost_index(unindexed[0])
        return f"{self.folder} lacks a blob that a record names: {COPY_AGAIN}" if indexes else None

    def lost_index(self, writer: str) -> str:
        return f"{self.folder}/{writer}.*.idx is missing: {COPY_AGAIN}"

    def problem_in(self, index: Index, bucket: bytes) -> str | None:
        # A table grows only when it is well filled, so an empty bucket has been wiped.
        if pack_index.is_sound(bucket) and (not index.bits or any(bucket)):
            return None
        flaw = "it is incomplete" if len(bucket) < BUCKET_BYTES else "an entry does not match its checksum"
        return f"{self.folder / index.file_name} is damaged: {flaw}"

    def bucket(self, index: Index, number: int) -> bytes:
        return self._read(index.file_name, number * BUCKET_BYTES, BUCKET_BYTES)

    def chunk(self, index: Index, entry: Entry) -> bytes:
        """The error does not name the blob, so that one damaged pack is one problem."""
        name = index.pack_name(entry.pack)
        chunk = self._read(name, entry.offset, entry.size)
        if len(chunk) < entry.size or xxhash.xxh3_128_digest(chunk) != entry.digest:
            raise MsdumpError(f"{self.folder / name} is damaged: {COPY_AGAIN}")
        return chunk

    def entries(self, index: Index) -> Iterator[Entry]:
        """Yields the entries that are not damaged."""
        for number in range(1 << index.bits):
            yield from filter(None, map(pack_index.decode, pack_index.used_entries(self.bucket(index, number))))

    def _read(self, name: str, offset: int, size: int) -> bytes:
        try:
            if name not in self._real_paths:
                self._real_paths[name] = str(real_path_inside(self._root, self.folder / name))
            file = os.open(self._real_paths[name], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                return os.pread(file, size, offset)
            finally:
                os.close(file)
        except OSError as error:
            raise MsdumpError(f"cannot read {self.folder / name}: {error.strerror}") from error

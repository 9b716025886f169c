"""Chunks of bytes named by their hash, so that what has not changed is stored once.

They are written to packs. Format version 1 had a file for each, and those loose blobs are still read.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import xxhash

from msdump._errors import MsdumpError
from msdump._format import BLOBS, CHUNK_BYTES, Content
from msdump._store.files import open_inside
from msdump._store.pack_index import Index
from msdump._store.pack_reader import COPY_AGAIN, PackReader
from msdump._store.pack_writer import Chunks, PackWriter, fills_a_write

_SMALL_PART = 16
_MAX_REMEMBERED = 1 << 12
# Each new blob is sought in so many indexes of other writers. One that only a smaller index lists is stored again.
_MAX_SHARED_INDEXES = 16
_SECONDS_BETWEEN_LISTINGS = 1.0


def content_hash(data: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(data)


class Blobs:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.packs = PackReader(root)
        # Text, since joining a Path takes longer than hashing a small tensor.
        self._folder = str(root / BLOBS)
        self.writer = PackWriter(self._folder)
        # Some of the names that are known to be stored. The rest are on disk only, so memory stays flat.
        self._remembered: set[str] = set()
        self._shared_indexes: list[Index] = []
        self._has_loose_blobs = False
        self._next_listing = 0.0

    def __reduce__(self) -> tuple[type["Blobs"], tuple[Path]]:
        """Users copy and pickle launches, which a lock would prevent."""
        return Blobs, (self.root,)

    def put(self, chunk: bytes | memoryview, name: str | None = None) -> tuple[str, int]:
        """Returns the chunk's name and the bytes newly written. A caller that has hashed it may give the name."""
        name = name or content_hash(chunk)
        return name, 0 if self.holds(name) else self._write({name: chunk}, len(chunk))

    def put_many(self, chunks: Sequence[bytes | memoryview]) -> tuple[list[str], int]:
        """Returns the names in order, and the bytes newly written. After an OSError, some chunks may be stored."""
        names: list[str] = []
        new: Chunks = {}
        size = written = 0
        for chunk in chunks:
            names.append(name := content_hash(chunk))
            if name not in new and not self.holds(name):
                new[name] = chunk
                size += len(chunk)
                if fills_a_write(len(new), size):
                    written += self._write(new, size)
                    new, size = {}, 0
        if new:
            written += self._write(new, size)
        return names, written

    def holds(self, name: str) -> bool:
        """Whether `put` would write nothing for the chunk of this name. Another writer's copy counts if it is sound."""
        if name in self._remembered:
            return True
        if is_held := self.writer.holds(name) or self._another_writer_holds(name):
            self.remember([name])
        return is_held

    def remember(self, names: Iterable[str]) -> None:
        """Notes that these chunks are stored."""
        if len(self._remembered) >= _MAX_REMEMBERED:
            self._remembered.clear()
        self._remembered.update(names)

    def put_content(self, data: bytes) -> Content:
        view = memoryview(data)
        chunks = [view[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES)]
        return Content(len(data), self.put_many(chunks)[0])

    def read(self, content: Content, start: int = 0, size: int | None = None) -> Iterator[memoryview]:
        """The bytes in pieces of at most one chunk, each checked against its hash."""
        end = content.size if size is None else start + size
        if not 0 <= start <= end <= content.size or len(content.blobs) != -(-content.size // CHUNK_BYTES):
            raise self._misfit()
        while start < end:
            index, offset = divmod(start, CHUNK_BYTES)
            name, length = content.blobs[index], min(CHUNK_BYTES, content.size - index * CHUNK_BYTES)
            is_small_part = (end - start) * _SMALL_PART < length
            chunk = _shared_chunk(self, name) if is_small_part else self.chunk(name)
            if len(chunk) != length:
                raise self._misfit()
            piece = memoryview(chunk)[offset : offset + end - start]
            yield piece
            start += len(piece)

    def read_all(self, content: Content) -> bytes:
        return b"".join(self.read(content))

    def chunk(self, name: str) -> bytes:
        """Reads any undamaged copy. A run that found a damaged copy has stored a new one."""
        digest, damage = bytes.fromhex(name), None
        has_file = os.path.lexists(self.loose_path(name))
        if has_file:
            try:
                return self.loose_chunk(name)
            except MsdumpError as error:
                damage = error
        for index, entry in self.packs.copies(digest):
            try:
                return self.packs.chunk(index, entry)
            except MsdumpError as error:
                damage = damage or error
        if damage:
            raise damage
        if problem := self.packs.why_unlisted(digest):
            raise MsdumpError(problem)
        return self.loose_chunk(name)

    def loose_path(self, name: str) -> str:
        return f"{self._folder}/{name[:2]}/{name}"

    def loose_chunk(self, name: str) -> bytes:
        with open_inside(self.root, Path(self.loose_path(name))) as file:
            chunk = file.read(min(os.fstat(file.fileno()).st_size, CHUNK_BYTES + 1))
        if content_hash(chunk) != name:
            raise MsdumpError(f"{self.loose_path(name)} is damaged: {COPY_AGAIN}")
        return chunk

    def _misfit(self) -> MsdumpError:
        return MsdumpError(f"{self.root} is damaged: a record asks for bytes that its blobs do not hold")

    def _write(self, chunks: Chunks, size: int) -> int:
        with self.writer.lending(size) as pack:
            pack.write(chunks)
            written = self.writer.list_blobs(pack)
        self.remember(chunks)
        return written

    def _another_writer_holds(self, name: str) -> bool:
        if time.monotonic() >= self._next_listing:
            self._list_other_writers()
        for index in self._shared_indexes:
            if entry := self.packs.entry_in(index, bytes.fromhex(name)):
                with suppress(MsdumpError):
                    self.packs.chunk(index, entry)
                    return True
        if self._has_loose_blobs and os.access(self.loose_path(name), os.F_OK):
            with suppress(MsdumpError):
                self.loose_chunk(name)
                return True
        return False

    def _list_other_writers(self) -> None:
        # If the folder cannot be read, writing to it gives the better error.
        with suppress(MsdumpError, OSError):
            others = [index for index in self.packs.listing().indexes if index.writer != self.writer.id]
            self._shared_indexes = others[:_MAX_SHARED_INDEXES]
            self._has_loose_blobs = any(len(name) == 2 for name in os.listdir(self._folder))  # noqa: PTH208
        self._next_listing = time.monotonic() + _SECONDS_BETWEEN_LISTINGS


@lru_cache(maxsize=4)
def _shared_chunk(blobs: Blobs, name: str) -> bytes:
    """Thousands of small tensors may lie in one chunk."""
    return blobs.chunk(name)

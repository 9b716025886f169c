"""Chunks of bytes named by their hash, so that what has not changed is stored once."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import xxhash

from msdump._errors import MsdumpError
from msdump._format import BLOBS, CHUNK_BYTES, Content
from msdump._store.files import make_private_folder, open_inside, write_whole

_SMALL_PART = 16


def content_hash(data: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(data)


class Blobs:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Text, since joining a Path takes longer than hashing a small tensor.
        self._folder = str(root / BLOBS)

    def put(self, chunk: bytes | memoryview) -> tuple[str, int]:
        """Returns the chunk's name and the bytes newly written."""
        name = content_hash(chunk)
        path = f"{self._folder}/{name[:2]}/{name}"
        if os.access(path, os.F_OK):
            return name, 0
        try:
            write_whole(path, chunk)
        except (FileNotFoundError, PermissionError):
            make_private_folder(Path(path).parent)
            write_whole(path, chunk)
        return name, len(chunk)

    def holds(self, name: str) -> bool:
        """Whether `put` would write nothing for the chunk of this name."""
        return os.access(f"{self._folder}/{name[:2]}/{name}", os.F_OK)

    def put_content(self, data: bytes) -> Content:
        view = memoryview(data)
        starts = range(0, len(data), CHUNK_BYTES)
        return Content(len(data), [self.put(view[start : start + CHUNK_BYTES])[0] for start in starts])

    def read(self, content: Content, start: int = 0, size: int | None = None) -> Iterator[memoryview]:
        """The bytes in pieces of at most one chunk, each checked against its hash."""
        end = content.size if size is None else start + size
        if not 0 <= start <= end <= content.size or len(content.blobs) != -(-content.size // CHUNK_BYTES):
            raise MsdumpError(f"{self.root} is damaged: a record asks for bytes that its blobs do not hold")
        while start < end:
            index, offset = divmod(start, CHUNK_BYTES)
            name, length = content.blobs[index], min(CHUNK_BYTES, content.size - index * CHUNK_BYTES)
            is_small_part = (end - start) * _SMALL_PART < length
            chunk = _shared_chunk(self.root, name, length) if is_small_part else self._chunk(name, length)
            piece = memoryview(chunk)[offset : offset + end - start]
            yield piece
            start += len(piece)

    def read_all(self, content: Content) -> bytes:
        return b"".join(self.read(content))

    def _chunk(self, name: str, size: int) -> bytes:
        with open_inside(self.root, self._path(name)) as file:
            chunk = file.read(size + 1)
        if len(chunk) != size or content_hash(chunk) != name:
            raise MsdumpError(f"{self._path(name)} is damaged: copy the capture again, or capture anew")
        return chunk

    def _path(self, name: str) -> Path:
        return self.root / BLOBS / name[:2] / name


@lru_cache(maxsize=4)
def _shared_chunk(root: Path, name: str, size: int) -> bytes:
    """Thousands of small tensors may lie in one chunk."""
    return Blobs(root)._chunk(name, size)

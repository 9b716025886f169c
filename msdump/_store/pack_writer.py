"""Appends blobs to packs that no other writer touches, so that runs and hosts need no lock between them.

No file stays open. A network file system shows a write to other hosts, and reports a full disk, only on closing.
"""

import errno
import os
import threading
from contextlib import suppress
from dataclasses import dataclass

import xxhash

from msdump._store import pack_index
from msdump._store.files import append_private, write_at, write_pieces, write_whole
from msdump._store.pack_index import BUCKET_BYTES, BUCKET_ENTRIES, ENTRY_BYTES, MAX_BITS, Index

MAX_PACK_BYTES = 1 << 30
# One system call takes 1024 pieces, and each blob may need padding.
MAX_BATCH_BLOBS = 512
# The kernel copies a large blob at half the speed if it starts inside a cache line.
_ALIGNMENT = 64
_ALIGNED_FROM_BYTES = 4096
_MARK_BYTES = 1 << 20
# Enough for about six million blobs.
_COUNTED_BUCKETS = 1 << 16


# A blob's name, offset and size.
_Place = tuple[str, int, int]


@dataclass
class _Pack:
    number: int
    path: str
    # No entry refers to anything past this.
    size: int = 0


class PackWriter:
    def __init__(self, folder: str) -> None:
        self.id = os.urandom(8).hex()
        self._folder = folder
        # Its file comes with the first pack, so that a run that stores nothing leaves none.
        self._index = Index(self.id, 0)
        self._index_path = self._path(self._index)
        self._pack_count = 0
        # Each thread takes a pack for itself, since writes to one file would wait for each other.
        self._idle: list[_Pack] = []
        # One bit for each blob, chosen by its name. A clear bit spares most new blobs a look into the index.
        self._marks = bytearray()
        # The number of entries in each of the first buckets, or 0 if the bucket must be read to learn it.
        self._counts = bytearray()
        # Guards the index and the fields above. Never held while a blob is written.
        self._lock = threading.Lock()

    def holds(self, name: str) -> bool:
        mark = hash(name)
        if not (self._marks and self._marks[(mark >> 3) % _MARK_BYTES] & 1 << (mark & 7)):
            return False
        digest = bytes.fromhex(name)
        with self._lock:
            file = self._open_index(os.O_RDONLY)
            try:
                return bool(pack_index.find(pack_index.read_bucket(file, self._index.bucket_of(digest)), digest))
            finally:
                os.close(file)

    def add(self, chunks: dict[str, bytes | memoryview], size: int) -> int:
        """Takes chunks by name, and their total size. Returns the size of those that no other thread stored first.

        The bytes go in before their entries, so a listed blob is whole.
        """
        pack = self._take_pack(size)
        end = pack.size
        try:
            pieces: list[bytes | memoryview] = []
            places: list[_Place] = []
            for name, chunk in chunks.items():
                length = len(chunk)
                if end % _ALIGNMENT and length >= _ALIGNED_FROM_BYTES:
                    pieces.append(bytes(-end % _ALIGNMENT))
                    end += -end % _ALIGNMENT
                pieces.append(chunk)
                places.append((name, end, length))
                end += length
            write_at(pack.path, pack.size, pieces, end - pack.size)
            with self._lock:
                return self._list(pack, places)
        finally:
            if pack.size < end:
                # On a full disk, the launch's record needs the room.
                with suppress(OSError):
                    os.truncate(pack.path, pack.size)
            with self._lock:
                self._idle.append(pack)

    def _take_pack(self, size: int) -> _Pack:
        with self._lock:
            while self._idle:
                if (pack := self._idle.pop()).size + size <= MAX_PACK_BYTES:
                    return pack
            if not self._pack_count:
                write_whole(self._index_path, bytes(BUCKET_BYTES))
                self._marks, self._counts = bytearray(_MARK_BYTES), bytearray(_COUNTED_BUCKETS)
            pack = _Pack(self._pack_count, f"{self._folder}/{self._index.pack_name(self._pack_count)}")
            append_private(pack.path, b"")
            self._pack_count += 1
            return pack

    def _list(self, pack: _Pack, places: list[_Place]) -> int:
        """Most new blobs cost one small write and no read. Returns the size of those that were not listed yet."""
        marks, counts, seed, shift = self._marks, self._counts, self._index.seed, 64 - self._index.bits
        listed = 0
        file = self._open_index(os.O_RDWR)
        try:
            for position, (name, offset, size) in enumerate(places):
                digest, mark = bytes.fromhex(name), hash(name)
                byte, bit = (mark >> 3) % _MARK_BYTES, 1 << (mark & 7)
                number = xxhash.xxh3_64_intdigest(digest, seed) >> shift
                is_counted = number < _COUNTED_BUCKETS
                count = counts[number] if is_counted else 0
                if not count or marks[byte] & bit:
                    bucket = pack_index.read_bucket(file, number)
                    if pack_index.find(bucket, digest):
                        continue
                    count = pack_index.entry_count(bucket)
                if count == BUCKET_ENTRIES:
                    self._double(file)
                    return listed + self._list(pack, places[position:])
                # A write that fails may still leave the entry. So its bytes stay, and the bucket is counted anew.
                marks[byte] |= bit
                pack.size = offset + size
                if is_counted:
                    counts[number] = 0
                entry = pack_index.encode(digest, pack.number, offset, size)
                os.pwrite(file, entry, number * BUCKET_BYTES + count * ENTRY_BYTES)
                if is_counted:
                    counts[number] = count + 1
                listed += size
        finally:
            os.close(file)
        return listed

    def _double(self, file: int) -> None:
        if self._index.bits == MAX_BITS:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), self._index_path)
        larger, old_path = Index(self.id, self._index.bits + 1), self._index_path
        write_pieces(self._path(larger), self._index.doubled(file))
        self._index, self._index_path, self._counts = larger, self._path(larger), bytearray(_COUNTED_BUCKETS)
        os.unlink(old_path)  # noqa: PTH108

    def _open_index(self, flags: int) -> int:
        return os.open(self._index_path, flags | os.O_NOFOLLOW)

    def _path(self, index: Index) -> str:
        return f"{self._folder}/{index.file_name}"

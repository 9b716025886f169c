"""Appends blobs to packs that no other writer touches, so that runs and hosts need no lock between them.

No file stays open. A network file system shows a write to other hosts, and reports a full disk, only on closing.
"""

import errno
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import xxhash

from msdump._store import pack_index
from msdump._store.files import append_private, write_at, write_pieces, write_whole
from msdump._store.pack_index import BUCKET_BYTES, BUCKET_ENTRIES, ENTRY_BYTES, MAX_BITS, Index

MAX_PACK_BYTES = 1 << 30
# One system call takes 1024 pieces, and each blob may need padding.
_MAX_BLOBS_IN_A_WRITE = 512
# A write follows once so much is hashed, while the processor's cache still holds it.
_BYTES_IN_A_WRITE = 4 << 20
# The kernel copies a large blob at half the speed if it starts inside a cache line.
_ALIGNMENT = 64
_ALIGNED_FROM_BYTES = 4096
_MARK_BYTES = 1 << 20
# Enough for about six million blobs.
_COUNTED_BUCKETS = 1 << 16

# A blob's name, offset and size.
_Place = tuple[str, int, int]
# The bytes of each chunk, by its name.
Chunks = dict[str, bytes | memoryview]


def fills_a_write(count: int, size: int) -> bool:
    return size >= _BYTES_IN_A_WRITE or count == _MAX_BLOBS_IN_A_WRITE


@dataclass
class Pack:
    """Only the holder of a pack writes to it, since writes to one file would wait for each other."""

    number: int
    path: str
    # No entry refers to anything past this.
    size: int = 0
    # A write may have come this far.
    end: int = 0
    # The blobs that its present holder has written.
    written: list[_Place] = field(default_factory=list)

    @property
    def kept_bytes(self) -> int:
        return sum(size for _, offset, size in self.written if offset < self.size)

    def write(self, chunks: Chunks) -> None:
        start = end = self.end
        pieces: list[bytes | memoryview] = []
        for name, chunk in chunks.items():
            length = len(chunk)
            if end % _ALIGNMENT and length >= _ALIGNED_FROM_BYTES:
                pieces.append(bytes(-end % _ALIGNMENT))
                end += -end % _ALIGNMENT
            pieces.append(chunk)
            self.written.append((name, end, length))
            end += length
        self.end = end
        write_at(self.path, start, pieces, end - start)

    def drop_unlisted(self) -> None:
        if self.size < self.end:
            with suppress(OSError):
                os.truncate(self.path, self.size)
        self.end, self.written = self.size, []


class PackWriter:
    def __init__(self, folder: str) -> None:
        self.id = os.urandom(8).hex()
        self.listed_bytes = 0
        self._folder = folder
        # Its file comes with the first pack, so that a run that stores nothing leaves none.
        self._index = Index(self.id, 0)
        self._index_path = self._path(self._index)
        self._pack_count = 0
        self._idle: list[Pack] = []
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

    @contextmanager
    def lending(self, size: int) -> Iterator[Pack]:
        """Lends a pack that has room for so many bytes. What is not listed at the end is removed."""
        pack = self._take_pack(size)
        try:
            yield pack
        finally:
            # On a full disk, the launch's record needs the room.
            pack.drop_unlisted()
            with self._lock:
                self._idle.append(pack)

    def list_blobs(self, pack: Pack) -> int:
        """Call this only if every write succeeded, so that a listed blob is whole.

        It returns the size of the blobs that no other thread listed first.
        """
        with self._lock:
            listed = self._list(pack, pack.written)
            self.listed_bytes += listed
            return listed

    def _take_pack(self, size: int) -> Pack:
        with self._lock:
            while self._idle:
                if (pack := self._idle.pop()).size + size <= MAX_PACK_BYTES:
                    return pack
            if not self._pack_count:
                write_whole(self._index_path, bytes(BUCKET_BYTES))
                self._marks, self._counts = bytearray(_MARK_BYTES), bytearray(_COUNTED_BUCKETS)
            pack = Pack(self._pack_count, f"{self._folder}/{self._index.pack_name(self._pack_count)}")
            append_private(pack.path, b"")
            self._pack_count += 1
            return pack

    def _list(self, pack: Pack, places: list[_Place]) -> int:
        """Most buckets cost one small write and no read."""
        marks, counts, seed, shift = self._marks, self._counts, self._index.seed, 64 - self._index.bits
        by_bucket: dict[int, list[_Place]] = defaultdict(list)
        # The buckets that may list one of these blobs already.
        doubtful = set()
        for place in places:
            number, mark = xxhash.xxh3_64_intdigest(bytes.fromhex(place[0]), seed) >> shift, hash(place[0])
            by_bucket[number].append(place)
            byte, bit = (mark >> 3) % _MARK_BYTES, 1 << (mark & 7)
            if marks[byte] & bit:
                doubtful.add(number)
            marks[byte] |= bit
        listed, overflow = 0, []
        file = self._open_index(os.O_RDWR)
        try:
            for number, new in by_bucket.items():
                is_counted = number < _COUNTED_BUCKETS
                count = counts[number] if is_counted else 0
                if not count or number in doubtful:
                    bucket = pack_index.read_bucket(file, number)
                    new[:] = [place for place in new if not pack_index.find(bucket, bytes.fromhex(place[0]))]
                    count = pack_index.entry_count(bucket)
                if count + len(new) > BUCKET_ENTRIES:
                    overflow += new
                    continue
                entries = b""
                for name, offset, size in new:
                    entries += pack_index.encode(bytes.fromhex(name), pack.number, offset, size)
                    # A write that fails may still leave the entries. So the bytes stay, and the bucket is counted anew.
                    pack.size = max(pack.size, offset + size)
                    listed += size
                if is_counted:
                    counts[number] = 0
                os.pwrite(file, entries, number * BUCKET_BYTES + count * ENTRY_BYTES)
                if is_counted:
                    counts[number] = count + len(new)
            if overflow:
                self._double(file)
        finally:
            os.close(file)
        return listed + (self._list(pack, overflow) if overflow else 0)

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

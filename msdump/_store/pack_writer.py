"""Appends blobs to packs that no other writer touches, so that runs and hosts need no lock between them.

No file stays open. A network file system shows a write to other hosts, and reports a full disk, only on closing.
"""

import errno
import os
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass

from msdump._store import pack_index
from msdump._store.files import append_private, write_at, write_pieces, write_whole
from msdump._store.pack_index import BUCKET_BYTES, MAX_BITS, Entry, Index

MAX_PACK_BYTES = 1 << 30
# The kernel copies a large blob at half the speed if it starts inside a cache line.
_ALIGNMENT = 64
_ALIGNED_FROM_BYTES = 4096
_MARK_BYTES = 1 << 20


@dataclass
class _Pack:
    number: int
    path: str
    size: int = 0


def _mark_of(digest: bytes) -> tuple[int, int]:
    return int.from_bytes(digest[:4], "little") % _MARK_BYTES, 1 << digest[4] % 8


class PackWriter:
    def __init__(self, folder: str) -> None:
        self.id = secrets.token_hex(8)
        self._folder = folder
        # Its file comes with the first pack, so that a run that stores nothing leaves none.
        self._index = Index(self.id, 0)
        self._pack_count = 0
        # Each thread takes a pack for itself, since writes to one file would wait for each other.
        self._idle: list[_Pack] = []
        # One bit for each blob, chosen by its name. A clear bit spares most new blobs a look into the index.
        self._marks = bytearray()
        # Guards the index and the fields above. Never held while a blob is written.
        self._lock = threading.Lock()

    def holds(self, digest: bytes) -> bool:
        byte, bit = _mark_of(digest)
        if not (self._marks and self._marks[byte] & bit):
            return False
        with self._lock:
            file = self._open_index(self._index, os.O_RDONLY)
            try:
                return bool(pack_index.find(pack_index.read_bucket(file, self._index.bucket_of(digest)), digest))
            finally:
                os.close(file)

    def add(self, digest: bytes, chunk: bytes | memoryview) -> bool:
        """False if another thread was faster. The bytes go in before their entry, so a listed blob is whole."""
        pack, is_listed = self._take_pack(len(chunk)), False
        offset = pack.size + (-pack.size % _ALIGNMENT if len(chunk) >= _ALIGNED_FROM_BYTES else 0)
        try:
            write_at(pack.path, offset, chunk)
            # A failure from here on may leave an entry behind, so its bytes are never used again.
            entry, is_listed = Entry(digest, pack.number, offset, len(chunk)), True
            with self._lock:
                byte, bit = _mark_of(digest)
                self._marks[byte] |= bit
                is_listed = self._list(entry)
        finally:
            if is_listed:
                pack.size = offset + len(chunk)
            else:
                # On a full disk, the launch's record needs the room.
                with suppress(OSError):
                    os.truncate(pack.path, pack.size)
            with self._lock:
                self._idle.append(pack)
        return is_listed

    def _take_pack(self, size: int) -> _Pack:
        with self._lock:
            while self._idle:
                if (pack := self._idle.pop()).size + size <= MAX_PACK_BYTES:
                    return pack
            if not self._pack_count:
                write_whole(self._path(self._index), bytes(BUCKET_BYTES))
                self._marks = bytearray(_MARK_BYTES)
            pack = _Pack(self._pack_count, f"{self._folder}/{self._index.pack_name(self._pack_count)}")
            append_private(pack.path, b"")
            self._pack_count += 1
            return pack

    def _list(self, entry: Entry) -> bool:
        while True:
            index = self._index
            file = self._open_index(index, os.O_RDWR)
            try:
                number = index.bucket_of(entry.digest)
                bucket = pack_index.read_bucket(file, number)
                if pack_index.find(bucket, entry.digest):
                    return False
                if (free := pack_index.first_free_slot(bucket)) is not None:
                    os.pwrite(file, entry.encode(), number * BUCKET_BYTES + free)
                    return True
                self._double(index, file)
            finally:
                os.close(file)

    def _double(self, index: Index, file: int) -> None:
        if index.bits == MAX_BITS:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), self._path(index))
        larger = Index(self.id, index.bits + 1)
        write_pieces(self._path(larger), index.doubled(file))
        self._index = larger
        os.unlink(self._path(index))  # noqa: PTH108

    def _open_index(self, index: Index, flags: int) -> int:
        return os.open(self._path(index), flags | os.O_NOFOLLOW)

    def _path(self, index: Index) -> str:
        return f"{self._folder}/{index.file_name}"

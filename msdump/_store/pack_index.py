"""The hash table, on disk, that says where in one writer's packs each blob lies.

It has no header, since damage to one would cost every blob: the file's name gives the writer and the table's size.
"""

import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from msdump._format import CHUNK_BYTES

BUCKET_BYTES = 4096
ENTRY_BYTES = 32
BUCKET_ENTRIES = BUCKET_BYTES // ENTRY_BYTES
MAX_BITS = 24

_FIELDS = struct.Struct("<16sIII")
_CHECKSUM = struct.Struct("<I")
_WHOLE_BUCKET = struct.Struct(f"{ENTRY_BYTES}s" * BUCKET_ENTRIES)
_FREE = bytes(ENTRY_BYTES)
_FILE_NAME = re.compile(r"([0-9a-f]{16})\.(0|[1-9][0-9]?)\.idx")


class Entry(NamedTuple):
    digest: bytes
    pack: int
    offset: int
    size: int

    def encode(self) -> bytes:
        return encode(*self)


class Index(NamedTuple):
    writer: str
    # It has 2 ** bits buckets.
    bits: int

    @staticmethod
    def named(file_name: str) -> "Index | None":
        match = _FILE_NAME.fullmatch(file_name)
        return Index(match[1], int(match[2])) if match and int(match[2]) <= MAX_BITS else None

    @property
    def file_name(self) -> str:
        return f"{self.writer}.{self.bits}.idx"

    def pack_name(self, number: int) -> str:
        return f"{self.writer}.{number}.pack"

    @property
    def seed(self) -> int:
        return int(self.writer, 16)

    def bucket_of(self, digest: bytes) -> int:
        """Seeded, so that no data can be prepared to fill one bucket."""
        return xxhash.xxh3_64_intdigest(digest, self.seed) >> (64 - self.bits)

    def doubled(self, file: int) -> Iterator[bytes]:
        """The buckets of the table with one more bit. Each old one splits into two neighbours."""
        seed, next_bit = self.seed, 1 << (63 - self.bits)
        for number in range(1 << self.bits):
            low: list[bytes] = []
            high: list[bytes] = []
            for entry in used_entries(read_bucket(file, number)):
                (high if xxhash.xxh3_64_intdigest(entry[:16], seed) & next_bit else low).append(entry)
            yield b"".join(low).ljust(BUCKET_BYTES, b"\0") + b"".join(high).ljust(BUCKET_BYTES, b"\0")


def encode(digest: bytes, pack: int, offset: int, size: int) -> bytes:
    fields = _FIELDS.pack(digest, pack, offset, size)
    return fields + _CHECKSUM.pack(zlib.crc32(fields))


def read_bucket(file: int, number: int) -> bytes:
    return os.pread(file, BUCKET_BYTES, number * BUCKET_BYTES)


def used_entries(bucket: bytes) -> list[bytes]:
    if len(bucket) == BUCKET_BYTES:
        entries: Iterable[bytes] = _WHOLE_BUCKET.unpack(bucket)
    else:
        entries = (bucket[at : at + ENTRY_BYTES] for at in range(0, len(bucket), ENTRY_BYTES))
    return [entry for entry in entries if entry != _FREE]


def entry_count(bucket: bytes) -> int:
    """An entry may end in zeros, but never has as many as a free place."""
    at = bucket.find(_FREE)
    return BUCKET_ENTRIES if at < 0 else -(-at // ENTRY_BYTES)


def decode(data: bytes) -> Entry | None:
    """Returns None if the entry is damaged."""
    if len(data) < ENTRY_BYTES:
        return None
    entry = Entry._make(_FIELDS.unpack_from(data))
    return entry if entry.encode() == data and entry.size <= CHUNK_BYTES else None


def find(bucket: bytes, digest: bytes) -> Entry | None:
    at = bucket.find(digest)
    return None if at < 0 else decode(bucket[at : at + ENTRY_BYTES])


def is_sound(bucket: bytes) -> bool:
    return len(bucket) == BUCKET_BYTES and all(map(decode, used_entries(bucket)))

"""Reads the journal that the recorder writes in one process."""

import io
import itertools
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msdump._journal.protocol import RECORD_HEADER, SEGMENT_HEADER, Segment
from msdump._journal.record_fields import FIELDS, field_names
from msdump._mirror.fields import Fields

# A call's number or a notice. The field `outcome` has the status in its low half, and the decision above.
Record = tuple[int, Fields]

# Small enough for its records to stay in the cache.
_BATCH_BYTES = 1 << 16


# How to read the records that have one id and one set of changed fields: the id, the names of those fields, what
# reads them and their size, the names of the lengths, and the fields of the last record with that id.
_Shape = tuple[int, list[str], Callable[[bytes, int], tuple[int, ...]], int, list[str], Fields]


class _Decoder:
    def __init__(self) -> None:
        self._last: dict[int, Fields] = {}
        self._shapes: dict[int, _Shape] = {}

    def decode(self, data: bytes) -> tuple[list[Record], int]:
        """This is the busiest loop in msdump, so it avoids repeated lookups."""
        records: list[Record] = []
        offset, end = 0, len(data)
        read_header, header_size, shapes = RECORD_HEADER.unpack_from, RECORD_HEADER.size, self._shapes
        while (cursor := offset + header_size) <= end:
            size, tag = read_header(data, offset)
            if offset + size > end:
                break
            number, changed, read_words, words_size, blobs, last = shapes.get(tag) or self._new_shape(tag)
            if changed:
                last.update(zip(changed, read_words(data, cursor)))  # noqa: B905
                cursor += words_size
            fields = last.copy()
            for name in blobs:
                fields[name] = data[cursor : (cursor := cursor + length)] if (length := last[name]) else b""
            records.append((number, fields))
            offset += size
        return records, offset

    def _new_shape(self, tag: int) -> _Shape:
        number = tag & 0xFF
        names = field_names(number)
        changed = [name for bit, name in enumerate(names, 8) if tag >> bit & 1]
        blobs = [field[1:] for field in FIELDS[number] if field.startswith("*")]
        last = self._last.setdefault(number, dict.fromkeys(names, 0))
        words = struct.Struct(f"<{len(changed)}Q")
        self._shapes[tag] = (number, changed, words.unpack_from, words.size, blobs, last)
        return self._shapes[tag]


def journal_ids(folder: Path) -> list[int]:
    return sorted(int(path.stem) for path in folder.glob("*.0"))


class JournalReader:
    def __init__(self, folder: Path, journal_id: int) -> None:
        self.position = 0
        # The recorder could not go on writing, so the process's later calls are lost.
        self.abandoned = False
        # Text, since a dumped launch waits for two reads, and joining a Path would double their time.
        self._prefix = f"{folder}/{journal_id}"
        self._segment = 0
        self._offset = 0
        self._file: io.FileIO | None = None
        self._decoder = _Decoder()

    def read(self) -> list[Record]:
        """The next batch of records; empty when there are none yet. Finished segments are deleted."""
        while not self.abandoned:
            file = self._current()
            # The state is read first: once it says full, the length is final.
            state = self._header(file.fileno())[1]
            if available := self._header(file.fileno())[0] - self._offset:
                return self._read_batch(file.fileno(), available)
            if state == Segment.OPEN:
                break
            Path(file.name).unlink(missing_ok=True)
            self.close()
            self.abandoned = state == Segment.ABANDONED
            self._segment += 1
            self._offset = 0
        return []

    def end(self) -> int:
        """The position that the recorder has reached."""
        end = self.position - self._offset
        with suppress(FileNotFoundError):
            end += self._header(self._current().fileno())[0]
            for segment in itertools.count(self._segment + 1):
                with self._open(segment) as file:
                    end += self._header(file.fileno())[0]
        return end

    def close(self) -> None:
        """The next read opens the file again."""
        if self._file:
            self._file.close()
            self._file = None

    def _current(self) -> io.FileIO:
        """Returns the current segment. It stays open, so that it can be read even if TMPDIR is deleted."""
        self._file = self._file or self._open(self._segment)
        return self._file

    def _open(self, segment: int) -> io.FileIO:
        return io.FileIO(f"{self._prefix}.{segment}")

    @staticmethod
    def _header(file: int) -> tuple[int, int]:
        # A segment is empty for a moment after it is created.
        used, state = SEGMENT_HEADER.unpack(os.pread(file, SEGMENT_HEADER.size, 0).ljust(SEGMENT_HEADER.size, b"\0"))
        return used, state

    def _read_batch(self, file: int, available: int) -> list[Record]:
        start = SEGMENT_HEADER.size + self._offset
        first_size = RECORD_HEADER.unpack(os.pread(file, RECORD_HEADER.size, start))[0]
        records, used = self._decoder.decode(os.pread(file, min(available, max(first_size, _BATCH_BYTES)), start))
        self._offset += used
        self.position += used
        return records

"""One process's launch records, found through its index."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._store.deflation import MAX_LINE_BYTES, inflated
from msdump._store.files import MAX_JSON_BYTES, open_inside
from msdump._store.records import flaw_in
from msdump._store.rows import StoredRows, read_rows
from msdump._store.templates import Descriptions, Kind, ListedLaunch, read_kind
from msdump._units import format_size

# A row has its time, which is not deflated.
LEAST_BYTES_PER_LAUNCH = 8
CUT_SHORT = "it ends before a line that the index lists"

_ANOTHER_LAUNCH = "the index points to the line of another launch"
_ANOTHER_TIME = "a line and the index give different times"
_NOT_BEFORE = "a line refers to a line that does not come before it"
_MAX_CACHED_MODELS = 4096
_MAX_CACHED_BASES = 1024
_ENTRY_BYTES = fmt.INDEX_ENTRY.size
_decode_launch = msgspec.json.Decoder(fmt.LaunchRecord).decode
_decode_repeat = msgspec.json.Decoder(fmt.Repeat).decode
_decode_deflated = msgspec.json.Decoder(fmt.Deflated).decode

_Entry = tuple[int, ...]
_Model = TypeVar("_Model")


class _BadLine(str):
    """A problem with a line that affects all its launches, so that the line need not be read again for each row."""


@dataclass
class Models:
    """The records that later lines refer to, or why they cannot be read, by number. It outlives the open files."""

    repeated: dict[int, fmt.LaunchRecord | str] = field(default_factory=dict)
    kinds: dict[int, Kind | str] = field(default_factory=dict)
    descriptions: Descriptions = field(default_factory=Descriptions)


class Lines:
    def __init__(self, folder: Path, index: BinaryIO, lines: BinaryIO, models: Models) -> None:
        self._folder = folder
        self._index = index
        self._lines = lines
        self._models = models
        self._bases: dict[int, bytes | str] = {}
        # The line of rows that was read last, and where it is.
        self._rows: StoredRows | str = ""
        self._rows_at: _Entry = ()
        self._size = os.fstat(lines.fileno()).st_size
        # An index can lead to one long line again and again.
        self._spare_bytes = 4 * self._size
        self._damaged = f"{folder / fmt.LAUNCHES_FILE} is damaged: "

    def record(self, number: int) -> fmt.LaunchRecord | ListedLaunch | str:
        """The record, or what is wrong with it."""
        if isinstance(entry := self._entry(number), str):
            return entry
        if entry[:3] != self._rows_at:
            line = self._line(entry, number)
            if isinstance(line, fmt.Repeat):
                return self._repeat(line)
            if isinstance(line, fmt.LaunchRecord):
                line.template = None
                return line
            if isinstance(line, str) and not isinstance(line, _BadLine):
                return line
            self._rows_at, self._rows = entry[:3], line
        return self._rows if isinstance(self._rows, str) else self._row(self._rows, number, entry[3])

    def _row(self, rows: StoredRows, number: int, time_ns: int) -> ListedLaunch | str:
        if number not in rows.numbers:
            return self._damaged + _ANOTHER_LAUNCH
        position = number - rows.numbers.start
        row = rows.rows[position]
        if rows.times[position] != time_ns:
            return self._damaged + _ANOTHER_TIME
        if row.template >= number:
            return self._damaged + _NOT_BEFORE
        kind = self._models.kinds.get(row.template) or self._kind(row.template)
        if isinstance(kind, str):
            return kind
        if flaw := kind.flaw_in(row):
            return self._damaged + flaw
        return ListedLaunch(kind, rows, position, self._models.descriptions)

    def _kind(self, number: int) -> Kind | str:
        kind: Kind | str
        if isinstance(model := self._model(number), str):
            kind = model
        elif isinstance(kind := read_kind(model), str):
            kind = f"{self._damaged}launch {number} cannot be the template of later launches: {kind}"
        return _cached(self._models.kinds, number, kind)

    def _repeat(self, line: fmt.Repeat) -> fmt.LaunchRecord | str:
        repeated = self._models.repeated
        model = repeated.get(line.like) or _cached(repeated, line.like, self._model(line.like))
        if isinstance(model, str):
            return model
        record = line.applied_to(model)
        is_like_model = not (abs(line.time_ns) >> 64 or (model.block and len(line.data) < len(model.block.data)))
        return record if is_like_model or not (flaw := flaw_in(record)) else self._damaged + flaw

    def _model(self, number: int) -> fmt.LaunchRecord | str:
        entry = self._entry(number)
        model = entry if isinstance(entry, str) else self._line(entry, number)
        if isinstance(model, str) or (isinstance(model, fmt.LaunchRecord) and not model.dump):
            return model
        self._spare_bytes -= int(entry[1])
        return f"{self._damaged}launch {number} cannot be repeated by a later launch"

    def _line(self, entry: _Entry, number: int) -> fmt.LaunchRecord | fmt.Repeat | StoredRows | str:
        if isinstance(line := self._stored(entry, MAX_JSON_BYTES), str):
            return line
        whole = self._inflated(line, number) if line.startswith(fmt.DEFLATED_PREFIX) else line
        if isinstance(whole, str):
            self._spare_bytes -= len(line)
            return whole
        found = read_rows(line) if line.startswith(fmt.ROWS_PREFIX) else _decoded(whole, number)
        if isinstance(found, StoredRows):
            self._spare_bytes -= len(line) * (number not in found.numbers)
        # The checksum does not cover the index's copy of the time, which orders the launches of several processes.
        elif not isinstance(found, str) and entry[2] and found.time_ns != entry[3]:
            found = _ANOTHER_TIME
        if isinstance(found, str):
            self._spare_bytes -= len(line)
            return _BadLine(self._damaged + found) if line.startswith(fmt.ROWS_PREFIX) else self._damaged + found
        return found

    def _entry(self, number: int) -> _Entry | str:
        self._index.seek(number * _ENTRY_BYTES)
        entry = self._index.read(_ENTRY_BYTES)
        return fmt.INDEX_ENTRY.unpack(entry) if len(entry) == _ENTRY_BYTES else shrunk(self._folder)

    def _stored(self, entry: _Entry | str, limit: int) -> bytes | str:
        if isinstance(entry, str):
            return entry
        start, size, checksum, _ = entry
        if size > limit:
            return f"{self._damaged}a line is longer than the limit of {format_size(limit)}"
        if start + size > self._size:
            return self._damaged + CUT_SHORT
        if self._spare_bytes < 0:
            return f"{self._damaged}many entries of its index point to the same bytes"
        self._lines.seek(start)
        line = self._lines.readline(size)
        if checksum and zlib.crc32(line) != checksum:
            self._spare_bytes -= len(line)
            return _BadLine(f"{self._damaged}a line does not match its checksum")
        return line

    def _inflated(self, line: bytes, number: int) -> bytes | str:
        try:
            deflated = _decode_deflated(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return self._damaged + str(error)[:200]
        if deflated.base >= number:
            return self._damaged + _NOT_BEFORE
        if deflated.base not in self._bases:
            if len(self._bases) == _MAX_CACHED_BASES:
                self._bases.clear()
            self._bases[deflated.base] = self._stored(self._entry(deflated.base), MAX_LINE_BYTES)
        if isinstance(base := self._bases[deflated.base], str):
            return base
        limit = format_size(MAX_LINE_BYTES)
        return (
            inflated(deflated.data, base) or f"{self._damaged}a line cannot be decompressed within the limit of {limit}"
        )

    def has_more_after(self, number: int) -> bool:
        # A damaged entry says nothing of where the lines end.
        if isinstance(entry := self._entry(number), str) or isinstance(line := self._line(entry, number), str):
            return False
        has_more_rows = isinstance(line, StoredRows) and number in line.numbers[:-1]
        return has_more_rows or entry[0] + entry[1] + 1 < self._size


def _cached(cache: dict[int, _Model], number: int, model: _Model) -> _Model:
    if len(cache) == _MAX_CACHED_MODELS:
        cache.clear()
    cache[number] = model
    return model


def _decoded(line: bytes, number: int) -> fmt.LaunchRecord | fmt.Repeat | str:
    try:
        record = _decode_repeat(line) if line.startswith(fmt.REPEAT_PREFIX) else _decode_launch(line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return str(error)[:200]
    except RecursionError:
        return "a line nests too deeply"
    if record.number != number:
        return _ANOTHER_LAUNCH
    if isinstance(record, fmt.Repeat):
        return record if record.like < number else "a line repeats a line that does not come before it"
    return flaw_in(record) or record


def shrunk(folder: Path) -> str:
    return f"{folder / fmt.INDEX_FILE} has shrunk since the capture was opened: open it again"


@contextmanager
def open_lines(root: Path, folder: Path, models: Models) -> Iterator[Lines]:
    with open_inside(root, folder / fmt.INDEX_FILE) as index, open_inside(root, folder / fmt.LAUNCHES_FILE) as lines:
        yield Lines(folder, index, lines, models)


def has_unlisted_lines(root: Path, folder: Path) -> bool:
    """Whether anything follows the last line that the index lists. After a run has ended, nothing should."""
    if not size_of(folder / fmt.LAUNCHES_FILE):
        return False
    if not (count := size_of(folder / fmt.INDEX_FILE) // _ENTRY_BYTES):
        return True
    try:
        with open_lines(root, folder, Models()) as lines:
            return lines.has_more_after(count - 1)
    except MsdumpError:
        return False


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0

"""One process's launch records, found through its index."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._store.deflation import MAX_LINE_BYTES, inflated
from msdump._store.files import MAX_JSON_BYTES, open_inside
from msdump._store.records import flaw_in
from msdump._units import format_size

SHORTEST_LINE = len(msgspec.json.encode(fmt.Repeat(0, 0, 0)))
CUT_SHORT = "it ends before a line that the index lists"

_MAX_CACHED_MODELS = 4096
_MAX_CACHED_BASES = 1024
_ENTRY_BYTES = fmt.INDEX_ENTRY.size
_decode_launch = msgspec.json.Decoder(fmt.LaunchRecord).decode
_decode_repeat = msgspec.json.Decoder(fmt.Repeat).decode
_decode_deflated = msgspec.json.Decoder(fmt.Deflated).decode

# The records that Repeat lines stand for, or why they cannot be read, by number.
Models = dict[int, fmt.LaunchRecord | str]


class Lines:
    def __init__(self, folder: Path, index: BinaryIO, lines: BinaryIO, models: Models) -> None:
        self._folder = folder
        self._index = index
        self._lines = lines
        self._models = models
        self._bases: dict[int, bytes | str] = {}
        self._size = os.fstat(lines.fileno()).st_size
        # An index can lead to one long line again and again.
        self._spare_bytes = 4 * self._size
        self._damaged = f"{folder / fmt.LAUNCHES_FILE} is damaged: "

    def record(self, number: int) -> fmt.LaunchRecord | str:
        """The record, or what is wrong with it."""
        line = self._line(number)
        if not isinstance(line, fmt.Repeat):
            return line
        model = self._models.get(line.like) or self._model(line.like)
        if isinstance(model, str):
            return model
        record = line.applied_to(model)
        is_like_model = not (abs(line.time_ns) >> 64 or (model.block and len(line.data) < len(model.block.data)))
        return record if is_like_model or not (flaw := flaw_in(record)) else self._damaged + flaw

    def _model(self, number: int) -> fmt.LaunchRecord | str:
        model = self._line(number)
        if isinstance(model, fmt.Repeat) or (isinstance(model, fmt.LaunchRecord) and model.dump):
            model = f"{self._damaged}no launch can be like launch {number}"
        if len(self._models) == _MAX_CACHED_MODELS:
            self._models.clear()
        self._models[number] = model
        return model

    def _line(self, number: int) -> fmt.LaunchRecord | fmt.Repeat | str:
        if isinstance(stored := self._stored(number, MAX_JSON_BYTES), str):
            return stored
        line, time_ns = stored
        whole = self._inflated(line, number) if line.startswith(fmt.DEFLATED_PREFIX) else line
        if isinstance(whole, str):
            self._spare_bytes -= len(line)
            return whole
        found = _decoded(whole, number)
        # The checksum does not cover the index's copy of the time, which orders the launches of several processes.
        if not isinstance(found, str) and time_ns is not None and found.time_ns != time_ns:
            found = "a line and the index give different times"
        if isinstance(found, str):
            self._spare_bytes -= len(line)
            return self._damaged + found
        return found

    def _stored(self, number: int, limit: int) -> tuple[bytes, int | None] | str:
        """The line and, if the entry has a checksum, its time."""
        self._index.seek(number * _ENTRY_BYTES)
        if len(entry := self._index.read(_ENTRY_BYTES)) < _ENTRY_BYTES:
            return shrunk(self._folder)
        start, size, checksum, time_ns = fmt.INDEX_ENTRY.unpack(entry)
        if size > limit:
            return f"{self._damaged}a line is longer than the limit of {format_size(limit)}"
        if start + size > self._size:
            return self._damaged + CUT_SHORT
        if self._spare_bytes < 0:
            return f"{self._damaged}its index leads to the same bytes again and again"
        self._lines.seek(start)
        line = self._lines.readline(size)
        if checksum and zlib.crc32(line) != checksum:
            self._spare_bytes -= len(line)
            return f"{self._damaged}a line does not match its checksum"
        return line, time_ns if checksum else None

    def _inflated(self, line: bytes, number: int) -> bytes | str:
        try:
            deflated = _decode_deflated(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return self._damaged + str(error)[:200]
        if deflated.base >= number:
            return f"{self._damaged}a line builds on one that does not come before it"
        if deflated.base not in self._bases:
            if len(self._bases) == _MAX_CACHED_BASES:
                self._bases.clear()
            stored = self._stored(deflated.base, MAX_LINE_BYTES)
            self._bases[deflated.base] = stored if isinstance(stored, str) else stored[0]
        if isinstance(base := self._bases[deflated.base], str):
            return base
        limit = format_size(MAX_LINE_BYTES)
        return inflated(deflated.data, base) or f"{self._damaged}a line does not inflate within the limit of {limit}"

    def has_more_after(self, number: int) -> bool:
        # A damaged entry says nothing of where the lines end.
        stored = self._stored(number, MAX_JSON_BYTES)
        end = self._lines.tell()
        return not isinstance(stored, str) and end + 1 < self._size and not isinstance(self._line(number), str)


def _decoded(line: bytes, number: int) -> fmt.LaunchRecord | fmt.Repeat | str:
    try:
        record = _decode_repeat(line) if line.startswith(fmt.REPEAT_PREFIX) else _decode_launch(line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return str(error)[:200]
    except RecursionError:
        return "a line nests too deeply"
    if record.number != number:
        return "the index leads to the line of another launch"
    if isinstance(record, fmt.Repeat):
        return record if record.like < number else "a line repeats one that does not come before it"
    return flaw_in(record) or record


def shrunk(folder: Path) -> str:
    return f"{folder / fmt.INDEX_FILE} has shrunk since the capture was opened: open it again"


@contextmanager
def open_lines(root: Path, folder: Path, models: Models) -> Iterator[Lines]:
    with open_inside(root, folder / fmt.INDEX_FILE) as index, open_inside(root, folder / fmt.LAUNCHES_FILE) as lines:
        yield Lines(folder, index, lines, models)


def has_unlisted_lines(root: Path, folder: Path) -> bool:
    """Whether anything follows the last line that the index lists. Only a run that has ended leaves nothing there."""
    if not size_of(folder / fmt.LAUNCHES_FILE):
        return False
    if not (count := size_of(folder / fmt.INDEX_FILE) // _ENTRY_BYTES):
        return True
    try:
        with open_lines(root, folder, {}) as lines:
            return lines.has_more_after(count - 1)
    except MsdumpError:
        return False


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0

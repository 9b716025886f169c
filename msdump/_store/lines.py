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
from msdump._store.files import MAX_JSON_BYTES, open_inside
from msdump._store.records import flaw_in

SHORTEST_LINE = len(msgspec.json.encode(fmt.Repeat(0, 0, 0)))
CUT_SHORT = "it ends before a line that the index lists"

_MAX_CACHED_MODELS = 4096
_ENTRY_BYTES = fmt.INDEX_ENTRY.size
_decode_launch = msgspec.json.Decoder(fmt.LaunchRecord).decode
_decode_repeat = msgspec.json.Decoder(fmt.Repeat).decode

# The records that Repeat lines stand for, or why they cannot be read, by number.
Models = dict[int, fmt.LaunchRecord | str]


class Lines:
    def __init__(self, folder: Path, index: BinaryIO, lines: BinaryIO, models: Models) -> None:
        self._folder = folder
        self._index = index
        self._lines = lines
        self._models = models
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
        self._index.seek(number * _ENTRY_BYTES)
        if len(entry := self._index.read(_ENTRY_BYTES)) < _ENTRY_BYTES:
            return shrunk(self._folder)
        start, size, checksum, time_ns = fmt.INDEX_ENTRY.unpack(entry)
        if size > MAX_JSON_BYTES:
            return f"{self._damaged}a line is longer than the limit of {MAX_JSON_BYTES >> 20} MiB"
        if start + size > self._size:
            return self._damaged + CUT_SHORT
        if self._spare_bytes < 0:
            return f"{self._damaged}its index leads to the same bytes again and again"
        self._lines.seek(start)
        line = self._lines.readline(size)
        found = _decoded(line, number, checksum)
        # The checksum does not cover the index's copy of the time, which orders the launches of several processes.
        if not isinstance(found, str) and checksum and found.time_ns != time_ns:
            found = "a line and the index give different times"
        if isinstance(found, str):
            self._spare_bytes -= len(line)
            return self._damaged + found
        return found


def _decoded(line: bytes, number: int, checksum: int) -> fmt.LaunchRecord | fmt.Repeat | str:
    if checksum and zlib.crc32(line) != checksum:
        return "a line does not match its checksum"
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
    if not (size := size_of(folder / fmt.LAUNCHES_FILE)):
        return False
    if not (count := size_of(folder / fmt.INDEX_FILE) // _ENTRY_BYTES):
        return True
    try:
        with open_lines(root, folder, {}) as lines:
            # A damaged entry says nothing of where the lines end.
            return not isinstance(lines._line(count - 1), str) and lines._lines.tell() + 1 < size
    except MsdumpError:
        return False


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0

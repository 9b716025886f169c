"""When each profiled kernel ran. Times arrive after their launch's record, so they have a file of their own."""

import struct
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._store.files import open_inside

_ENTRIES_PER_PAGE = 4096
_ALL_BITS = (1 << 64) - 1


class Timing(NamedTuple):
    # Unix time.
    start_ns: int
    duration_ns: int


def _checksum(number: Any, start: Any, duration: Any) -> Any:
    """Accepts integers or arrays. A listing checks millions of entries, and one CRC call for each would be slow."""
    first, second, third = fmt.TIMING_FACTORS
    return ((number + 1) * first + start * second + duration * third) & _ALL_BITS


def encode_timing(number: int, start: int, duration: int) -> bytes:
    return fmt.TIMING_ENTRY.pack(number, start, duration, _checksum(number, start, duration))


class Timings:
    def __init__(self, root: Path, folder: Path, launch_count: int) -> None:
        self._root = root
        self._folder = folder
        self._launch_count = launch_count
        self._skips_damage = False
        # The last one read, and its number.
        self._page = (b"", -1)

    @cached_property
    def _is_version_1(self) -> bool:
        return (self._folder / fmt.VERSION_1_TIMINGS_FILE).exists()

    @cached_property
    def path(self) -> Path:
        return self._folder / (fmt.VERSION_1_TIMINGS_FILE if self._is_version_1 else fmt.TIMINGS_FILE)

    @cached_property
    def exist(self) -> bool:
        return self.path.exists()

    @property
    def _entry(self) -> struct.Struct:
        return fmt.VERSION_1_TIMING_ENTRY if self._is_version_1 else fmt.TIMING_ENTRY

    def drop_if_unreadable(self) -> str | None:
        """Returns the reason. The launches whose times are damaged then have none."""
        try:
            if self.exist and self._is_version_1:
                self._read_page(0)
            # The first look may have met an entry that was half written.
            elif self.exist and self._has_damage() and self._has_damage():
                self._skips_damage = True
                return self._damaged
        except MsdumpError as error:
            self.exist = False
            return str(error)
        return None

    def _has_damage(self) -> bool:
        if self._launch_count > _ENTRIES_PER_PAGE:
            return self.count(self._launch_count)[1] > 0
        # One page takes less time than importing NumPy.
        page, size = self._read_page(0), fmt.TIMING_ENTRY.size
        entries = (
            page[number * size : (number + 1) * size] for number in range(min(len(page) // size, self._launch_count))
        )
        return any(
            any(entry) and entry != encode_timing(number, *fmt.TIMING_ENTRY.unpack(entry)[1:3])
            for number, entry in enumerate(entries)
        )

    def count(self, launch_count: int) -> tuple[int, int]:
        """How many of the first launches have a sound entry, and how many a damaged one."""
        import numpy as np

        sound = damaged = 0
        for first in range(0, launch_count, _ENTRIES_PER_PAGE):
            page = self._read_page(first // _ENTRIES_PER_PAGE)
            if not (held := min(len(page) // fmt.TIMING_ENTRY.size, launch_count - first)):
                break
            number, start, duration, checksum = np.frombuffer(page, "<u8", held * 4).reshape(held, 4).T
            is_sound = number == np.arange(first, first + held, dtype=np.uint64)
            is_sound &= checksum == _checksum(number, start, duration)
            sound += int(is_sound.sum())
            damaged += int((~is_sound & ((number | start | duration | checksum) != 0)).sum())
        return sound, damaged

    def find(self, number: int) -> Timing | None:
        if not self.exist:
            return None
        wanted, position = divmod(number, _ENTRIES_PER_PAGE)
        page, held = self._page
        if held != wanted:
            page = self._read_page(wanted)
            self._page = (page, wanted)
        entry = self._entry
        if len(page) < (position + 1) * entry.size or not any(fields := entry.unpack_from(page, position * entry.size)):
            return None
        if self._is_version_1:
            return Timing(*fields)
        listed, start, duration, checksum = fields
        if listed == number and checksum == _checksum(number, start, duration):
            return Timing(start, duration) if start or duration else None
        if self._skips_damage:
            return None
        raise MsdumpError(self._damaged)

    @property
    def _damaged(self) -> str:
        return f"{self.path} is damaged: a kernel's time does not match its checksum"

    def _read_page(self, number: int) -> bytes:
        size = _ENTRIES_PER_PAGE * self._entry.size
        with open_inside(self._root, self.path) as file:
            file.seek(number * size)
            return file.read(size)

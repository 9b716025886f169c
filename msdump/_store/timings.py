"""When each profiled kernel ran. Times arrive after their launch's record, so they have a file of their own."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msdump._errors import MsdumpError
from msdump._format import TIMING_ENTRY
from msdump._store.files import open_inside

_PAGE_BYTES = 4096 * TIMING_ENTRY.size


class Timing(NamedTuple):
    # Unix time.
    start_ns: int
    duration_ns: int


class Timings:
    def __init__(self, root: Path, path: Path) -> None:
        self._root = root
        self._path = path
        # The last one read, and its number.
        self._page = (b"", -1)

    @cached_property
    def exist(self) -> bool:
        return self._path.exists()

    def drop_if_unreadable(self) -> str | None:
        """Returns the reason. The launches then have no times."""
        try:
            self.find(0)
        except MsdumpError as error:
            self.exist = False
            return str(error)
        return None

    def find(self, number: int) -> Timing | None:
        if not self.exist:
            return None
        wanted, offset = divmod(number * TIMING_ENTRY.size, _PAGE_BYTES)
        page, held = self._page
        if held != wanted:
            with open_inside(self._root, self._path) as file:
                file.seek(wanted * _PAGE_BYTES)
                page = file.read(_PAGE_BYTES)
            self._page = (page, wanted)
        if len(page) < offset + TIMING_ENTRY.size:
            return None
        start, duration = TIMING_ENTRY.unpack_from(page, offset)
        return Timing(start, duration) if start or duration else None

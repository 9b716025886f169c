"""`msdump.Capture`."""

import os
from collections.abc import Iterator, Sequence
from typing import overload

from msdump._api.launch import Launch
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._units import counted


class Capture:
    """The launches in a capture folder, as it was when opened.

    `config` is a session file whose signatures replace those used at capture time.
    """

    def __init__(self, path: str | os.PathLike[str], config: str | os.PathLike[str] | None = None) -> None:
        self._stored = StoredCapture(path, config)
        self.path = self._stored.path
        self.launches: Sequence[Launch] = _Launches(self._stored.launches)

    def __repr__(self) -> str:
        return f"<Capture {self.path}: {counted(len(self.launches), 'launch')}>"

    def launch(self, launch_id: str | int) -> Launch:
        """Finds `PROCESS:NUMBER` or `PROCESS:NUMBER@EXECUTION`. The bare number will do when one process launched."""
        return Launch(self._stored.launch(launch_id))


class _Launches(Sequence[Launch]):
    def __init__(self, stored: Sequence[StoredLaunch]) -> None:
        self._stored = stored

    def __len__(self) -> int:
        return len(self._stored)

    def __iter__(self) -> Iterator[Launch]:
        return map(Launch, self._stored)

    def __reversed__(self) -> Iterator[Launch]:
        return map(Launch, reversed(self._stored))

    @overload
    def __getitem__(self, index: int) -> Launch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Launch]: ...
    def __getitem__(self, index: int | slice) -> Launch | list[Launch]:
        return list(map(Launch, self._stored[index])) if isinstance(index, slice) else Launch(self._stored[index])

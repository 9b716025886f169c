"""`msdump.Capture`."""

import os

from msdump._api.launch import Launch
from msdump._api.launches import Launches
from msdump._errors import MsdumpError
from msdump._store.capture import StoredCapture
from msdump._units import counted


class Capture:
    """The launches in a capture folder, as it was when opened.

    `config` is a session file whose signatures replace those used at capture time.
    """

    def __init__(self, path: str | os.PathLike[str], config: str | os.PathLike[str] | None = None) -> None:
        self._stored = StoredCapture(path, config)
        self.path = self._stored.path
        self.launches = Launches(self._stored)

    def __repr__(self) -> str:
        return f"<Capture {self.path}: {counted(len(self.launches), 'launch')}>"

    def launch(self, launch_id: str | int | None = None) -> Launch:
        """Finds `PROCESS:NUMBER` or `PROCESS:NUMBER@EXECUTION`. The number is enough if only one process launched.

        Without an id it gives the only launch, or the only one that was dumped.
        """
        if launch_id is not None:
            return Launch(self._stored.launch(launch_id))
        found = self.launches[:] if len(self.launches) == 1 else self.launches.filter(dumped=True)[:2]
        if len(found) == 1:
            return found[0]
        if not found:
            raise MsdumpError(f"{self.path} has no dumped launch: `msdump ls` gives the reasons")
        raise MsdumpError(
            f"{self.path} has several dumped launches: choose one of them, for example "
            f'capture.launch("{found[0].id}"), or replay them all with msdump.replay_all(capture)'
        )


AnyCapture = Capture | str | os.PathLike[str]


def opened(capture: AnyCapture) -> Capture:
    if not isinstance(capture, Capture | str | os.PathLike):
        raise MsdumpError(f"{capture!r} is not a capture: give a Capture, or the path of its folder")
    return capture if isinstance(capture, Capture) else Capture(capture)

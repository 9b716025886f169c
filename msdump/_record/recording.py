"""What the processes of one run share."""

import socket
import threading
from collections.abc import Callable
from pathlib import Path

from msdump._config.settings import Settings
from msdump._mirror.binaries import Image
from msdump._record.tally import Tally
from msdump._store.blobs import content_hash
from msdump._store.writer import CaptureWriter


class Recording:
    def __init__(
        self,
        settings: Settings,
        writer: CaptureWriter,
        work: Path,
        progress: Callable[[str], None],
        *,
        attached: bool = False,
    ) -> None:
        # The program was running already, so its earlier calls are in no journal.
        self.attached = attached
        self.settings = settings
        self.writer = writer
        self.progress = progress
        self.host = socket.gethostname()
        self.tally = Tally()
        # Guards the mirrors, the tally and the records. Never held while waiting for a target.
        self.lock = threading.RLock()
        self.journal_folder = work / "journal"
        self._image_folder = work / "images"
        self.journal_folder.mkdir()
        self._image_folder.mkdir()
        self._recording_flag = self.journal_folder / "recording"
        self._recording_flag.touch()

    def stop_recorders(self) -> None:
        """A recorder looks for the flag whenever it needs a new segment, and stands down if it is gone."""
        self._recording_flag.unlink(missing_ok=True)

    def keep_image(self, data: bytes) -> Image:
        """A framework loads hundreds of binaries; only those of dumped launches go into the capture."""
        name = content_hash(data)
        path = self._image_folder / name
        if not path.exists():
            path.write_bytes(data)
        return Image(name, path.read_bytes)

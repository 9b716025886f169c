"""What the processes of one run share."""

import fcntl
import gc
import os
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from msdump._config.settings import Settings
from msdump._inject import work_folder
from msdump._mirror.binaries import Image
from msdump._record.kinds import Kinds
from msdump._record.run_stats import RunStats
from msdump._store.blobs import content_hash
from msdump._store.files import write_whole
from msdump._store.writer import CaptureWriter

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_SECONDS_BETWEEN_THREAD_SWITCHES = 0.0002


def _tune_interpreter() -> None:
    # Records come and go by the million, and at Python's own pace the collector takes a quarter of the time.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # After each system call, a thread that writes or answers waits at most this long for one that computes.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)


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
        _tune_interpreter()
        # The program was running already, so its earlier calls are in no journal.
        self.attached = attached
        self.settings = settings
        self.writer = writer
        self.progress = progress
        self.host = socket.gethostname()
        self.run_stats = RunStats(profiled=settings.profile)
        self.kinds = Kinds()
        # Guards the mirrors, the counts and the records. Never held while waiting for a target.
        self.lock = threading.RLock()
        self.journal_folder = work / work_folder.JOURNALS
        self._image_folder = work / "images"
        self.journal_folder.mkdir()
        self._image_folder.mkdir()
        self._stop_flag = work / work_folder.STOP_FLAG
        self._stop_flag.write_bytes(b"\0")
        # A recorder that needs a new segment stands down unless it finds this lock held.
        self._sign_of_life = os.open(self.journal_folder, os.O_RDONLY)
        fcntl.flock(self._sign_of_life, fcntl.LOCK_EX)

    def close(self) -> None:
        os.close(self._sign_of_life)

    def stop_recorders(self) -> None:
        work_folder.raise_stop_flag(self._stop_flag)

    def has_hooked_processes(self) -> bool:
        """Each hooked process holds a shared lock on the flag file, even if it has made no call yet."""
        try:
            with self._stop_flag.open("rb") as flag:
                fcntl.flock(flag, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def keep_image(self, data: bytes) -> Image:
        """Keeps a binary in a temporary file.

        A framework loads hundreds of binaries, and only those of dumped launches go into the capture.
        """
        name = content_hash(data)
        path = self._image_folder / name
        if not path.exists():
            try:
                write_whole(path, data)
            except OSError:
                # TMPDIR has filled or gone, but the launches that are already journalled need not be lost.
                return Image(name, lambda: data)
        return Image(name, path.read_bytes)

"""The files that workers send back for one variant. They take their places only when its report has come too."""

import re
import shutil
import tempfile
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

from msdump._cluster.messages import SAVED, TRACE, Deliver
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES
from msdump._replay.inside.trace import write_trace_file
from msdump._replay.report import ReplayReport
from msdump._replay.saved import EXPECTED_FOLDER, move_saved
from msdump._replay.variant import Variant
from msdump._store.files import open_private

_NAME = re.compile(rf"[\w-]+/({TRACE}|{SAVED}/({EXPECTED_FOLDER}/)?[\w-]+\.(npy|json))")


class Arrivals:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._lock = threading.Lock()
        self._folder: Path | None = None
        self._is_open = True

    def take(self, piece: Deliver) -> None:
        if not _NAME.fullmatch(name := f"{piece.attempt}/{piece.name}"):
            raise MsdumpError(f"a worker sent the file {piece.name!r}, which no replay writes")
        # On the disk where the files will stay, so that they need not be copied.
        home = self._variant.save and self._variant.save.parent
        try:
            with self._lock:
                if not self._is_open:
                    raise MsdumpError("the client no longer waits for this replay")
                if self._folder is None:
                    if home:
                        home.mkdir(parents=True, exist_ok=True)
                    self._folder = Path(tempfile.mkdtemp(prefix=".msdump-arriving-", dir=home))
                (path := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                with open_private(path, "r+" if piece.offset else "w") as file:
                    file.seek(piece.offset)
                    file.write(piece.data)
        except OSError as error:
            raise MsdumpError(f"cannot save to {home or tempfile.gettempdir()}: {error.strerror}") from error

    def place(self, attempt: str, report: ReplayReport) -> ReplayReport:
        """Returns the report with the paths of the saved tensors."""
        save, trace = self._variant.save, self._variant.options.trace
        if self._folder and trace and (arrived := self._folder / attempt / TRACE).exists():
            with arrived.open("rb") as file:
                write_trace_file(Path(trace), iter(partial(file.read, CHUNK_BYTES), b""))
        if not (self._folder and save):
            return report
        move_saved(self._folder / attempt / SAVED, save)
        return replace(report, saved=[str(save / Path(path).name) for path in report.saved])

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

"""Writes an import beside its destination, which changes only once everything has been read."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._store.files import make_private_folder
from msdump._store.manifest import read_manifest, require_known_version
from msdump._store.writer import CaptureWriter, IfExists

# Writes the run and its process, and registers how to take them back.
WriteRecords = Callable[[CaptureWriter, ExitStack], None]


class Staging:
    def __init__(self, root: Path, if_exists: IfExists, folder: Path) -> None:
        self._root = root
        self._appends = if_exists == "append" and (root / fmt.MANIFEST).exists()
        self._folder = folder
        self._writer = CaptureWriter(folder / "new", "refuse")
        self.blobs = self._writer.blobs

    def commit(self, write_records: WriteRecords) -> None:
        with ExitStack() as undo:
            if self._appends:
                writer = CaptureWriter(self._root, "append")
                self._copy_blobs(writer)
                write_records(writer, undo)
            else:
                write_records(self._writer, undo)
                self._replace(undo)
            undo.pop_all()

    def _copy_blobs(self, writer: CaptureWriter) -> None:
        """Copies the blobs that the capture lacks.

        They are not removed after a failure, because another run may have begun to use them.
        """
        packs = self.blobs.packs
        for index in packs.listing().indexes:
            for entry in packs.entries(index):
                writer.blobs.put(packs.chunk(index, entry))

    def _replace(self, undo: ExitStack) -> None:
        root, new = self._root, self._writer.root
        if not root.exists():
            root.parent.mkdir(parents=True, exist_ok=True)
            new.rename(root)
            return
        make_private_folder(root)
        # Only what msdump wrote goes; the user's own files in the folder stay.
        for name in (fmt.PROCESSES, fmt.RUNS, fmt.BLOBS, fmt.MANIFEST):
            for source, target in ((root / name, self._folder / name), (new / name, root / name)):
                if source.exists():
                    source.rename(target)
                    undo.callback(target.rename, source)


@contextmanager
def staged(root: Path, if_exists: IfExists) -> Iterator[Staging]:
    folder = None
    try:
        _check_destination(root, if_exists)
        # On the destination's file system, so that renaming works.
        nearest = next(path for path in (root, *root.absolute().parents) if path.exists())
        folder = Path(tempfile.mkdtemp(prefix=f".{fmt.MANIFEST}.import-", dir=nearest))
        make_private_folder(folder)
        yield Staging(root, if_exists, folder)
    except OSError as error:
        raise MsdumpError(f"cannot write a capture to {root}: {error.strerror}. Choose another -o") from error
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


def _check_destination(root: Path, if_exists: IfExists) -> None:
    if (root / fmt.MANIFEST).exists():
        read_manifest(root)
        if if_exists == "refuse":
            raise MsdumpError(f"{root} already holds a capture: use --overwrite, --append or another -o")
        if if_exists == "append":
            require_known_version(root)
    elif root.exists() and any(not path.name.startswith(f".{fmt.MANIFEST}.") for path in root.iterdir()):
        raise MsdumpError(f"{root} has files and is not a capture: choose a new or empty folder for -o")

"""Makes an export appear completely or not at all. It never replaces the user's files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msdump._errors import MsdumpError

PRIVATE = 0o700


@contextmanager
def staged_folder(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """Yields an empty folder, whose contents are moved to `path` at the end."""
    with _scratch(path, mode) as scratch:
        exists = os.path.lexists(path)
        _require_no_files(path, scratch)
        folder = scratch / "export"
        make_folder(folder, mode)
        yield folder
        _require_no_files(path, scratch)
        if not exists:
            folder.rename(path)
            return
        # The folder itself stays: it may be a mount point, or a shell's working directory.
        with suppress(PermissionError):  # it may belong to someone else, and the files have their own modes
            path.chmod(mode)
        for child in list(folder.iterdir()):
            child.rename(path / child.name)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yields the path of a file to write, which is moved to `path` at the end."""
    _require_absent(path)
    with _scratch(path) as scratch:
        yield scratch / "export"
        _require_absent(path)
        (scratch / "export").rename(path)


def make_folder(path: Path, mode: int = PRIVATE) -> None:
    path.mkdir(mode)
    path.chmod(mode)  # whatever the umask


def _require_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise MsdumpError(f"{path} exists: give -o the name of a new file")


def _require_no_files(path: Path, scratch: Path) -> None:
    if os.path.lexists(path) and (not path.is_dir() or any(child.name != scratch.name for child in path.iterdir())):
        problem = "is not empty" if path.is_dir() else "exists and is not a folder"
        raise MsdumpError(f"{path} {problem}: choose a new or empty folder for -o")


@contextmanager
def _scratch(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """Makes a temporary folder on the same file system as `path`, so that a rename can deliver the export."""
    made: list[Path] = []
    scratch = None
    try:
        for parent in reversed(path.parents):
            if not parent.exists():
                make_folder(parent, mode)
                made.append(parent)
        scratch = Path(tempfile.mkdtemp(prefix=".msdump-export-", dir=path if path.is_dir() else path.parent))
        scratch.chmod(PRIVATE)
        yield scratch
        made.clear()
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror or error}. Choose another -o") from error
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        for parent in reversed(made):
            if not any(parent.iterdir()):
                parent.rmdir()

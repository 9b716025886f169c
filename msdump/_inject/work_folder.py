"""The private folder in TMPDIR that holds a session's journals and Frida's files."""

import os
import resource
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msdump._inject.program import StartError

JOURNALS = "journal"
# One byte that every recorder maps. Once it is set, they record no new call.
STOP_FLAG = f"{JOURNALS}/recording"

# Frida's files take 10 MB.
_MIN_FREE_MEBIBYTES = 32
# With fewer, Frida fails half-way through an injection, or hangs.
_MIN_OPEN_FILES = 64


@contextmanager
def work_folder() -> Iterator[Path]:
    if 0 <= (limit := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) < _MIN_OPEN_FILES:
        raise StartError(f"the limit on open files is {limit}: raise it to {_MIN_OPEN_FILES} or more with `ulimit -n`")
    # Python would quietly pass over a TMPDIR that it cannot use, and fill a disk that the user meant to spare.
    parent = os.environ.get("TMPDIR") or "/tmp"
    try:
        folder = tempfile.TemporaryDirectory(prefix="msdump-", dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        raise _unusable(parent, error.strerror) from error
    with folder as name:
        if shutil.disk_usage(name).free < _MIN_FREE_MEBIBYTES << 20:
            raise _unusable(parent, f"it has under {_MIN_FREE_MEBIBYTES} MiB free")
        try:
            yield Path(name).absolute()
        finally:
            remove(Path(name))


def share_journals(work: Path) -> Path:
    """Returns the path at which the program finds the journals' folder.

    A program that starts as root may change to any user. So under root the folder is moved out of the private folder,
    and anyone who knows its secret name can use it.
    """
    journals = work / JOURNALS
    if os.geteuid() != 0:
        return journals
    cover = Path(tempfile.mkdtemp(prefix="msdump-", dir=work.parent))
    shared = journals.rename(cover / secrets.token_hex(16))
    journals.symlink_to(shared)
    (work / STOP_FLAG).chmod(0o644)
    shared.chmod(0o1777)
    cover.chmod(0o711)
    return shared


def remove(work: Path) -> None:
    with suppress(OSError):
        shutil.rmtree((work / JOURNALS).readlink().parent, ignore_errors=True)
    shutil.rmtree(work, ignore_errors=True)


def _unusable(parent: str, cause: str | None) -> StartError:
    return StartError(f"cannot keep temporary files in {parent}: {cause}. Point TMPDIR at another folder")


def raise_stop_flag(path: Path) -> None:
    # Never truncated, which would crash the processes that have it mapped.
    with suppress(OSError), path.open("r+b") as flag:
        flag.write(b"\1")

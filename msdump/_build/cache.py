"""Kernels that were built before, by the hash of all that went into them."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msdump._build.user_folders import cache_folder, make_private

MAX_BYTES = 256 << 20


def cached(ingredients: Iterable[str], build: Callable[[], bytes]) -> bytes:
    """A cache that cannot be used only costs time."""
    key = hashlib.sha256("\0".join(ingredients).encode(errors="surrogateescape")).hexdigest()
    with contextlib.ExitStack() as stack:
        try:
            folder = cache_folder() / "kernels"
            make_private(folder)
            # Parallel replays of one kernel wait for the first. Keys share locks, which bounds their number.
            fcntl.flock(stack.enter_context((folder / f"{key[:2]}.lock").open("w")), fcntl.LOCK_EX)
        except OSError:
            return build()
        path = folder / f"{key}.o"
        image = _load(path)
        if image is None:
            image = build()
            with contextlib.suppress(OSError):
                path.write_bytes(image + hashlib.sha256(image).digest())
                _drop_oldest(folder)
        return image


def _load(path: Path) -> bytes | None:
    """The checksum at the end tells a file whose writer was interrupted."""
    try:
        stored = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    return stored[:-size] if hashlib.sha256(stored[:-size]).digest() == stored[-size:] else None


def _drop_oldest(folder: Path) -> None:
    total = 0
    files = [(path.stat(), path) for path in folder.glob("*.o")]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)

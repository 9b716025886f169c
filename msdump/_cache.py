"""A cache of earlier builds, found by the hash of all their inputs."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msdump._user_folders import cache_folder, make_private

MAX_BYTES = 256 << 20
_MAX_PRELUDE_BYTES = 512 << 20
_BLOCK_BYTES = 4096
# Precompiling costs about as much as it saves in this many builds.
_PRELUDE_PAYS_AFTER = 3


def cached(ingredients: Iterable[str], build: Callable[[], bytes]) -> bytes:
    """If the cache cannot be used, this just builds again."""
    with _locked("kernels", ingredients) as path:
        image = _load(path) if path else None
        if image is None:
            image = build()
            if path:
                with contextlib.suppress(OSError):
                    path.write_bytes(image + hashlib.sha256(image).digest())
                    _drop_oldest(path.parent, MAX_BYTES)
        return image


def look_up(ingredients: Iterable[str]) -> bytes | None:
    """Returns what `cached` has stored, and builds nothing."""
    with _locked("kernels", ingredients) as path:
        return _load(path) if path else None


def cached_prelude(ingredients: Iterable[str], build: Callable[[Path], bool]) -> Path | None:
    """Builds a prelude only after it has been requested often enough. Until then, its file has one byte per request."""
    with _locked("preludes", ingredients) as path, contextlib.suppress(OSError):
        if path is None:
            return None
        path.touch()
        if (requests := path.stat().st_size) < _PRELUDE_PAYS_AFTER:
            os.truncate(path, requests + 1)
        elif requests == _PRELUDE_PAYS_AFTER:
            # If it fails, as on a full disk, the count starts again.
            os.truncate(path, 0)
            unfinished = path.with_suffix(".unfinished.o")
            if build(unfinished):
                unfinished.replace(path)
            unfinished.unlink(missing_ok=True)
            _drop_oldest(path.parent, _MAX_PRELUDE_BYTES)
        return path if path.stat().st_size > _PRELUDE_PAYS_AFTER else None
    return None


@contextlib.contextmanager
def _locked(kind: str, ingredients: Iterable[str]) -> Iterator[Path | None]:
    digest = hashlib.sha256()
    for ingredient in ingredients:
        digest.update(ingredient.encode(errors="surrogateescape") + b"\0")
    key = digest.hexdigest()
    with contextlib.ExitStack() as stack:
        try:
            folder = cache_folder() / kind
            make_private(folder)
            # Parallel builds of one thing wait for the first. Keys share locks, which bounds their number.
            fcntl.flock(stack.enter_context((folder / f"{key[:2]}.lock").open("w")), fcntl.LOCK_EX)
            path = folder / f"{key}.o"
        except OSError:
            path = None
        yield path


def _load(path: Path) -> bytes | None:
    """The checksum at the end reveals a file whose writer was interrupted."""
    try:
        stored = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    return stored[:-size] if hashlib.sha256(stored[:-size]).digest() == stored[-size:] else None


def _drop_oldest(folder: Path, most: int) -> None:
    total = 0
    files = [(path.stat(), path) for path in folder.glob("*.o")]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        total += max(status.st_size, _BLOCK_BYTES)
        if total > most:
            path.unlink(missing_ok=True)

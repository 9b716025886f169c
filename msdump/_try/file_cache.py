"""Caches a build by the files that it read, so that using it again takes no run of the compiler."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msdump._cache import cached, look_up


@dataclass(frozen=True)
class Built:
    data: bytes
    files: Sequence[str]


def cached_by_files(ingredients: Iterable[str], build: Callable[[], Built]) -> Built:
    """Only a build tells which files it reads. So an entry whose files have changed leads on to another entry."""
    key = list(ingredients)
    while stored := look_up(key):
        head, _, data = stored.partition(b"\n")
        digests = json.loads(head)
        if (current := _digests(digests)) == digests:
            return Built(data, list(digests))
        key.append(json.dumps(current))
    # Outside the cache's lock, since this build may use the cache too.
    started = time.time_ns()
    built = build()
    entry = json.dumps(_digests(built.files)).encode() + b"\n" + built.data
    # The build may have read the earlier text of a file that was saved meanwhile.
    if not any(started <= _time_of_change(Path(file)) <= time.time_ns() for file in built.files):
        cached(key, lambda: entry)
    return built


def _time_of_change(path: Path) -> int:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return 0


def _digests(files: Iterable[str]) -> dict[str, str | None]:
    return {file: _digest(Path(file)) for file in files}


def _digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None

"""The folders in which msdump keeps files between commands. Each function raises OSError if its folder is unusable."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    return _located(platformdirs.user_state_path)


def cache_folder() -> Path:
    return _located(platformdirs.user_cache_path)


def is_own(path: Path) -> bool:
    return path.lstat().st_uid == os.geteuid()


def make_private(folder: Path) -> None:
    """What is found in these folders decides which code runs, so nobody else may have put it there."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (is_own(folder) and is_own(folder.resolve())):
        raise PermissionError(errno.EPERM, "another user owns it", str(folder))
    folder.chmod(0o700)


def _located(locate: Callable[[str], Path]) -> Path:
    # For a user with no home, platformdirs raises or gives a path that starts with `~`, depending on its version.
    with suppress(RuntimeError):
        if (folder := locate("msdump")).is_absolute():
            return folder
    raise FileNotFoundError(errno.ENOENT, "the user has no home folder")

"""Records which CPU kernels this user built. They are native code, so replay runs others only with --trust."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from msdump._user_folders import is_own, make_private, state_folder


def remember(binary: bytes) -> None:
    """Raises OSError if neither the user's state folder nor the temporary folder can be written."""
    with suppress(OSError):
        return _mark(state_folder() / "built", binary)
    return _mark(_spare_folder(), binary)


def is_trusted(binary: bytes) -> bool:
    with suppress(OSError):
        # In a shared state folder, a marker that someone else left vouches for nothing.
        if is_own(_marker(state_folder() / "built", binary)):
            return True
    with suppress(OSError):
        return is_own(_spare_folder()) and is_own(_marker(_spare_folder(), binary))
    return False


def _spare_folder() -> Path:
    """Containers and batch jobs often have a home folder that cannot be written."""
    return Path(tempfile.gettempdir(), f"msdump.built.{os.geteuid()}")


def _mark(folder: Path, binary: bytes) -> None:
    make_private(folder)
    _marker(folder, binary).touch(mode=0o600)


def _marker(folder: Path, binary: bytes) -> Path:
    return folder / hashlib.sha256(binary).hexdigest()

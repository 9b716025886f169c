"""Which CPU kernels this user built. They are native code, so replay runs no others unasked."""

import hashlib
import os
from pathlib import Path

import platformdirs


def remember(binary: bytes) -> None:
    """Raises OSError if the user's state folder cannot be written."""
    marker = _marker(binary)
    marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker.parent.chmod(0o700)
    marker.touch(mode=0o600)


def is_trusted(binary: bytes) -> bool:
    try:
        # In a shared state folder, a marker that someone else left vouches for nothing.
        return _marker(binary).lstat().st_uid == os.geteuid()
    except OSError:
        return False


def _marker(binary: bytes) -> Path:
    return platformdirs.user_state_path("msdump") / "built" / hashlib.sha256(binary).hexdigest()

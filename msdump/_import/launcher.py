"""The rules that MindStudio's kernel-launcher applies to both kernel dumps and test cases."""

from msdump._import.foreign import Buffer, Unusable, check_size
from msdump._vendor.formats import MAGICS

_SYSTEM_WORKSPACE_BYTES = 16 << 20


def magic_named(name: str | None) -> int | None:
    if name is not None and name not in MAGICS:
        raise Unusable(f"{name[:80]!r} is not a valid value for magic: write one of {', '.join(MAGICS)}")
    return None if name is None else MAGICS[name]


def workspace(user_bytes: int) -> Buffer:
    check_size(user_bytes, "a workspace")
    return Buffer(user_bytes + _SYSTEM_WORKSPACE_BYTES, None, role="workspace")

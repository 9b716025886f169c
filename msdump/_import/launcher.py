"""What the vendor's kernel-launcher does with both of its formats."""

from msdump._acl.options import AI_CORE_MAGICS
from msdump._import.foreign import Buffer, Unusable, check_size

_MAGIC_NAMES = ("RT_DEV_BINARY_MAGIC_ELF", "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "RT_DEV_BINARY_MAGIC_ELF_AICUBE")
_SYSTEM_WORKSPACE_BYTES = 16 << 20


def magic_named(name: str | None) -> int | None:
    if name is not None and name not in _MAGIC_NAMES:
        raise Unusable(f"{name[:80]!r} is not a magic: write one of {', '.join(_MAGIC_NAMES)}")
    return None if name is None else AI_CORE_MAGICS[_MAGIC_NAMES.index(name)]


def workspace(user_bytes: int) -> Buffer:
    check_size(user_bytes, "a workspace")
    return Buffer(user_bytes + _SYSTEM_WORKSPACE_BYTES, None, role="workspace")

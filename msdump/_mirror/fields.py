"""One journalled call, by the parameter names of the call table."""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]
# Takes back a release, which is journalled before it can fail.
Undo = Callable[[], None]


def text_of(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")

"""What is known of an operator's source, and what the searches share."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msdump._errors import MsdumpError
from msdump._kernel.metadata import read_limited
from msdump._kernel.variants import Variant

# What ties a source to a binary, strongest first.
Match = Literal["hash", "name", "operator"]

_MAX_TEXT_BYTES = 8 << 20
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
# Plain Ascend910B is a chip of the first generation, and ascend910b is the family after it.
_FAMILY = re.compile(r"ascend(910b(?=\d)|910_9\d|310[pb]|\d+)")
_DEFINE = re.compile(r"-D((?!\d)\w+(?:=.*)?)")


@dataclass(frozen=True)
class AutoSync:
    """What a build says of the compiler's automatic synchronisation."""

    is_on: bool
    # The file that says so.
    origin: Path


@dataclass(frozen=True)
class OperatorSource:
    # None if the package leaves the file out.
    path: Path | None
    match: Match
    operator: str | None = None
    is_python: bool = False
    # The function that the build names as the entry.
    interface: str | None = None
    variant: Variant | None = None
    # NAME or NAME=VALUE
    defines: tuple[str, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    # The `tbe` folder of an installed package.
    package: Path | None = None
    # Only an installed package states it here.
    auto_sync: AutoSync | None = None


def chip_family(soc: str | None) -> str | None:
    """The name of the folder that holds a chip's files: ascend910b for Ascend910B3."""
    if not soc or soc.islower():
        return soc or None
    match = _FAMILY.match(soc.lower())
    return match[0] if match else soc.lower()


def defines_among(options: list[str]) -> tuple[str, ...]:
    """Keeps only the macros. Other options are for the device's compiler, and could make the host's run a plug-in."""
    return tuple(match[1] for match in map(_DEFINE.fullmatch, options) if match)


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises for a folder that we may not enter


def text_of(path: Path) -> str:
    """Returns an empty string if the file cannot be read."""
    try:
        return read_limited(path, _MAX_TEXT_BYTES).decode(errors="replace")
    except (MsdumpError, ValueError):
        return ""


def without_comments(code: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", code)

"""A tree of files that travels to a worker. A task carries only this list, and the worker asks for the contents."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# It stands for the folder in which a worker keeps the tree, in a file that names another by its absolute path.
ROOT_MARK = "/msdump-parcel-root"


@dataclass(frozen=True)
class Item:
    # Every path is relative to the tree's root, and leads through no link.
    path: str
    size: int
    digest: str
    has_root_marks: bool = False
    # A worker may link it to a file with the same contents. Two headers must stay two files, for `#pragma once`.
    is_shared: bool = False


@dataclass(frozen=True)
class Parcel:
    files: tuple[Item, ...] = ()
    folders: tuple[str, ...] = ()
    # Each link, and what it leads to.
    links: tuple[tuple[str, str], ...] = ()

    @cached_property
    def name(self) -> str:
        """The same files get the same folder on a worker, so its cache of built kernels recognises them."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:24]

    @property
    def size(self) -> int:
        return sum(item.size for item in self.files)


@dataclass(frozen=True)
class Order:
    """What a worker needs to start one replay."""

    tensors: Parcel
    # The user's files, each at its own absolute path below the root.
    files: Parcel
    # The pickled Job. Only the process that replays opens it.
    job: bytes
    # The architecture that the kernel was built for, if it is native code.
    machine: str | None


def mirrored(root: Path, path: Path) -> Path:
    """A relative path stays as it is, since the worker replays in its copy of the user's working folder."""
    return root / path.relative_to(path.anchor) if path.is_absolute() else path

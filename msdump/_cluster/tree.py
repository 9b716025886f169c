"""Collects the user's files into a parcel, with the folders and links through which they are reached."""

import os
from pathlib import Path

from msdump._cluster.parcel import ROOT_MARK, Item, Parcel
from msdump._errors import CannotReplay
from msdump._store.blobs import content_hash

MAX_BYTES = 256 << 20
MAX_FILES = 20_000


class Snapshot:
    """Each file is read once, so that an edit during a long run does not reach only some of the launches."""

    def __init__(self) -> None:
        self._by_path: dict[Path, bytes] = {}
        self.by_digest: dict[str, bytes] = {}

    def read(self, path: Path) -> bytes:
        real = Path(os.path.realpath(path))
        if real not in self._by_path:
            try:
                if real.stat().st_size > MAX_BYTES:
                    raise CannotReplay(f"cannot send {path} to a worker: the limit is {MAX_BYTES >> 20} MiB")
                self._by_path[real] = real.read_bytes()
            except OSError as error:
                raise CannotReplay(f"cannot read {path}: {error.strerror}") from error
        return self._by_path[real]


class Tree:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._files: dict[str, Item] = {}
        self._folders: set[str] = set()
        self._links: dict[str, str] = {}
        self._size = 0

    def add_folder(self, path: Path) -> None:
        self._folders.add(_below_root(self._reach(path)))

    def add_file(self, path: Path, data: bytes | None = None) -> None:
        """`data` takes the place of the file's own contents."""
        data = self.snapshot.read(path) if data is None else data
        if (name := _below_root(self._reach(path))) in self._files:
            return
        self._size += len(data)
        if self._size > MAX_BYTES or len(self._files) == MAX_FILES:
            raise CannotReplay(
                f"cannot send {path} to a worker: the files of one replay are limited to {MAX_FILES} files and "
                f"{MAX_BYTES >> 20} MiB. Give fewer folders with -I"
            )
        self.snapshot.by_digest.setdefault(digest := content_hash(data), data)
        self._files[name] = Item(name, len(data), digest, ROOT_MARK.encode() in data)

    def parcel(self) -> Parcel:
        files = tuple(self._files[name] for name in sorted(self._files))
        return Parcel(files, tuple(sorted(self._folders)), tuple(sorted(self._links.items())))

    def _reach(self, path: Path) -> Path:
        """Gives the real path. `a/../b` needs the folder `a` on the worker too, and goes elsewhere if `a` is a link."""
        place = Path("/")
        for part in path.absolute().parts[1:]:
            self._folders.add(_below_root(place))
            place = place.parent if part == ".." else place / part
            if os.path.islink(place):  # noqa: PTH114 - Path.is_symlink raises for a folder that we may not enter
                link, place = place, Path(os.path.realpath(place))
                self._links[_below_root(link)] = _below_root(place)
        return place


def _below_root(path: Path) -> str:
    return str(path).lstrip("/")

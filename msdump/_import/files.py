"""Finds the files that a dump names. It may come from a stranger, so they must lie in folders that the user chose."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from msdump._import.foreign import Extent, Unusable, check_size

_MAX_PATH_CHARACTERS = 2048
# How many trailing parts of a path may have survived a move.
_MAX_KEPT_PARTS = 8


class Files:
    def __init__(self, dump: Path, other_folders: Sequence[Path]) -> None:
        self.folder = dump.parent
        self._roots = [Path(os.path.realpath(folder)) for folder in (self.folder, *other_folders)]
        # How the dump names each file that was found.
        self.found: dict[Path, str] = {}

    def find(self, written: str, other_way: str = "") -> Path:
        if not 0 < len(written) <= _MAX_PATH_CHARACTERS or not written.isprintable():
            raise Unusable(f"{written[:80]!r} is not a usable path: correct it")
        parts = [part for part in PurePosixPath(written).parts[-_MAX_KEPT_PARTS:] if not part.startswith("/")]
        as_written = [*(root / written for root in self._roots), Path(written)]
        moved = [root.joinpath(*parts[cut:]) for cut in range(len(parts)) for root in self._roots]
        if path := next(filter(None, map(self.allowed, as_written + moved)), None):
            if os.path.normpath(earlier := self.found.setdefault(path, written)) != os.path.normpath(written):
                raise Unusable(f"{earlier} and {written} would both be read from {path}: correct the paths")
            return path
        if elsewhere := next(filter(os.path.isfile, as_written + moved), None):
            real = Path(os.path.realpath(elsewhere))
            if real.name.startswith("."):
                raise Unusable(f"it names the hidden file {real}: if that file belongs to the launch, rename it")
            raise Unusable(
                f"it names {real}, which is outside the dump's folder or in a hidden folder: if that file belongs to "
                f"the launch, allow it with --files-from {real.parent}"
            )
        raise Unusable(
            f"it names {written}, and {self.folder} has no such regular file: copy it there, or give its folder "
            f"with --files-from DIR{other_way}"
        )

    def whole(self, written: str, size: int) -> Extent:
        check_size(size, written)
        path = self.find(written)
        if (length := path.stat().st_size) != size:
            raise Unusable(f"{path} has {length} bytes, but should have {size}: copy it again, or correct the size")
        return Extent(path, 0, size)

    def allowed(self, candidate: Path) -> Path | None:
        """Returns the real path if the file may be read.

        Hidden files may not be read, because a dump may have been unpacked into a home folder.
        """
        real = Path(os.path.realpath(candidate))
        below = (real.relative_to(root).parts for root in self._roots if real.is_relative_to(root))
        is_visible = any(not any(part.startswith(".") for part in parts) for parts in below)
        return real if is_visible and os.path.isfile(real) else None  # noqa: PTH113 - never raises, unlike is_file

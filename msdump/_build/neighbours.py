"""Lets a kernel in a source tree include `../other_operator/file.h`, which otherwise works only in a build."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msdump._build.preprocessing import MissingHeader, preprocess
from msdump._build.unit import Unit, escaped

# The deepest file that includes a neighbour goes up by so many folders.
_DEPTH = 3


def preprocess_among(
    neighbours: Mapping[str, Path],
    source: Path,
    defines: Sequence[str],
    include_dirs: Sequence[Path],
    *,
    tolerant: bool = False,
) -> Unit:
    """`neighbours` gives the folder that each name stands for."""
    if not neighbours:
        return preprocess(source, defines, include_dirs, tolerant=tolerant)
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        inner = [Path(scratch, *[".in"] * depth) for depth in range(1, _DEPTH + 1)]
        inner[-1].mkdir(parents=True)
        for name, folder in neighbours.items():
            os.symlink(folder, f"{scratch}/{name}")  # noqa: PTH211 - Path takes longer than the call
        link = re.compile(rf"{re.escape(escaped(scratch))}(?:/\.in|/\.\.?)+/([^/\"]+)(?=/)")

        def with_real_paths(text: str) -> str:
            """Findings name these paths, and the text is the key of the cache."""
            return link.sub(lambda match: escaped(neighbours.get(match[1], match[0])), text)

        # A build's tree has the kernel's own folder, and the headers in `common`, on the search path.
        folders = [*include_dirs, *inner, source.parent, *filter(None, [neighbours.get("common")])]
        while True:
            try:
                return preprocess(source, defines, folders, tolerant=tolerant, renaming=with_real_paths)
            except MissingHeader as missing:
                # Some builds copy the files of all kernels into one folder.
                owners = [folder for folder in neighbours.values() if _has_file(folder, missing.name)]
                if len(owners) != 1 or owners[0] in folders:
                    raise
                folders += owners


def _has_file(folder: Path, name: str) -> bool:
    return "/" not in name and os.path.isfile(folder / name)  # noqa: PTH113 - Path raises for a closed folder

"""Finds the files that the build of a source may read.

Which headers are used depends on macros that differ from launch to launch. So every #include is followed, whatever
condition it is under, and the worker's compiler then makes the same choices as the user's would.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msdump._build.tiling_types import host_headers
from msdump._cluster.parcel import ROOT_MARK
from msdump._cluster.tree import Tree
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._replay.kernel_choice import Source, first_reading
from msdump._sources.found import is_file

# Without a name, a macro says which file is meant.
_INCLUDE = re.compile(rb'(?:#[ \t]*include|__has_include)(?:_next)?\b[ \t(]*(?:"([^"\n\0]+)"|<([^>\n\0]+)>)?')
_DIRECTIVE = re.compile(rb"^.*#[ \t]*(?:include|define|if|elif)(?:.*\\\r?\n)*.*", re.MULTILINE)
_ABSOLUTE_NAME = re.compile(rb'(?<=["<])/[^">\n\0]+(?=[">])')
_CONTINUATION = re.compile(rb"\\\r?\n")


def add_source(tree: Tree, source: Source) -> None:
    search = _Search(tree, source)
    search.follow([source.path, *search.headers])
    if search.has_computed_names:
        # If this fails, the worker's compiler names the header that it lacks.
        with suppress(MsdumpError):
            search.follow(list(filter(is_file, first_reading(source).files)))
    found = {os.fsencode(path) for path in search.seen}
    for path in search.seen:
        text = tree.snapshot.read(path)
        tree.add_file(path, _DIRECTIVE.sub(lambda line: _with_root_marks(line[0], found), text))


def with_marked_defines(source: Source) -> Source:
    """A macro of the command line may name a header by its absolute path."""
    texts = [os.fsencode(define) for define in source.defines]
    files = {name for text in texts for name in _ABSOLUTE_NAME.findall(text) if is_file(Path(os.fsdecode(name)))}
    return replace(source, defines=tuple(os.fsdecode(_with_root_marks(text, files)) for text in texts))


def _with_root_marks(text: bytes, files: set[bytes]) -> bytes:
    def marked(match: re.Match[bytes]) -> bytes:
        return ROOT_MARK.encode() * (os.fsencode(Path(os.fsdecode(match[0]))) in files) + match[0]

    return _ABSOLUTE_NAME.sub(marked, text)


class _Search:
    def __init__(self, tree: Tree, source: Source) -> None:
        self._tree = tree
        self._neighbours = source.neighbours
        tiling = source.tiling
        # The build looks for the tiling struct in these, although no #include leads there.
        self.headers = [*host_headers(source.path), *([tiling.header] if tiling and tiling.header else [])]
        folders = [*source.include_dirs, *(tiling.include_dirs if tiling else ())]
        folders += [path.parent for path in (source.path, *self.headers)]
        folders += filter(None, [source.neighbours.get("common")])
        self._folders = dict.fromkeys(folder.absolute() for folder in folders)
        self._by_name: dict[str, list[Path]] = {}
        self._scanned: set[tuple[str, str]] = set()
        self.seen: dict[Path, None] = {}
        self.has_computed_names = False

    def follow(self, paths: list[Path]) -> None:
        waiting = [path.absolute() for path in paths]
        while waiting:
            self.seen[path := waiting.pop()] = None
            # Headers that include each other through `..` have endless spellings.
            if (place := (os.path.realpath(path.parent), path.name)) not in self._scanned:
                self._scanned.add(place)
                waiting += self._included_by(path)

    def _included_by(self, path: Path) -> Iterator[Path]:
        for quoted, angled in _INCLUDE.findall(_CONTINUATION.sub(b"", self._tree.snapshot.read(path))):
            if not (name := os.fsdecode(quoted or angled)):
                self.has_computed_names = True
                continue
            if name not in self._by_name:
                self._by_name[name] = self._on_search_path(name)
            yield from filter(_is_readable, [path.parent / name, *self._by_name[name]])

    def _on_search_path(self, name: str) -> list[Path]:
        # The simulator's own headers come first, and the worker has them.
        if not name.startswith(("/", "..")) and is_file(sim_home() / "include" / name):
            return []
        found = list(filter(is_file, (folder / name for folder in self._folders)))
        operator, _, rest = re.sub(r"^(\.\.?/+)+", "", name).partition("/")
        if rest and operator in self._neighbours:
            found.append(self._neighbours[operator] / rest)
        if not found and "/" not in name:
            # The build then puts the folder of the neighbour that has this file on the search path.
            found = list(filter(is_file, (folder / name for folder in self._neighbours.values())))
            self._folders |= dict.fromkeys(path.parent for path in found)
        return found


def _is_readable(path: Path) -> bool:
    return is_file(path) and os.access(path, os.R_OK)

"""The operator project around a kernel's source: its operator, its host code, and the trees that it draws on."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel.names import spelling
from msdump._sources.found import text_of, without_comments

_SOURCE_SUFFIXES = (".cpp", ".cc")
_SKIPPED_FOLDERS = {"build", "build_out", "test", "tests", "stub", "stubs"}
# Code for other chips, for aclnn and for graphs. arch22 and arch32 are both names for the Atlas A2.
_NOT_FOR_TILING = re.compile(r"arch(?![23]2)\d\d|regbase|(^|/)(op_api|op_graph|op_kernel\w*|aclnn_[^/]*)(/|$)")
_NAMES_OPERATOR = re.compile(r"\b(?:OP_ADD|IMPL_OP_OPTILING)\s*\(\s*(\w+)")
_IS_TILING_CODE = re.compile(r"\b(OP_ADD|IMPL_OP_OPTILING|TilingContext|REGISTER_\w*TILING_TEMPLATE\w*)\b")


class Project:
    def __init__(self, folder: Path, checkouts: Sequence[Path]) -> None:
        self.folder = folder
        self.trees = tuple(dict.fromkeys([_root_of(folder), *checkouts]))

    def operator_for(self, source: Path, host_sources: Sequence[Path], asked: str | None) -> str | None:
        """Returns None if neither the user nor the host code names an operator."""
        names = _operators_in(without_comments(text_of(path)) for path in host_sources) or self._operators
        if asked:
            # A macro may hide the name from this reading.
            return asked if asked in names else next((n for n in names if spelling(n) == spelling(asked)), asked)
        for stem in (source.stem.removesuffix("_kernel"), source.parent.name, self.folder.name):
            if named := [name for name in names if spelling(name) == spelling(stem)]:
                return named[0]
        if len(names) > 1:
            raise MsdumpError(
                f"the host code has several operators, and none is named like {source.name}. "
                f"Choose one with --operator: {', '.join(names)}"
            )
        return names[0] if names else None

    def tiling_sources(self, operator: str) -> list[Path]:
        """The files that define the operator and tile it. What they call is found when they are linked."""
        own = {path: code for path, code in self._host_code.items() if _IS_TILING_CODE.search(code)}
        if len(self._operators) > 1:
            own = {path: code for path, code in own.items() if re.search(rf"\b{re.escape(operator)}\b", code)}
        registers = re.compile(rf"\bIMPL_OP(_OPTILING)?\s*\(\s*{re.escape(operator)}\s*\)\s*\.")
        if any(registers.search(code) or "SetTiling" in code for code in own.values()):
            return list(own)
        # An operator may share the tiling function of another.
        return [*own, *[path for path in self.other_sources if registers.search(text_of(path))][:1]]

    @cached_property
    def other_sources(self) -> list[Path]:
        """Returns every file that may hold a function that tiling code calls, the nearest first."""
        return [
            path
            for tree, path in self._files
            if path.suffix in _SOURCE_SUFFIXES and not _NOT_FOR_TILING.search(str(path.relative_to(tree)))
        ]

    def folder_with(self, header: str) -> Path | None:
        """The folder that makes `#include "header"` work."""
        ending = f"/{header}"
        found = next((str(path) for _, path in self._files if str(path).endswith(ending)), None)
        return Path(found.removesuffix(ending)) if found else None

    @cached_property
    def _operators(self) -> list[str]:
        return _operators_in(self._host_code.values())

    @cached_property
    def _host_code(self) -> dict[Path, str]:
        paths = (path for path in _files_in(self.folder / "op_host") if path.suffix in _SOURCE_SUFFIXES)
        wanted = (path for path in paths if not _NOT_FOR_TILING.search(str(path.relative_to(self.folder))))
        return {path: without_comments(text_of(path)) for path in wanted}

    @cached_property
    def _files(self) -> list[tuple[Path, Path]]:
        """The operator's own files come first, then the files that all operators share, and then other operators'
        files.
        """

        def distance(found: tuple[Path, Path]) -> tuple[bool, bool, int, int]:
            parts = found[1].parts
            shared = len(os.path.commonprefix([self.folder.parts, parts]))  # noqa: RUF071 - these are parts
            is_shared = any("common" in part or part in ("include", "inc", "utils") for part in parts[shared:-1])
            return shared < len(self.folder.parts), not is_shared, -shared, len(parts)

        return sorted(((tree, path) for tree in self.trees for path in _files_in(tree)), key=distance)


def project_of(source: Path, checkouts: Sequence[Path]) -> Project | None:
    """Returns None unless the source lies under an `op_kernel` folder that has `op_host` beside it."""
    kernels = next((folder for folder in source.parents if folder.name == "op_kernel"), None)
    return Project(kernels.parent, checkouts) if kernels and (kernels.parent / "op_host").is_dir() else None


def _operators_in(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for code in texts for name in _NAMES_OPERATOR.findall(code)))


def _root_of(folder: Path) -> Path:
    """The outermost CMake project, within the operator's own repository."""
    root = folder
    for each in (folder, *folder.parents):
        if os.path.isfile(each / "CMakeLists.txt"):  # noqa: PTH113 - Path raises for a folder that we may not enter
            root = each
        if os.path.lexists(each / ".git") or each.name in _SKIPPED_FOLDERS:
            break
    return root


def _files_in(tree: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(tree):
        subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS and name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".h", ".hpp", *_SOURCE_SUFFIXES)))

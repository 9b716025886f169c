"""Finds the structs that an operator's tiling data may have, from the text of its kernel and of its host code."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from msdump._sources.found import is_file, text_of, without_comments

_MAX_FILES = 1000
# The code for the Ascend 950, which a source for another chip includes only under a condition.
_NEWER_CODE = "arch35"
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_NAMED_BY_KERNEL = re.compile(
    r"\b(?:REGISTER_TILING_DEFAULT|ASCENDC_TPL_TILING_STRUCT_SEL|GET_TILING_DATA_(?:(?:PTR_)?WITH_STRUCT|MEMBER))"
    r'\s*\(\s*([\w:]+)|\bREGISTER_TILING_FOR_TILINGKEY\s*\(\s*"[^"]*"\s*,\s*([\w:]+)'
)


@dataclass(frozen=True)
class TilingStruct:
    header: Path
    name: str


@dataclass(frozen=True)
class TilingStructs:
    # The one that the host code registers for the launch. A build must supply it to the kernel.
    registered: TilingStruct | None
    candidates: tuple[TilingStruct, ...]
    # The data can be no other struct than the one candidate.
    is_certain: bool


def tiling_structs(
    source: Path,
    operator: str | None,
    key: int | None,
    neighbours: Mapping[str, Path],
    operator_folders: Sequence[Path],
) -> TilingStructs:
    kernel = _included_code(source, neighbours)
    named = {"".join(match): None for code in kernel.values() for match in _NAMED_BY_KERNEL.findall(code)}
    names = list(dict.fromkeys(name.rpartition("::")[2] for name in named))
    defined = {name: struct for name in names if (struct := _definition(name, kernel))}
    # Most such kernels have nothing registered, and finding that out would read the host code of every operator.
    folders = operator_folders[:1] if names and len(defined) == len(names) else operator_folders
    # A custom package may install its tiling headers beside its kernels.
    groups = chain(
        [sorted(source.parent.glob("*tiling*.h"))], (each for folder in folders for each in _host_files(folder, source))
    )
    host, registrations = _registrations(operator, groups) if operator else ({}, {})

    if for_key := _definition(registrations.get(f"{operator}_{key}"), host):
        return TilingStructs(for_key, (for_key,), is_certain=True)
    registered = _definition(registrations.get(operator or ""), host)
    structs = {name: defined.get(name) or _definition(name, host) for name in names}
    if registered:
        structs[registered.name] = structs.get(registered.name) or registered
    # A struct that is registered for other keys is not this launch's.
    elsewhere = set(registrations.values()) - {registered.name if registered else None}
    left = [struct for name, struct in structs.items() if name not in elsewhere]
    return TilingStructs(registered, tuple(filter(None, left)), is_certain=len(left) == 1 and all(left))


def registered_among(files: list[Path], operator: str, key: int | None) -> TilingStruct | None:
    host, registrations = _registrations(operator, [files])
    return _definition(registrations.get(f"{operator}_{key}") or registrations.get(operator), host)


def _included_code(source: Path, neighbours: Mapping[str, Path]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    waiting = [source]
    while waiting and len(files) < _MAX_FILES:
        if (path := waiting.pop(0)) in files:
            continue
        files[path] = without_comments(text_of(path))
        for name in _INCLUDE.findall(files[path]):
            operator, _, rest = name.lstrip("./").partition("/")
            places = [
                path.parent / name,
                source.parent / name,
                *([neighbours[operator] / rest] if operator in neighbours else []),
            ]
            if (found := next(filter(is_file, places), None)) and (_NEWER_CODE not in name or _is_newer(source)):
                waiting.append(Path(os.path.normpath(found)))
    return files


def _is_newer(source: Path) -> bool:
    return source.parent.name == _NEWER_CODE or source.stem.endswith("_apt")


def _registrations(operator: str, groups: Iterable[list[Path]]) -> tuple[dict[Path, str], dict[str, str]]:
    """The nearest host code that registers structs for the operator, and their names by `Op` or `Op_<key>`."""
    pattern = re.compile(rf"\bREGISTER_TILING_DATA_CLASS\s*\(\s*({re.escape(operator)}(?:_\d+)?)\s*,\s*(\w+)")
    for paths in groups:
        texts = {path: text_of(path) for path in paths}
        if any(map(pattern.search, texts.values())):
            files = {path: without_comments(text) for path, text in texts.items()}
            if found := [pair for code in files.values() for pair in pattern.findall(code)]:
                return files, dict(reversed(found))
    return {}, {}


def _host_files(folder: Path, source: Path) -> Iterator[list[Path]]:
    """Yields the files first without those for newer chips, which may register other structs under the same keys."""
    paths = (Path(place, name) for place, _, names in os.walk(folder / "op_host") for name in names)
    wanted = sorted(path for path in paths if path.suffix == ".h" or (path.suffix == ".cpp" and "tiling" in path.name))
    newer = [path for path in wanted if _NEWER_CODE in str(path).removeprefix(str(folder))]
    older = [path for path in wanted if path not in newer]
    if not _is_newer(source):
        yield older
    if newer or _is_newer(source):
        yield older + newer


def _definition(name: str | None, files: Mapping[Path, str]) -> TilingStruct | None:
    if not name:
        return None
    pattern = re.compile(
        rf"\bBEGIN_TILING_DATA_DEF\s*\(\s*{name}\s*\)|\b(?:struct|class)\s+(?:\w+\s*\([^;{{]*\)\s*)?{name}\s*[{{:]"
        rf"|\busing\s+{name}\s*="
    )
    return next(
        (TilingStruct(path, name) for path, code in files.items() if name in code and pattern.search(code)), None
    )

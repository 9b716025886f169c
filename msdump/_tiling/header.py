"""The layout of a tiling struct, from the C++ header that defines it."""

import difflib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from msdump import __version__
from msdump._cache import cached
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._tiling.compiler import STAND_INS, CannotCompile, compile_header, fingerprint
from msdump._tiling.dwarf import NamedType, is_struct, layout_of, named_types, parts_of
from msdump._tiling.excerpt import macro_structs
from msdump._tiling.layout import Layout, check

# What REGISTER_TILING_DATA_CLASS puts before an operator's name.
_REGISTERED = "msdump_tiling_of_"
_PROBE = "MsdumpProbe"
_TYPE_NAME = re.compile(r"[\w:]+(<[\w:<>, -]*>)?", re.ASCII)
_SYSTEM_HEADERS = re.compile(r"/usr/include/|.*/(lib/gcc|sysroot|include/c\+\+)/")
_LOCAL_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_MAX_NAMES_SHOWN = 8


def read_layout(header: Path, struct: str | None, include_dirs: Sequence[Path] = ()) -> Layout:
    """`struct` may be a type, with or without its namespaces, or an operator that the header registers one for."""
    if not os.path.isfile(header):  # noqa: PTH113 - Path.is_file raises for a folder that we may not enter
        raise MsdumpError(f"the tiling header {header} is not a file: check its path")
    if struct is not None and not _TYPE_NAME.fullmatch(struct):
        raise MsdumpError(f"{struct!r} is not the name of a struct: write a name such as AddTilingData")
    try:
        return _read_layout(header, struct, include_dirs)
    except CannotCompile as error:
        with suppress(OSError, CannotCompile), tempfile.TemporaryDirectory(prefix="msdump-tiling-") as scratch:
            if macro_structs(header):
                (excerpt := Path(scratch, header.name)).write_text("".join(_excerpts(header, set())))
                return _read_layout(excerpt, struct, ())
        raise error


def _excerpts(header: Path, seen: set[Path]) -> Iterator[str]:
    """Yields the excerpts of the local headers that it includes, and then its own, which may need their types."""
    seen.add(header.resolve())
    for name in _LOCAL_INCLUDE.findall(header.read_text(errors="replace")):
        if (included := header.parent / name).is_file() and included.resolve() not in seen:
            yield from _excerpts(included, seen)
    yield macro_structs(header) or ""


def _read_layout(header: Path, struct: str | None, include_dirs: Sequence[Path]) -> Layout:
    ingredients = ["layout", __version__, header.name, struct or "", *fingerprint(header, include_dirs)]
    stored = cached(ingredients, lambda: msgspec.json.encode(_compiled_layout(header, struct, include_dirs)))
    return msgspec.json.decode(stored, type=Layout)


def _compiled_layout(header: Path, struct: str | None, include_dirs: Sequence[Path]) -> Layout:
    if struct and "<" in struct:
        chosen = _instantiate(header, struct, include_dirs)
    else:
        types = list(named_types(compile_header(header, include_dirs)))
        chosen = _named(types, struct, header, include_dirs) if struct else _obvious(types, header)
        if not chosen.is_complete:
            chosen = _instantiate(header, chosen.qualified_name, include_dirs)
    try:
        layout = layout_of(chosen.struct, _short(chosen.qualified_name))
        check(layout)
    except MsdumpError as error:
        raise MsdumpError(f"{header}: {error}") from error
    return layout


def _instantiate(header: Path, name: str, include_dirs: Sequence[Path]) -> NamedType:
    """A template has no layout until something uses it, and an unused alias in a namespace leaves no trace."""
    probe = f"namespace optiling {{ struct {_PROBE} {{ {name} data; }}; }}\n"
    for found in named_types(compile_header(header, include_dirs, probe)):
        if _short(found.qualified_name) == _PROBE:
            for part in filter(is_struct, parts_of(found.struct)):
                return NamedType(name, header, is_alias=False, struct=part)
    raise MsdumpError(f"{name} is not a struct: name the struct in {header} that holds the tiling data")


def _named(types: list[NamedType], name: str, header: Path, include_dirs: Sequence[Path]) -> NamedType:
    exact = [found for found in types if found.qualified_name == name.removeprefix("::")]
    matches = exact or [found for found in types if found.qualified_name.endswith(f"::{name}")]
    matches = _distinct([found for found in matches if _is_users(found)] or matches)
    if len(matches) > 1:
        raise MsdumpError(f"{header} has several structs called {name}: write one of {_listed(matches)}")
    if matches:
        return matches[0]
    registered = _registered(types).get(name)
    for found in types:
        if found.struct.offset == registered:
            return found
    with suppress(MsdumpError):
        return _instantiate(header, name, include_dirs)

    names = {_short(found.qualified_name).lower(): _short(found.qualified_name) for found in _candidates(types)}
    nearest = difflib.get_close_matches(_short(name).lower()[:100], names, n=1, cutoff=0)
    advice = f"the closest match is {names[nearest[0]]!r}" if nearest else "it defines no struct"
    raise MsdumpError(f"{header} has no struct {name!r}; {advice}")


def _obvious(types: list[NamedType], header: Path) -> NamedType:
    candidates = _candidates(types)
    parts = {part.offset for found in candidates for part in parts_of(found.struct)}
    registered = set(_registered(types).values())
    here = header.resolve()
    # Each preference applies unless it would leave nothing.
    for prefer in (
        lambda found: found.struct.offset not in parts,
        lambda found: found.struct.offset in registered,
        lambda found: found.file.resolve() == here,
        lambda found: "tiling" in _short(found.qualified_name).lower(),
    ):
        candidates = list(filter(prefer, candidates)) or candidates
    candidates = _distinct(candidates)
    if not candidates:
        raise MsdumpError(f"{header} defines no struct with fields: give the header that holds the tiling data")
    if len(candidates) > 1:
        raise MsdumpError(f"{header} defines several structs: set `struct` to one of {_listed(candidates)}")
    return candidates[0]


def _registered(types: list[NamedType]) -> dict[str, int]:
    """Maps each operator to the offset of its struct in the debugging information."""
    return {
        _short(found.qualified_name).removeprefix(_REGISTERED): part.offset
        for found in types
        if _REGISTERED in found.qualified_name
        for part in parts_of(found.struct)
    }


def _candidates(types: list[NamedType]) -> list[NamedType]:
    return [
        found
        for found in types
        if _is_users(found)
        and _REGISTERED not in found.qualified_name
        and (any(True for _ in parts_of(found.struct)) or (found.is_alias and not found.is_complete))
    ]


def _is_users(found: NamedType) -> bool:
    ours = found.file.is_relative_to(STAND_INS) or found.file.is_relative_to(sim_home())
    return found.file.is_absolute() and not ours and not _SYSTEM_HEADERS.match(str(found.file))


def _distinct(types: list[NamedType]) -> list[NamedType]:
    """Keeps one name for each struct, and prefers the struct's own name to an alias."""
    first: dict[int, NamedType] = {}
    for found in sorted(types, key=lambda found: found.is_alias):
        first.setdefault(found.struct.offset, found)
    return list(first.values())


def _short(name: str) -> str:
    plain, bracket, arguments = name.partition("<")
    return plain.rpartition("::")[2] + bracket + arguments


def _listed(types: list[NamedType]) -> str:
    names = ", ".join(found.qualified_name for found in types[:_MAX_NAMES_SHOWN])
    return names + (f" and {len(types) - _MAX_NAMES_SHOWN} more" if len(types) > _MAX_NAMES_SHOWN else "")

"""Finds the files that may describe a kernel. An installed toolkit has tens of thousands, so few are opened."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import msgspec

from msdump._errors import MsdumpError
from msdump._kernel.configs import operators_in_binary_index
from msdump._kernel.metadata import MAX_METADATA_BYTES, Metadata, Sidecar, parse_metadata, read_limited
from msdump._kernel.names import binary_names_of, spelling
from msdump._kernel.variants import Variant

_OP_INFO_FILE = re.compile(r"(?!aicpu).*ops?[-_]info.*\.json|.*\.ini")
_BINARY_INDEX = "binary_info_config.json"
_MAX_OPERATOR_NAME = 128

# A variant, with the file that lists it.
Listing = tuple[Path, Variant]


def installed_operators(environment: Mapping[str, str]) -> tuple[Path, ...]:
    folders = ":".join(environment.get(name, "") for name in ("ASCEND_CUSTOM_OPP_PATH", "ASCEND_OPP_PATH"))
    return tuple(map(Path, filter(None, folders.split(":"))))


@dataclass
class _Index:
    given: list[Path] = field(default_factory=list)
    op_info: list[Path] = field(default_factory=list)
    source_configs: list[Path] = field(default_factory=list)
    by_name: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    by_spelling: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))


class MetadataFiles:
    """Searches `paths`, which are files or folders, when first needed. Damaged files count as absent."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        self.read = cache(_read)
        self._variants_in = cache(self._variants_by_name)

    @property
    def given(self) -> list[Path]:
        """The files that the user named individually. They are used whatever their names are."""
        return self._index.given

    @property
    def op_info(self) -> list[Path]:
        return self._index.op_info

    def spelled(self, stem: str) -> list[Path]:
        """The JSON files whose names have this `spelling`."""
        return self._index.by_spelling.get(stem, [])

    def sidecars(self, kernel: str) -> Iterator[tuple[Path, Sidecar]]:
        for path in (*self.given, *self._named(kernel, ".json")):
            if sidecar := self.read(path).sidecar:
                yield path, sidecar

    def listings(self, kernel: str) -> Iterator[list[Listing]]:
        """Yields the kernel's variant in each kind of file, starting with the kind that is cheapest to search."""
        if not self._paths:
            return
        yield self._listed_in((*self.given, *self._named(kernel, "_param.json")), kernel)
        yield self._listed_in(self._installed_configs(kernel), kernel)
        names = binary_names_of(kernel)
        yield self._listed_in((path for name in names for path in self._source_configs.get(name, ())), kernel)

    def indexed_operator(self, kernel: str) -> str | None:
        """The type under which a `binary_info_config.json` lists the kernel."""
        return next(filter(None, map(self._indexed_operators.get, binary_names_of(kernel))), None)

    def operator_implemented_in(self, file_name: str) -> str | None:
        return self._operators_by_file.get(spelling(file_name))

    def _named(self, kernel: str, suffix: str) -> Iterator[Path]:
        return (path for name in binary_names_of(kernel) for path in self._index.by_name.get(name + suffix, ()))

    def _installed_configs(self, kernel: str) -> Iterator[Path]:
        """Each config is named after its operator.

        The names only choose the files to open, and their contents decide.
        """
        text = spelling(kernel)[:_MAX_OPERATOR_NAME]
        stems = [spelling(self.indexed_operator(kernel) or ""), *(text[:end] for end in range(len(text), 0, -1))]
        return (path for stem in dict.fromkeys(stems) for path in (*self.spelled(stem), *self.spelled(f"{stem}apt")))

    def _listed_in(self, paths: Iterable[Path], kernel: str) -> list[Listing]:
        # A binary index gives no attributes, no types for many operators, and nothing of how lists are passed.
        files = [path for path in dict.fromkeys(paths) if self.read(path).kind != "binary index"]
        for name in binary_names_of(kernel):
            if found := [(path, variant) for path in files if (variant := self._variants_in(path).get(name))]:
                return found
        return []

    def _variants_by_name(self, path: Path) -> dict[str, Variant]:
        return {variant.name: variant for variant in reversed(self.read(path).variants)}

    @cached_property
    def _source_configs(self) -> dict[str, list[Path]]:
        """Maps the name of each binary to the configs that list it."""
        configs = defaultdict(list)
        for path in self._index.source_configs:
            for name in self._variants_in(path):
                configs[name].append(path)
        return configs

    @cached_property
    def _indexed_operators(self) -> dict[str, str]:
        operators: dict[str, str] = {}
        for path in reversed(self._index.by_name.get(_BINARY_INDEX, [])):
            with suppress(MsdumpError, ValueError, RecursionError, msgspec.MsgspecError):
                operators |= operators_in_binary_index(read_limited(path, MAX_METADATA_BYTES))
        indexes = (file for file in map(self.read, self.given) if file.kind == "binary index")
        return operators | {each.name: each.operator for file in indexes for each in file.variants if each.operator}

    @cached_property
    def _operators_by_file(self) -> dict[str, str]:
        files = map(self.read, reversed((*self.given, *self.op_info)))
        return {spelling(each.file_name): each.name for file in files for each in file.operators.values()}

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        for root in self._paths:
            if os.path.isfile(root):  # noqa: PTH113 - Path.is_file raises for a folder that we may not enter
                index.given.append(root)
            for folder, name in _walk(root):
                if _OP_INFO_FILE.fullmatch(name):
                    index.op_info.append(Path(folder, name))
                elif name.endswith("_binary.json"):
                    index.source_configs.append(Path(folder, name))
                elif name.endswith(".json"):
                    index.by_name[name].append(path := Path(folder, name))
                    index.by_spelling[spelling(name.removesuffix(".json"))].append(path)
        return index


def _walk(root: Path) -> Iterator[tuple[str, str]]:
    """Follows links, of which CANN's trees are full, and visits each folder once."""
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders.sort()
        yield from ((folder, name) for name in sorted(names))


def _read(path: Path) -> Metadata:
    try:
        return parse_metadata(read_limited(path, MAX_METADATA_BYTES))
    except MsdumpError:
        return Metadata()

"""Finds a binary's source in source trees, where an operator is a folder that holds `op_host` and `op_kernel`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel.metadata import parse_metadata
from msdump._kernel.names import binary_names_of, spelling
from msdump._kernel.variants import Variant
from msdump._sources.cmake_calls import by_keyword, calls_in
from msdump._sources.found import Match, OperatorSource, chip_family, defines_among, is_file, text_of, without_comments

# A build copies operators into the first two.
_SKIPPED = {"build", "build_out", "tests", "third_party"}
# No toolkit is built from these, although their operators have the names of built-in ones.
_UNRELEASED = {"experimental", "examples"}
_CONFIGS = ("op_host/config/*/*_binary.json", "op_host/*/*_binary.json")
# Where opbase and the operators' trees keep the headers that a build puts on every kernel's search path.
_COMMON_HEADERS = (
    *("include/op_common", "pkg_inc/op_common", "common/include/kernel"),
    *("csrc/common/include/kernel", "csrc/utils/inc/kernel"),
)
# A build copies this folder to `inc`, beside the operators.
_SHARED_KERNEL_HEADERS = "common/inc/op_kernel"
# An operator's `_apt` file is for these, if it has another one too.
_NEWER_CHIPS = ("ascend950", "ascend910_95", "ascend350")

_OPERATOR = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_CHIP = re.compile(r'"((?:ascend\d|kirin)\w*)"')
_SETTING = re.compile(r'"(opFile|opInterface)\.value"\s*,\s*"(\w+)"')


class Checkouts:
    """Searches `roots` when first needed. The first of them that has an operator wins."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [root.resolve() for root in roots]
        self._listed = cache(self._read_configs)
        self._definitions = cache(_definitions_in)

    @property
    def include_dirs(self) -> tuple[Path, ...]:
        return tuple(folder for root in self._roots for name in _COMMON_HEADERS if (folder := root / name).is_dir())

    def find(self, kernel: str, operator: str | None, soc: str | None) -> list[OperatorSource]:
        """Returns several sources if the name does not distinguish them."""
        chip = chip_family(soc)
        for root in self._roots:
            listed = self._listed(root, chip)
            listings = next(filter(None, map(listed.get, binary_names_of(kernel))), [])
            sources = (self._sources(folder, each.operator or "", own, "name", each) for folder, own, each in listings)
            if found := _distinct(sources):
                return found
        for root in self._roots if operator else ():
            folders = (each for each in self._folders[root] if _UNRELEASED.isdisjoint(each.relative_to(root).parts))
            defining = (folder for folder in folders if operator in self._definitions(folder))
            if found := _distinct(self._sources(folder, operator or "", chip, "operator") for folder in defining):
                return found
        return []

    def nearest_first(self, path: Path) -> list[Path]:
        """Returns every operator's folder, nearest first. A tree may repeat a name, and then the nearest is meant."""

        def distance(folder: Path) -> tuple[int, bool]:
            shared = len(os.path.commonprefix([folder.parts, path.parts]))  # noqa: RUF071 - these are parts
            return -shared, not _UNRELEASED.isdisjoint(folder.parts[shared:])

        return sorted((folder for folders in self._folders.values() for folder in folders), key=distance)

    def neighbours(self, source: Path) -> dict[str, Path]:
        """A build puts each `op_kernel` beside the others, under its operator's name."""
        operators = {folder.name: folder / "op_kernel" for folder in reversed(self.nearest_first(source))}
        shared = next(filter(Path.is_dir, (root / _SHARED_KERNEL_HEADERS for root in self._roots)), None)
        return {"inc": shared, **operators} if shared else operators

    @cached_property
    def _folders(self) -> dict[Path, list[Path]]:
        return {root: list(_operator_folders(root)) for root in self._roots}

    def _read_configs(self, root: Path, chip: str | None) -> dict[str, list[tuple[Path, str, Variant]]]:
        """Maps each binary's name to the operator's folder, the chip and the variant."""
        listed = defaultdict(list)
        for folder in self._folders[root]:
            for config in sorted(path for pattern in _CONFIGS for path in folder.glob(pattern)):
                if chip in (None, config.parent.name):
                    with suppress(MsdumpError):
                        for variant in parse_metadata(text_of(config).encode()).variants:
                            listed[variant.name].append((folder, config.parent.name, variant))
        return listed

    def _sources(
        self, folder: Path, operator: str, chip: str | None, match: Match, variant: Variant | None = None
    ) -> list[OperatorSource]:
        definition = self._definitions(folder).get(operator, "")
        # A config can outlive the code for its chip.
        if chip and (chips := _CHIP.findall(definition)) and chip not in chips:
            return []
        settings = _SETTING.findall(definition)
        build = _cmake_settings(folder, chip)
        kernels = folder / "op_kernel"
        if names := build["KERNEL_SRC"]:
            paths = [kernels / name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts]
        else:
            stated = [value for key, value in settings if key == "opFile"]
            paths = [] if stated else self._in_its_own_folder(folder, operator, chip)
            paths = paths or _named_files(kernels, operator, stated, chip)
        interface = next((value for key, value in settings if key == "opInterface"), None)
        common = OperatorSource(None, match, operator, False, interface, variant, defines_among(build["OPTIONS"]))
        return [replace(common, path=path) for path in paths if is_file(path)]

    def _in_its_own_folder(self, host: Path, operator: str, chip: str | None) -> list[Path]:
        """One host file may define a second operator, whose kernel has a folder of that name beside it."""
        if any(spelling(path.stem) == spelling(operator) for path in host.glob("op_kernel/*.cpp")):
            return []
        beside = (each for folders in self._folders.values() for each in folders if each.parent == host.parent)
        own = [each for each in beside if each != host and spelling(each.name) == spelling(operator)]
        return _named_files(own[0] / "op_kernel", operator, [], chip) if own else []


def _named_files(kernels: Path, operator: str, stated: list[str], chip: str | None) -> list[Path]:
    """A definition may state a file for each chip. Only its code says which is which, so all that may apply count."""
    files = sorted(kernels.glob("*.cpp"))
    named = [path for path in files if path.stem in stated or spelling(path.stem) == spelling(operator)]
    named = named or [path for path in files if path.stem == kernels.parent.name]
    return [path for path in named if path.stem.endswith("_apt") == (chip in _NEWER_CHIPS)] or named


def _operator_folders(root: Path) -> Iterator[Path]:
    for folder, subfolders, _ in os.walk(root):
        if "op_kernel" in subfolders or "op_host" in subfolders:
            yield Path(folder)
        subfolders[:] = sorted(
            name for name in subfolders if name not in _SKIPPED and not name.startswith((".", "op_"))
        )


def _definitions_in(folder: Path) -> dict[str, str]:
    """The code that defines each of the folder's operators. A project from msopgen has it with the tiling code."""
    files = sorted(folder.glob("op_host/*_def.cpp")) or sorted(folder.glob("op_host/*.cpp"))
    texts = (without_comments(text) for text in map(text_of, files) if "OP_ADD" in text)
    return {operator: text for text in texts for operator in _OPERATOR.findall(text)}


def _cmake_settings(folder: Path, chip: str | None) -> defaultdict[str, list[str]]:
    """The words after each keyword, in the `add_kernel_sources` for this chip."""
    for each in ("", "op_kernel"):
        for command, words in calls_in(folder / each / "CMakeLists.txt"):
            if command == "add_kernel_sources" and chip in (settings := by_keyword(words))["COMPUTE_UNITS"]:
                return settings
    return defaultdict(list)


def _distinct(groups: Iterable[list[OperatorSource]]) -> list[OperatorSource]:
    return list({source.path: source for sources in groups for source in sources}.values())

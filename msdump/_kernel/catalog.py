"""Brings together all that files say about a kernel's arguments."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel import dfx
from msdump._kernel.elf import Entry, KernelFile
from msdump._kernel.metadata import MAX_METADATA_BYTES, Metadata, Sidecar, parse_metadata, read_limited
from msdump._kernel.names import binary_names_of, operator_of, variant_of
from msdump._kernel.op_info import Operator
from msdump._kernel.order import ordered_slots, with_names
from msdump._kernel.slots import Slot
from msdump._kernel.variants import Variant

_SLOT_BYTES = 8
_OP_INFO_FILE = re.compile(r"(?!aicpu).*ops?[-_]info.*\.json|.*\.ini")
# Plain Ascend910B is a chip of the first generation, which passes no sync address; ascend910b is the family after it.
_PASSES_SYNC_ADDRESS = re.compile(r"Ascend910B[0-9]|ascend910b|[Aa]scend910_93")


@dataclass(frozen=True)
class Description:
    slots: tuple[Slot, ...] | None
    # Where the names and types came from, if there are any.
    variant: Variant | None
    sidecar: Sidecar | None
    from_dfx: bool


@dataclass
class _Index:
    # Files that were named one by one count whatever they are called.
    given: list[Path] = field(default_factory=list)
    by_name: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    op_info: list[Path] = field(default_factory=list)


class Catalog:
    """Searches `paths`, which are files or folders, when first needed. Damaged files count as absent."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        self._read = cache(_read)
        self._variants_of = cache(self._derive_variants)

    def slots(
        self, file: KernelFile, kernel: str, image_sha256: str, sidecar: bytes, soc: str | None
    ) -> tuple[Slot, ...] | None:
        """One for each 8 bytes of the argument block, from offset 0."""
        return self.describe(file, kernel, image_sha256, sidecar, soc).slots

    def describe(
        self, file: KernelFile, kernel: str, image_sha256: str, sidecar: bytes, soc: str | None
    ) -> Description:
        entry = file.entries.get(kernel) or Entry(kernel, None, synchronises_cores=False)
        chip = file.chip or soc
        found = given = _parse(sidecar).sidecar
        if found is None or found.variant is None:
            found = self._find_sidecar(kernel, image_sha256) or found
        variant = (found and found.variant) or self._from_parameter_file(kernel) or self._from_op_info(kernel)

        if slots := dfx.read_slots(entry.dfx, elements_in_bits=(chip or "").lower().startswith("ascend950")):
            return Description(with_names(slots, variant) if variant else slots, variant, found, from_dfx=True)
        if variant is None:
            return Description(None, None, found, from_dfx=False)

        if listed := self._from_op_info(kernel):
            variant = replace(listed, name=variant.name, interface=variant.interface)
        # A namesake may be for another chip, so it does not say which cores this code uses.
        own = [s for s in (given, found) if s and (s is given or s.sha256 == image_sha256 or not file.entries)]
        mixed = entry.synchronises_cores or any(s.cores == "mix" or s.intercore_sync == 1 for s in own)
        passes = (chip is None or bool(_PASSES_SYNC_ADDRESS.match(chip))) and not file.takes_sync_address_as_global
        slots = ordered_slots(variant, found, sync_slot=mixed and passes)
        # A slot that we do not know of would shift the others, and wrong roles are worse than none.
        fits = entry.argument_bytes in (None, len(slots) * _SLOT_BYTES)
        return Description(slots if fits else None, variant, found, from_dfx=False)

    def variants(self, kernel: str, image_sha256: str, sidecar: bytes) -> Iterator[Variant]:
        """What each kind of file says that the kernel was built from. Folders are searched only when reached."""
        if (given := _parse(sidecar).sidecar) and given.variant:
            yield given.variant
        found = self._find_sidecar(kernel, image_sha256)
        yield from filter(
            None, (found and found.variant, self._from_parameter_file(kernel), self._from_op_info(kernel))
        )

    def operators(self, name: str) -> Iterator[Operator]:
        """One for each op-info file that lists it."""
        for path in (*self._index.given, *self._index.op_info):
            if described := self._read(path).operators.get(name):
                yield described

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        for path in self._paths:
            if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a folder that we may not enter
                index.given.append(path)
            for folder, name in _walk(path):
                if _OP_INFO_FILE.fullmatch(name):
                    index.op_info.append(Path(folder, name))
                elif name.endswith(".json"):
                    index.by_name[name].append(Path(folder, name))
        return index

    def _files_for(self, kernel: str, suffix: str) -> Iterator[Metadata]:
        named = (path for name in binary_names_of(kernel) for path in self._index.by_name.get(name + suffix, ()))
        return map(self._read, (*self._index.given, *named))

    def _find_sidecar(self, kernel: str, image_sha256: str) -> Sidecar | None:
        sidecars = [file.sidecar for file in self._files_for(kernel, ".json") if file.sidecar and file.sidecar.variant]
        names = binary_names_of(kernel)
        exact = (sidecar for sidecar in sidecars if sidecar.sha256 == image_sha256)
        namesakes = (sidecar for sidecar in sidecars if sidecar.kernel_name in names or kernel in sidecar.entry_names)
        return next(exact, None) or next(namesakes, None)

    def _from_parameter_file(self, kernel: str) -> Variant | None:
        variants = (variant for file in self._files_for(kernel, "_param.json") for variant in file.variants)
        return next((variant for variant in variants if variant.name in binary_names_of(kernel)), None)

    def _from_op_info(self, kernel: str) -> Variant | None:
        operator, name = operator_of(kernel), variant_of(kernel)
        return self._variants_of(operator).get(name) if operator and name else None

    def _derive_variants(self, operator: str) -> dict[str, Variant]:
        variants: dict[str, Variant] = {}
        for described in self.operators(operator):
            with suppress(MsdumpError):
                for variant in described.variants():
                    variants.setdefault(variant.name, variant)
                    variants.setdefault(variant.older_name or variant.name, variant)
        return variants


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


# The same sidecar comes with each of a binary's entries, of which there can be hundreds.
@lru_cache(maxsize=8)
def _parse(sidecar: bytes) -> Metadata:
    try:
        return parse_metadata(sidecar)
    except MsdumpError:
        return Metadata()

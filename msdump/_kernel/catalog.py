"""Brings together all that files say about a kernel's arguments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel import dfx
from msdump._kernel.elf import Entry, KernelFile
from msdump._kernel.metadata import Metadata, Sidecar, parse_metadata
from msdump._kernel.metadata_files import MetadataFiles
from msdump._kernel.names import binary_names_of, operator_of, spelling, variant_of
from msdump._kernel.op_info import Operator
from msdump._kernel.order import ordered_slots, with_names
from msdump._kernel.slots import Slot
from msdump._kernel.variants import Variant

_SLOT_BYTES = 8
# Plain Ascend910B is a chip of the first generation, which passes no sync address; ascend910b is the family after it.
_PASSES_SYNC_ADDRESS = re.compile(r"Ascend910B[0-9]|ascend910b|[Aa]scend910_93")


@dataclass(frozen=True)
class Description:
    slots: tuple[Slot, ...] | None
    # Where the names and types came from, if there are any.
    variant: Variant | None
    sidecar: Sidecar | None
    from_dfx: bool


class Catalog:
    """Searches `paths`, which are files or folders, when first needed. Damaged files count as absent."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = MetadataFiles(paths)
        self._variants_of = cache(self._derive_variants)

    def slots(
        self, file: KernelFile, kernel: str, image_sha256: str, sidecar: bytes, soc: str | None
    ) -> tuple[Slot, ...] | None:
        """Returns one slot for each 8 bytes of the argument block, starting at offset 0."""
        return self.describe(file, kernel, image_sha256, sidecar, soc).slots

    def describe(
        self, file: KernelFile, kernel: str, image_sha256: str, sidecar: bytes, soc: str | None
    ) -> Description:
        entry = file.entries.get(kernel) or Entry(kernel, None, synchronises_cores=False)
        chip = file.chip or soc
        found = given = _parse(sidecar).sidecar
        if found is None or found.variant is None:
            found = self._find_sidecar(kernel, image_sha256, soc or chip) or found
        variant = (found and found.variant) or next(self._built_variants(kernel, soc or chip), None)

        if slots := dfx.read_slots(entry.dfx, elements_in_bits=(chip or "").lower().startswith("ascend950")):
            return Description(with_names(slots, variant) if variant else slots, variant, found, from_dfx=True)
        if variant is None:
            return Description(None, None, found, from_dfx=False)

        if listed := self._from_op_info(kernel):
            contexts, computes = listed.communication_contexts, listed.computes_shapes
            variant = replace(variant, communication_contexts=contexts, computes_shapes=computes)
        # A namesake may be for another chip, so it does not say which cores this code uses.
        own = [s for s in (given, found) if s and (s is given or s.sha256 == image_sha256 or not file.entries)]
        mixed = entry.synchronises_cores or any(s.cores == "mix" or s.intercore_sync == 1 for s in own)
        passes = (chip is None or bool(_PASSES_SYNC_ADDRESS.match(chip))) and not file.takes_sync_address_as_global
        slots = ordered_slots(variant, found, sync_slot=mixed and passes)
        # A slot that we do not know of would shift the others, and wrong roles are worse than none.
        fits = entry.argument_bytes in (None, len(slots) * _SLOT_BYTES)
        return Description(slots if fits else None, variant, found, from_dfx=False)

    def variants(self, kernel: str, image_sha256: str, sidecar: bytes, soc: str | None) -> Iterator[Variant]:
        """Yields the variant that each kind of file gives for the kernel.

        A folder is searched only when it is needed.
        """
        if (given := _parse(sidecar).sidecar) and given.variant:
            yield given.variant
        if (found := self._find_sidecar(kernel, image_sha256, soc)) and found.variant:
            yield found.variant
        yield from self._built_variants(kernel, soc)

    def operator_of(self, kernel: str, sidecar: bytes) -> str | None:
        """The type of the operator that a file lists the kernel under. Every chip's files agree on it."""
        if (given := _parse(sidecar).sidecar) and given.operator:
            return given.operator
        sidecars = list(self.sidecars_named(kernel))
        if stated := next((each.operator for _, each in sidecars if each.operator), None):
            return stated
        if indexed := self._files.indexed_operator(kernel):
            return indexed
        # Older packages state no type, but name a folder and a config after the operator's implementation.
        places = [path.parent.name for path, _ in sidecars]
        for listings in self._files.listings(kernel):
            if stated := next((variant.operator for _, variant in listings if variant.operator), None):
                return stated
            places += [path.stem for path, _ in listings]
        return next(filter(None, map(self._files.operator_implemented_in, places)), None)

    def operators(self, name: str) -> Iterator[Operator]:
        """Yields the operator once for each op-info file or msopgen definition that lists it."""
        for path in (*self._files.given, *self._files.op_info, *self._files.spelled(spelling(name))):
            if described := self._files.read(path).operators.get(name):
                yield described

    def sidecars_named(self, kernel: str) -> Iterator[tuple[Path, Sidecar]]:
        names = binary_names_of(kernel)
        for path, sidecar in self._files.sidecars(kernel):
            if sidecar.kernel_name in names or kernel in sidecar.entry_names:
                yield path, sidecar

    def _find_sidecar(self, kernel: str, image_sha256: str, soc: str | None) -> Sidecar | None:
        for _, sidecar in self._files.sidecars(kernel):
            if sidecar.variant and sidecar.sha256 == image_sha256:
                return sidecar
        namesakes = [(path, sidecar) for path, sidecar in self.sidecars_named(kernel) if sidecar.variant]
        chosen = _for_chip(((path, sidecar.variant) for path, sidecar in namesakes if sidecar.variant), soc)
        return next((sidecar for _, sidecar in namesakes if sidecar.variant == chosen), None)

    def _built_variants(self, kernel: str, soc: str | None) -> Iterator[Variant]:
        yield from filter(None, (_for_chip(listings, soc) for listings in self._files.listings(kernel)))
        if derived := self._from_op_info(kernel):
            yield derived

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


def _for_chip(namesakes: Iterable[tuple[Path, Variant]], soc: str | None) -> Variant | None:
    """The same name can mean different types on different chips. If the chip does not decide, this returns None."""

    def closeness(path: Path) -> int:
        families = (part for part in path.parts if part.startswith("ascend") and (soc or "").lower().startswith(part))
        return max(map(len, families), default=0)

    ranked = [(closeness(path), variant) for path, variant in namesakes]
    best = max((rank for rank, _ in ranked), default=0)
    closest = [variant for rank, variant in ranked if rank == best]
    types = {tuple(slot.certain_dtype for slot in ordered_slots(each, None, sync_slot=False)) for each in closest}
    return closest[0] if len(types) == 1 else None


# The same sidecar comes with each of a binary's entries, of which there can be hundreds.
@lru_cache(maxsize=8)
def _parse(sidecar: bytes) -> Metadata:
    try:
        return parse_metadata(sidecar)
    except MsdumpError:
        return Metadata()

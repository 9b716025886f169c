"""Finds a binary's source in installed packages: from its sidecar to its Python file, and from there to the C++."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from msdump._kernel.catalog import Catalog
from msdump._kernel.metadata import Sidecar
from msdump._kernel.names import operator_of, snake_case
from msdump._sources.found import OperatorSource, chip_family, is_file, text_of
from msdump._sources.wrappers import ascendc_folder, read_wrapper


class Packages:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._implementation = cache(self._read_implementation)

    def by_hash(self, kernel: str, sha256: str) -> tuple[Sidecar, OperatorSource | None] | None:
        """The binary's own sidecar, and the source if that sidecar lies in a package."""
        own = [(path, sidecar) for path, sidecar in self._catalog.sidecars_named(kernel) if sidecar.sha256 == sha256]
        sources = (self._source(kernel, path, sidecar) for path, sidecar in own)
        return (own[0][1], next(filter(None, sources), None)) if own else None

    def by_name(self, kernel: str, soc: str | None) -> list[OperatorSource]:
        """Returns one source for each package that has a binary of this name for the chip."""
        chip, sources = chip_family(soc), {}
        for path, sidecar in self._catalog.sidecars_named(kernel):
            if (chip is None or chip in path.parts) and (source := self._source(kernel, path, sidecar)):
                sources[source.path] = replace(source, match="name")
        return list(sources.values())

    def _source(self, kernel: str, path: Path, sidecar: Sidecar) -> OperatorSource | None:
        # A sidecar is in kernel/<chip>/<folder>, or in kernel/<chip>/<part>/<folder> if the toolkit has several parts.
        parts = path.absolute().parts
        if (at := next((at for at in (-4, -5) if parts[at:][0] == "kernel"), None)) is None:
            return None
        package, chip, part = Path(*parts[:at]), parts[at + 1], "".join(parts[at + 2 : -2])
        operator = sidecar.operator or self._catalog.operator_of(kernel, b"") or operator_of(kernel)
        if source := self._implementation(package, chip, part, path.parent.name, operator):
            return replace(source, variant=sidecar.variant)
        return OperatorSource(None, "hash", operator, is_python=True, package=package) if sidecar.is_tbe else None

    def _read_implementation(
        self, package: Path, chip: str, part: str, folder: str, operator: str | None
    ) -> OperatorSource | None:
        roots = [package / "impl" / part, *_vendor_folders(package)]
        for stem in self._file_names(folder, operator):
            for path in filter(is_file, (root / each / f"{stem}.py" for each in ("dynamic", "") for root in roots)):
                if not (text := text_of(path)):
                    continue
                if (wrapper := read_wrapper(path, text, chip)) is None:
                    return OperatorSource(path, "hash", operator, is_python=True, package=package)
                if operator and wrapper.operator and wrapper.operator != operator:
                    continue
                return OperatorSource(
                    wrapper.source,
                    "hash",
                    operator or wrapper.operator,
                    interface=wrapper.interface,
                    defines=wrapper.defines,
                    include_dirs=(ascendc_folder(path) / "common",),
                    package=package,
                    auto_sync=wrapper.auto_sync,
                )
        return None

    def _file_names(self, folder: str, operator: str | None) -> Iterator[str]:
        """Op-info is large, so it is read only where the binary's folder is not named after the file."""
        yield folder
        if operator:
            names = (*(listed.file_name for listed in self._catalog.operators(operator)), snake_case(operator))
            yield from filter(str.isidentifier, names)


def _vendor_folders(package: Path) -> list[Path]:
    try:
        return [package / name for name in sorted(os.listdir(package)) if name.endswith("_impl")]  # noqa: PTH208
    except OSError:
        return []

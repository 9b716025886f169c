"""What a run stores from a binary's package: where its source is, and the names of a TBE kernel's tiling fields."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from msdump._errors import MsdumpError
from msdump._format import Content, SourceRecord
from msdump._kernel.catalog import Catalog
from msdump._kernel.metadata import Sidecar, parse_metadata
from msdump._mirror.binaries import Binary, Function
from msdump._sources.packages import Packages
from msdump._tiling.tbe import tbe_layout

_Found = tuple[Sidecar | None, SourceRecord | None]


class InstalledSources:
    def __init__(self, catalog: Catalog, store: Callable[[bytes], Content]) -> None:
        self._packages = Packages(catalog)
        self._store = cache(store)
        self._found: weakref.WeakKeyDictionary[Binary, _Found] = weakref.WeakKeyDictionary()

    def record_of(self, function: Function) -> SourceRecord | None:
        return self._find(function)[1]

    def tbe_layout_of(self, function: Function) -> Content | None:
        sidecar = self._find(function)[0]
        layout = sidecar and tbe_layout(sidecar.compile_info, function.tiling_key, sidecar.op_para_size)
        return self._store(msgspec.json.encode(layout)) if layout else None

    def _find(self, function: Function) -> _Found:
        if (binary := function.binary) is None or function.is_ai_cpu:
            return None, None
        if (found := self._found.get(binary)) is None:
            sidecar, source = self._packages.by_hash(function.name, binary.sha256) or (_loaded_with(binary), None)
            record = None
            if source and source.package:
                record = SourceRecord(
                    _text(source.package), _text(source.path) if source.path else None, source.is_python
                )
            found = self._found[binary] = sidecar, record
        return found


def _loaded_with(binary: Binary) -> Sidecar | None:
    with suppress(MsdumpError):
        return parse_metadata(binary.sidecar).sidecar
    return None


def _text(path: Path) -> str:
    """A path need not be UTF-8, but a record must."""
    return bytes(path).decode(errors="replace")

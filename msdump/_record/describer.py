"""Fills in a launch's arguments from every source at hand."""

import functools
import os
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from msdump._arguments.describing import KernelFacts, LaunchFacts, describe
from msdump._arguments.kernel_parameters import typed_parameters
from msdump._arguments.parameters import TypedParameter
from msdump._arguments.signature import Signature, TilingSpec, find_signature
from msdump._arguments.views import StridedHistory
from msdump._config.settings import Settings
from msdump._format import ArgBlock, Content, LaunchRecord, SourceRecord
from msdump._kernel.catalog import Catalog
from msdump._kernel.metadata_files import installed_operators
from msdump._kernel.names import operator_of
from msdump._kernel.slots import Slot
from msdump._kernel.triton import cache_folder, triton_slots
from msdump._mirror.binaries import Function
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.process import ProcessMirror
from msdump._record.description import Description
from msdump._record.installed_sources import InstalledSources
from msdump._record.recording import Recording

_catalog = functools.lru_cache(maxsize=1)(Catalog)


def _metadata_paths(settings: Settings) -> tuple[Path, ...]:
    """aclnn loads binaries from memory, so their sidecars are found only where operators are installed."""
    return (*settings.metadata, *installed_operators(os.environ | settings.env))


def _parameters_of(function: Function, slots: Sequence[Slot]) -> tuple[TypedParameter, ...]:
    binary = function.binary
    entry = binary.file.entries.get(function.name) if binary and not function.is_ai_cpu else None
    if not (binary and binary.image and entry):
        return ()
    # An operator's metadata says more than the wrapper that its build generates, and is quicker to read.
    is_worth_reading = binary.file.has_line_information and not any(slot.name for slot in slots)
    return typed_parameters(binary.image.read(), entry) if entry.parameters or is_worth_reading else ()


class Describer:
    """Each process has its own describer. Every method needs the recording's lock."""

    def __init__(self, recording: Recording, mirror: ProcessMirror) -> None:
        self._recording = recording
        self._mirror = mirror
        self._facts: weakref.WeakKeyDictionary[Function, KernelFacts] = weakref.WeakKeyDictionary()
        self._strided: weakref.WeakKeyDictionary[Function, StridedHistory] = weakref.WeakKeyDictionary()
        self._operators: weakref.WeakKeyDictionary[Function, str | None] = weakref.WeakKeyDictionary()
        # The types that aclnn has given, which is only after a function's first launch.
        self.stated_operators: weakref.WeakKeyDictionary[Function, str] = weakref.WeakKeyDictionary()
        self._sought_in_triton: weakref.WeakSet[Function] = weakref.WeakSet()
        self._stored_layouts: dict[TilingSpec, Content] = {}

    def describe(self, record: LaunchRecord, seen: SeenLaunch, block: ArgBlock) -> Description:
        if seen.function not in self._sought_in_triton and record.api_name is None:
            self._seek_in_triton(seen, block)
        memory, kernel = self._mirror.memory, self.facts_of(seen.function)
        find, strided = memory.allocations.find, self.strided_history(seen.function)
        launch = LaunchFacts(block, seen.tiling_slot, seen.views, seen.sizes, find, memory.system_addresses, strided)
        launch.is_typed_later = seen.is_typed_later
        observer, signature, warnings = describe(record, kernel, launch)
        for warning in warnings:
            self._recording.run_stats.remark(warning)
        return Description(record, observer, signature, self._mirror, kernel.max_guess)

    def strided_history(self, function: Function) -> StridedHistory:
        return self._strided.setdefault(function, StridedHistory())

    def has_strided_history(self, function: Function) -> bool:
        return bool(self._strided.get(function))

    def operator_of(self, function: Function) -> str | None:
        """The operator's type, where a file names it and the kernel's name does not."""
        if function not in self._operators:
            sidecar = function.binary.sidecar if function.binary else b""
            found = None if function.is_ai_cpu else self._catalog.operator_of(function.name, sidecar)
            self._operators[function] = None if found == operator_of(function.name) else found
        return self._operators[function]

    def source_of(self, function: Function) -> SourceRecord | None:
        return self._sources.record_of(function)

    def signature_of(self, function: Function) -> Signature | None:
        return self.facts_of(function).signature

    def facts_of(self, function: Function) -> KernelFacts:
        if (facts := self._facts.get(function)) is None:
            settings, binary, slots = self._recording.settings, function.binary, None
            if binary and not function.is_ai_cpu:
                slots = self._catalog.slots(binary.file, function.name, binary.sha256, binary.sidecar, self._mirror.soc)
            signature = find_signature(settings.kernels, function.name, self.operator_of(function))
            parameters = _parameters_of(function, slots or ())
            layout = self._stored_layout(signature.tiling) if signature and signature.tiling else None
            layout = layout or self._sources.tbe_layout_of(function)
            facts = KernelFacts(slots or (), signature, layout, settings.dump.max_guess, parameters)
            self._facts[function] = facts
        return facts

    def _seek_in_triton(self, seen: SeenLaunch, block: ArgBlock) -> None:
        function = seen.function
        self._sought_in_triton.add(function)
        # Triton registers its binaries from memory.
        if not ((binary := function.binary) and binary.image and binary.loader != "file"):
            return
        if slots := triton_slots(self._triton_folders, function.name, binary.image.read, block.data, seen.block_dim):
            self._facts[function] = replace(self.facts_of(function), slots=slots)

    @functools.cached_property
    def _triton_folders(self) -> tuple[Path, ...]:
        settings = self._recording.settings
        return (cache_folder(os.environ | settings.env), *settings.metadata)

    @functools.cached_property
    def _catalog(self) -> Catalog:
        return _catalog(_metadata_paths(self._recording.settings))

    @functools.cached_property
    def _sources(self) -> InstalledSources:
        return InstalledSources(self._catalog, self._recording.writer.blobs.put_content)

    def _stored_layout(self, tiling: TilingSpec) -> Content:
        if tiling not in self._stored_layouts:
            self._stored_layouts[tiling] = self._recording.writer.blobs.put_content(msgspec.json.encode(tiling.layout))
        return self._stored_layouts[tiling]

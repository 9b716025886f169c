"""Fills in a launch's arguments from every source at hand."""

import functools
import os
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from msdump._arguments.block import inline_bytes
from msdump._arguments.declared import SignatureMismatch, apply_signature
from msdump._arguments.evidence import Evidence, Observer
from msdump._arguments.signature import Signature, TilingSpec, find_signature
from msdump._arguments.views import StridedHistory, read_views
from msdump._config.settings import Settings
from msdump._format import SIMT_PREFIX, ArgBlock, Content, LaunchRecord
from msdump._kernel.catalog import Catalog
from msdump._kernel.metadata_files import installed_operators
from msdump._kernel.names import operator_of
from msdump._kernel.slots import Slot
from msdump._mirror.binaries import Function
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.process import ProcessMirror
from msdump._mirror.raw_block import with_system_slots
from msdump._record.description import Description
from msdump._record.recording import Recording

_catalog = functools.lru_cache(maxsize=1)(Catalog)


def _metadata_paths(settings: Settings) -> tuple[Path, ...]:
    """aclnn loads binaries from memory, so their sidecars are found only where operators are installed."""
    return (*settings.metadata, *installed_operators(os.environ | settings.env))


@dataclass(frozen=True)
class _Known:
    """What holds for every launch of a function."""

    slots: Sequence[Slot]
    signature: Signature | None
    strided: StridedHistory = field(default_factory=StridedHistory)


class Describer:
    """One per process. Every method needs the recording's lock."""

    def __init__(self, recording: Recording, mirror: ProcessMirror) -> None:
        self._recording = recording
        self._mirror = mirror
        self._known: weakref.WeakKeyDictionary[Function, _Known] = weakref.WeakKeyDictionary()
        self._operators: weakref.WeakKeyDictionary[Function, str | None] = weakref.WeakKeyDictionary()
        self._stored_layouts: dict[TilingSpec, Content] = {}

    def describe(self, record: LaunchRecord, seen: SeenLaunch, block: ArgBlock) -> Description:
        memory = self._mirror.memory
        known = self._known_about(seen.function)
        slots, signature = known.slots, known.signature
        origin = SIMT_PREFIX.size if seen.simt else 0
        record.block = block = with_system_slots(block, memory.system_addresses, () if origin else slots)
        find = memory.allocations.find
        views = read_views(seen.views)
        evidence = Evidence(find, views, slots, seen.sizes, seen.tiling_slot, origin, record.thread, known.strided)
        observer = Observer(block, evidence)
        record.args = observer.arguments()
        record.notes = [note for note in record.notes if not note.startswith(f"{record.kernel}: ")]
        try:
            record.args = apply_signature(block, find, record.args, signature)
        except SignatureMismatch as mismatch:
            self._warn(record, f"its signature was not used: {mismatch}")
            signature = None
        if signature and signature.tiling:
            self._attach_layout(record, block, signature.tiling)
        if any(slot.role == "mc2" for slot in slots):
            record.notes.append(f"{record.kernel}: it communicates with other ranks, which a replay does not have")
        description = Description(record, observer, signature, self._mirror, self._recording.settings.dump.max_guess)
        description.settle()
        return description

    def operator_of(self, function: Function) -> str | None:
        """The operator's type, where a file names it and the kernel's name does not."""
        if function not in self._operators:
            sidecar = function.binary.sidecar if function.binary else b""
            found = None if function.is_ai_cpu else self._catalog.operator_of(function.name, sidecar)
            self._operators[function] = None if found == operator_of(function.name) else found
        return self._operators[function]

    def has_strided_history(self, function: Function) -> bool:
        return not self._known_about(function).strided.is_empty

    def signature_of(self, function: Function) -> Signature | None:
        return self._known_about(function).signature

    @functools.cached_property
    def _catalog(self) -> Catalog:
        return _catalog(_metadata_paths(self._recording.settings))

    def _known_about(self, function: Function) -> _Known:
        if function not in self._known:
            binary, slots = function.binary, None
            if binary and not function.is_ai_cpu:
                slots = self._catalog.slots(binary.file, function.name, binary.sha256, binary.sidecar, self._mirror.soc)
            signature = find_signature(self._recording.settings.kernels, function.name, self.operator_of(function))
            self._known[function] = _Known(slots or (), signature)
        return self._known[function]

    def _attach_layout(self, record: LaunchRecord, block: ArgBlock, tiling: TilingSpec) -> None:
        if tiling not in self._stored_layouts:
            self._stored_layouts[tiling] = self._recording.writer.blobs.put_content(msgspec.json.encode(tiling.layout))
        record.tiling_layout = self._stored_layouts[tiling]
        parts = [arg for arg in record.args if arg.role == "tiling"]
        if all(arg.kind != "pointer" for arg in parts):
            data = b"".join(inline_bytes(arg, block)[: arg.tiling_size] for arg in parts)
            if problem := tiling.disagreement(data if parts else None):
                self._warn(record, problem)

    def _warn(self, record: LaunchRecord, problem: str) -> None:
        record.notes.append(f"{record.kernel}: {problem}")
        self._recording.run_stats.remark(record.notes[-1])

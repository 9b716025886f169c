"""Fills in a launch's arguments from every source at hand."""

import functools
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from msdump._config.settings import Settings
from msdump._format import SIMT_PREFIX, ArgBlock, ArgRecord, Content, LaunchRecord
from msdump._kernel.arguments import WORD, inline_bytes, with_members
from msdump._kernel.catalog import Catalog
from msdump._kernel.declared import SignatureMismatch, apply_signature, type_members
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.evidence import Evidence, Observer
from msdump._kernel.regions import is_tensor, limit_guesses
from msdump._kernel.signature import ArgSpec, Signature, TilingSpec, find_signature
from msdump._kernel.slots import Slot
from msdump._mirror.binaries import Function
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.process import ProcessMirror
from msdump._mirror.raw_block import with_system_slots
from msdump._record.recording import Recording

# How much of a tensor is searched for pointers: all of a small one, and the start of tiling or a list.
MAX_SEARCHED_TENSOR = 4 << 10
MAX_SEARCHED_BYTES = 64 << 10
# In a pool the size is unknown, and what lies further on probably belongs to other tensors.
MAX_SEARCHED_GUESS = 256
MAX_POINTER_DEPTH = 3

_NO_SPEC = ArgSpec()

_catalog = functools.lru_cache(maxsize=1)(Catalog)


def _metadata_paths(settings: Settings) -> tuple[Path, ...]:
    """aclnn loads binaries from memory, so their sidecars are found only where operators are installed."""
    environment = os.environ | settings.env
    installed = ":".join(environment.get(name, "") for name in ("ASCEND_CUSTOM_OPP_PATH", "ASCEND_OPP_PATH"))
    return (*settings.metadata, *map(Path, filter(None, installed.split(":"))))


class Describer:
    """One per process. Every method needs the recording's lock."""

    def __init__(self, recording: Recording, mirror: ProcessMirror) -> None:
        self._recording = recording
        self._mirror = mirror
        self._known: weakref.WeakKeyDictionary[Function, tuple[Sequence[Slot], Signature | None]]
        self._known = weakref.WeakKeyDictionary()
        self._stored_layouts: dict[TilingSpec, Content] = {}

    def describe(self, record: LaunchRecord, seen: SeenLaunch, block: ArgBlock) -> "Description":
        memory = self._mirror.memory
        slots, signature = self._known_about(seen.function)
        origin = SIMT_PREFIX.size if seen.simt else 0
        record.block = block = with_system_slots(block, memory.system_addresses, () if origin else slots)
        find = memory.allocations.find
        observer = Observer(
            block, Evidence(find, self._mirror.tensors.find, slots, seen.sizes, seen.tiling_slot, origin)
        )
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

    def signature_of(self, function: Function) -> Signature | None:
        return self._known_about(function)[1]

    def _known_about(self, function: Function) -> tuple[Sequence[Slot], Signature | None]:
        if function not in self._known:
            binary, slots = function.binary, None
            if binary and not function.is_ai_cpu:
                catalog = _catalog(_metadata_paths(self._recording.settings))
                slots = catalog.slots(binary.file, function.name, binary.sha256, binary.sidecar, self._mirror.soc)
            self._known[function] = (slots or (), find_signature(self._recording.settings.kernels, function.name))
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
        self._recording.tally.warn(record.notes[-1])


class Description:
    """Can still grow: the pointers inside tensors are known only once the dumper has read those."""

    def __init__(
        self, record: LaunchRecord, observer: Observer, signature: Signature | None, mirror: ProcessMirror, limit: int
    ) -> None:
        self._record = record
        self._observer = observer
        self._specs = signature.args if signature else ()
        self._find = mirror.memory.allocations.find
        self._limit = limit

    def settle(self) -> None:
        tensors = list(filter(is_tensor, with_members(self._record.args)))
        limit_guesses(tensors, self._find, self._limit)
        self._record.allocations = list(dict.fromkeys(filter(None, (self._find(arg.data_at) for arg in tensors))))

    def tensors_to_search(self) -> Iterator[tuple[ArgRecord, int]]:
        """Each with the bytes to read. Call `follow` before taking the next, since members come after their holder."""
        seen: set[int] = set()
        level = self._record.args
        for depth in range(MAX_POINTER_DEPTH):
            for arg in level:
                if is_tensor(arg) and arg.data_at not in seen and (size := self._size_to_search(arg, depth)):
                    seen.add(arg.data_at)
                    yield arg, size
            level = [member for arg in level for member in arg.members]

    def follow(self, arg: ArgRecord, data: bytes) -> None:
        self._observer.follow(arg, data, top_level=any(arg is each for each in self._record.args))
        spec = self._spec_of(arg)
        if spec.pointers is not None:
            arg.members = [member for member in arg.members if member.offset in spec.pointers]
        if spec.kind == "list":
            with suppress(SignatureMismatch):
                type_members(arg, spec, self._find)

    def _size_to_search(self, arg: ArgRecord, depth: int) -> int:
        spec = self._spec_of(arg)
        if spec.pointers or spec.kind == "list" or (not depth and self._observer.holds_pointers(arg)):
            return min(arg.data_size, MAX_SEARCHED_BYTES)
        # What an output or a workspace holds beforehand is left over from other work.
        is_read = arg.access != "out" and arg.role is None
        may_be_addresses = arg.dtype in (None, "uint8") or ITEM_SIZES.get(arg.dtype or "") == WORD
        if not (is_read and may_be_addresses and arg.data_size >= WORD):
            return 0
        if arg.data_size <= MAX_SEARCHED_TENSOR:
            return arg.data_size
        return MAX_SEARCHED_GUESS if arg.size_source == "allocation" else 0

    def _spec_of(self, arg: ArgRecord) -> ArgSpec:
        pairs = zip(self._record.args, self._specs, strict=False)
        return next((spec for each, spec in pairs if each is arg), _NO_SPEC)

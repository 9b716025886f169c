"""A launch with changed arguments. `msdump.ArgsHandleContext` is its public view."""

import dataclasses
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from msdump import __version__
from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._acl.calls import BY_NAME
from msdump._acl.handles import MAX_BYTES, MAX_PARAMS, BuiltHandle
from msdump._acl.runtime import Runtime
from msdump._acl.vocabulary import Meaning
from msdump._arguments.block import MIN_ALIGNMENT, WORD, align
from msdump._config.values import suggest
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.addressing import Write, by_name, number_of, write_for
from msdump._store.argument import StoredArgument
from msdump._store.blobs import Blobs
from msdump._store.block_growth import with_last_param
from msdump._store.capture import StoredCapture
from msdump._store.changed_blobs import ChangedBlobs, put_chunks
from msdump._store.launch import StoredLaunch
from msdump._store.torch_tensors import as_array
from msdump._store.writer import CaptureWriter

# An added tensor gets an address of its own, this far behind all captured memory.
_GAP = 2 << 20
_FIRST_ADDRESS = 1 << 40


class RefusedChange(MsdumpError):
    """The name or the value does not fit this launch. It may fit another."""


class ChangedLaunch:
    def __init__(self, launch: StoredLaunch) -> None:
        if launch.arg_block is None:
            raise MsdumpError(f"launch {launch.id} ({launch.kernel_name}) has no recorded arguments: {launch.reason}")
        self._original = launch
        # Each change replaces this, and alters no record in place.
        self.launch = launch
        self._handles: list[BuiltHandle] = []

    def flatten(self) -> list[StoredArgument]:
        return [each for arg in self.launch.args for each in arg.with_members()]

    def find_tiling(self) -> bytes | None:
        return self.launch.tiling.raw if self.launch.tiling else None

    def clone(self) -> "ChangedLaunch":
        twin = ChangedLaunch(self._original)
        twin.launch = self.launch
        return twin

    def update(self, name: str | int, value: object) -> None:
        try:
            write = write_for(self.launch, by_name(self.flatten()), str(name), as_array(value))
        except ValueError as error:
            raise RefusedChange(f"cannot set {name} in launch {self.launch.id}: {error}") from error
        if write.arg.region:
            self._write_to_memory(write, write.arg.region)
        else:
            start, data = write.arg.record.data_at + write.offset, bytearray(self.block.data)
            data[start : start + len(write.data)] = write.data
            self._change(self.launch.blobs, block=replace(self.block, data=bytes(data)))

    def expand(self, value: "bytes | np.generic | np.ndarray[Any, Any]", name: str | None = None) -> int:
        try:
            self._expand(as_array(value), name)
        except ValueError as error:
            raise RefusedChange(f"cannot add a parameter to launch {self.launch.id}: {error}") from error
        return len(self.launch.args) - 1

    def save(self, path: str | os.PathLike[str]) -> StoredLaunch:
        root, launch = Path(path), self.launch
        note = (reasons.SAVED_CHANGED if self.is_changed else reasons.SAVED).given(launch.id)
        try:
            if os.path.lexists(root) and not (root.is_dir() and not any(root.iterdir())):
                raise MsdumpError(f"cannot save to {root}, which is in use: choose a new or empty folder")
            writer = CaptureWriter(root, "refuse")
            record = replace(self.stored_in(writer.blobs).record, number=0, notes=[*launch.stored_notes(), note])
            if launch.signature and launch.signature.tiling:
                record.tiling_layout = writer.blobs.put_content(msgspec.json.encode(launch.tiling_layout()))
            writer.add_process(replace(launch.process, run=writer.run_id)).append([record])
            mode = "dump" if launch.dumped else "trace"
            run = fmt.RunRecord(__version__, launch.host, launch.process.command, mode, time.time_ns())
            writer.write_run(replace(run, launches=writer.launch_counts()))
        except OSError as error:
            raise MsdumpError(f"cannot save to {root}: {error.strerror}. Choose another folder") from error
        return StoredCapture(root).launches[0]

    def rebuild(
        self,
        function: int,
        addresses: Mapping[str | int | StoredArgument, int],
        *,
        library: str | os.PathLike[str] = "libascendcl.so",
    ) -> int:
        try:
            if self.launch.record.simt:
                raise ValueError("a SIMT launch has a grid, and a launch with an argument handle cannot take a grid")
            if not _is_address(function) or not function:
                raise ValueError(f"{function!r} is not a function handle: get one from aclrtBinaryGetFunction")
            block = self._relocated(addresses)
            handle = BuiltHandle(Runtime(os.fspath(library)), int(function), block, from_handle=self._is_from_handle)
        except (ValueError, MsdumpError) as error:
            raise MsdumpError(f"cannot rebuild a handle for launch {self.launch.id}: {error}") from error
        self._handles.append(handle)
        return handle.address

    @property
    def is_changed(self) -> bool:
        return self.launch is not self._original

    @property
    def _is_from_handle(self) -> bool:
        return self.launch.api in BY_NAME and BY_NAME[self.launch.api].meaning is Meaning.LAUNCH_HANDLE

    @property
    def block(self) -> fmt.ArgBlock:
        assert self.launch.record.block is not None
        return self.launch.record.block

    def contents(self) -> Iterator[fmt.Content]:
        record = self.launch.record
        contents = [record.tiling_layout]
        if dump := record.dump:
            contents += [content for region in dump.regions for content in (region.before, region.after)]
            contents += [dump.binary.image, dump.binary.sidecar] if dump.binary else []
        return filter(None, contents)

    def settled(self) -> StoredLaunch:
        """The launch with the names, types and shapes of its arguments written into its record."""
        return self._with(self.launch.blobs)

    def stored_in(self, blobs: Blobs) -> StoredLaunch:
        for content in self.contents():
            put_chunks(blobs, self.launch.blobs.read(content))
        return self._with(blobs)

    def _with(self, blobs: Blobs, **fields: Any) -> StoredLaunch:
        launch = self.launch
        # The signature is not applied again, so shapes stay as captured even if the scalar that gave one changes.
        signature = launch.signature and dataclasses.replace(launch.signature, args=())
        fields.setdefault("args", [arg.record for arg in launch.args])
        return launch.with_record(replace(launch.record, **fields), blobs, signature)

    def _change(self, blobs: Blobs, **fields: Any) -> None:
        self.launch = self._with(blobs, **fields)

    def _write_to_memory(self, write: Write, region: fmt.Region) -> None:
        blobs, dump = ChangedBlobs(self.launch.blobs, self.contents()), self.launch.record.dump
        assert dump is not None
        start = write.arg.record.data_at + write.offset - region.address
        changed = replace(region, before=blobs.patched(region.before, start, write.data))
        captured = next((arg for arg in self._original.tensors if arg.path == write.arg.path), None)
        # A tensor that the kernel left alone is expected to stay as it is set. An output may just have held its answer.
        if region.after and (captured is None or (captured.access != "out" and not captured.was_changed)):
            changed.after = blobs.patched(region.after, start, write.data)
        regions = [changed if each.address == region.address else each for each in dump.regions]
        self._change(blobs, dump=replace(dump, regions=regions))

    def _expand(self, value: object, name: str | None) -> None:
        if name is not None and (not isinstance(name, str) or not name.isidentifier()):
            raise ValueError(f"{name!r} is not a name: use letters, digits and underscores")
        if name in by_name(self.flatten()):
            raise ValueError(f"it has an argument named {name} already")
        data, dtype = _typed_bytes(value)
        record, blobs = self.launch.record, ChangedBlobs(self.launch.blobs, self.contents())
        arg = fmt.ArgRecord("value", 0, 0, 0, len(data), "launch", name, dtype, type_source=dtype and "signature")
        fields: dict[str, object] = {}
        if isinstance(value, np.ndarray) and value.ndim:
            if record.dump is None:
                raise ValueError("it was not dumped, so it cannot hold a tensor")
            ends = [each.end for each in record.allocations] + [each.end for each in record.dump.regions]
            address, content = align(max(ends, default=_FIRST_ADDRESS), _GAP) + _GAP, blobs.hold(data)
            arg = replace(arg, kind="pointer", data_at=address, size_source="signature", shape=list(value.shape))
            fields["dump"] = replace(record.dump, regions=[*record.dump.regions, fmt.Region(address, content, content)])
            fields["allocations"] = [*record.allocations, fmt.Allocation(address, len(data))]
            data, dtype = address.to_bytes(WORD, "little"), None

        # Only the handle of an AI CPU kernel has no system slot, and it has no padding either.
        is_packed = self._is_from_handle and not self.block.system_slots
        alignment = 1 if is_packed else min(max(ITEM_SIZES.get(dtype or "", WORD), MIN_ALIGNMENT), WORD)
        origin = fmt.SIMT_PREFIX.size * bool(record.simt)
        origin += WORD * (fmt.SystemSlot(origin, "ffts") in self.block.system_slots)
        block, args = with_last_param(self.block, [each.record for each in self.launch.args], data, alignment, origin)
        if self._is_from_handle and (len(block.params) > MAX_PARAMS or len(block.data) > MAX_BYTES):
            raise ValueError(f"a handle holds at most {MAX_PARAMS} parameters and {MAX_BYTES} bytes")
        arg.offset, arg.size = block.params[-1].offset, len(data)
        if arg.kind == "value":
            arg.data_at = arg.offset
        self._change(blobs, block=block, args=[*args, arg], **fields)

    def _relocated(self, addresses: Mapping[str | int | StoredArgument, int]) -> fmt.ArgBlock:
        pointers = by_name([arg for arg in self.flatten() if arg.kind == "pointer"])
        given: dict[StoredArgument, int] = {}
        for key, address in addresses.items():
            name = number_of(key) if isinstance(key, StoredArgument) else str(key)
            if name not in pointers:
                raise ValueError(f"it has no tensor {name}; {suggest(name, list(pointers) or ['none'])}")
            if not _is_address(address):
                raise ValueError(f"{address!r}, given for {name}, is not an address")
            given[pointers[name]] = int(address)
        data = bytearray(self.block.data)
        for arg in dict.fromkeys(pointers.values()):
            holder = arg.holder
            if holder and holder.kind == "pointer":
                continue  # it lies in device memory, which the caller fills
            if any(arg.raw) and arg not in given:
                raise ValueError(
                    f"the captured address of {arg.label} is not valid in this process: give a new address in "
                    "`addresses`"
                )
            place = arg.record.offset + (holder.record.data_at if holder else 0)
            data[place : place + WORD] = given.get(arg, 0).to_bytes(WORD, "little")
        return replace(self.block, data=bytes(data))


def _is_address(value: object) -> bool:
    return isinstance(value, int | np.integer) and 0 <= int(value) < 1 << 64


def _typed_bytes(value: object) -> tuple[bytes, str | None]:
    if isinstance(value, bytes | bytearray):
        data, dtype = bytes(value), None
    elif not isinstance(value, np.generic | np.ndarray):
        raise ValueError(
            f"a {type(value).__name__} has no fixed size: give bytes, an array, or a NumPy scalar such as np.int32(7)"
        )
    elif value.dtype.name not in ITEM_SIZES or value.ndim > fmt.MAX_RANK:
        raise ValueError(f"a kernel cannot take {value.dtype} in {value.ndim} dimensions: convert it, or give bytes")
    else:
        data, dtype = (value if value.dtype.isnative else np.asarray(value).byteswap()).tobytes(), value.dtype.name
    if not data:
        raise ValueError("the value is empty")
    return data, dtype

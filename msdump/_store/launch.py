"""One captured launch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msdump import _format as fmt
from msdump._acl.options import attribute_name
from msdump._arguments.allocations import Allocations
from msdump._arguments.block import label, with_members
from msdump._arguments.declared import SignatureMismatch, apply_signature
from msdump._arguments.parameters import is_named_tiling
from msdump._arguments.regions import covering_region, is_tensor, sorted_regions
from msdump._arguments.signature import Signature
from msdump._errors import MsdumpError
from msdump._kernel.demangling import readable_name
from msdump._kernel.names import operator_of
from msdump._reasons import OF_KERNEL, sentence
from msdump._store.argument import StoredArgument
from msdump._store.blobs import Blobs
from msdump._store.files import MAX_JSON_BYTES, decode
from msdump._store.gaps import Gap, launch_gaps
from msdump._store.templates import ListedLaunch
from msdump._store.timings import Timing, Timings
from msdump._store.upgrade import mark_partial_searches
from msdump._tiling.layout import Layout, check_together
from msdump._tiling.layout import decode as decode_tiling


@dataclass(frozen=True)
class Tiling:
    raw: bytes
    # The named, typed parts; empty when nothing names them.
    fields: dict[str, Any]
    # What says that these bytes are tiling: "signature", "metadata", "size record", "launch", "declaration",
    # "binding" or "guess".
    source: str


class StoredLaunch:
    def __init__(
        self,
        process_number: int,
        process: fmt.ProcessRecord,
        stored: fmt.LaunchRecord | ListedLaunch,
        blobs: Blobs,
        signature: Signature | None,
        timings: Timings | None = None,
    ) -> None:
        self._stored = stored
        # The record, but for the block, arguments, allocations and notes, which may take describing the launch.
        self.head = record = stored.head if isinstance(stored, ListedLaunch) else stored
        self.id = record.id_in(process_number)
        self.kernel = record.kernel
        self.api = record.api
        self.api_name = record.api_name
        self.block_dim = record.block_dim
        self.tiling_key = record.tiling_key
        self.attributes = (
            {attribute_name(option.id): option.value for option in record.attributes} if record.attributes else {}
        )
        self.time_ns = record.time_ns
        self.host = process.host
        self.pid = process.pid
        self.rank = process.rank
        self.thread = record.thread
        self.device = record.device
        self.stream = record.stream
        self.dumped = record.dump is not None
        self.reason = None if record.reason is None else sentence(record.reason)
        self.error = record.error
        self.synchronized = record.synchronized
        self.graph = record.graph
        self.execution = record.execution
        self.stack = list(record.stack)
        self.process = process
        self.blobs = blobs
        self.signature = signature
        self.process_number = process_number
        self._timings = timings
        # Relative and absolute, where the user has overruled a type's own.
        self.tolerance: tuple[float | None, float | None] = (None, None)

    @property
    def record(self) -> fmt.LaunchRecord:
        if isinstance(self._stored, ListedLaunch):
            self._stored = self._stored.described()
        return self._stored

    @property
    def arg_block(self) -> bytes | None:
        return block.data if (block := self.record.block) else None

    def with_record(self, record: fmt.LaunchRecord, blobs: Blobs, signature: Signature | None) -> StoredLaunch:
        return StoredLaunch(self.process_number, self.process, record, blobs, signature, self._timings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StoredLaunch) and (self.id, self.process.run) == (other.id, other.process.run)

    def __hash__(self) -> int:
        return hash((self.id, self.process.run))

    @property
    def kernel_name(self) -> str:
        """For people to read: `twice<64>` where `kernel` is the mangled symbol."""
        return readable_name(self.kernel)

    @property
    def operator(self) -> str | None:
        """The operator's type, such as `MatMulV3`, where aclnn, the kernel's name or its metadata gives one."""
        return self.head.operator or operator_of(self.kernel)

    @property
    def operator_label(self) -> str | None:
        """Such as `Cast in aclnnMatmul`, for a launch of an aclnn call."""
        return self.api_name and " in ".join(filter(None, (self.operator, self.api_name)))

    @property
    def call_id(self) -> str | None:
        """The id of the first launch of its aclnn call."""
        return None if self.head.call is None else fmt.launch_id(self.process_number, self.head.call, self.execution)

    @cached_property
    def gaps(self) -> list[Gap]:
        args = [arg.record for arg in self.args]
        mark_partial_searches(self)
        return list(launch_gaps(self.record, args))

    @property
    def duration_ns(self) -> int | None:
        timing = self.timing
        return timing.duration_ns if timing else None

    @property
    def timing(self) -> Timing | None:
        return self._timings.find(self.head.number) if self._timings else None

    @cached_property
    def args(self) -> list[StoredArgument]:
        return [StoredArgument(self, index, record) for index, record in enumerate(self.arg_records())]

    @cached_property
    def tiling(self) -> Tiling | None:
        if not (parts := [arg for arg in self.tiling_parts if arg.pieces("before") is not None]):
            return None
        if (first := parts[0]).role is None:
            return Tiling(first.struct_bytes(), first.fields, first.struct_source)
        raw = b"".join(b"".join(arg.pieces("before") or ())[: arg.record.tiling_size] for arg in parts)
        if layout := self.tiling_struct():
            fields = decode_tiling(layout, raw)
        else:
            typed = {arg.name: arg.before() for arg in parts if arg.name and arg.dtype}
            fields = {name: a.item() if a.size == 1 else a.tolist() for name, a in typed.items() if a is not None}
        source = first.record.role_source or "guess"
        if layout and layout is first.record.layout and "guess" in (source, first.struct_source):
            source = first.struct_source
        return Tiling(raw, fields, source)

    @cached_property
    def tiling_parts(self) -> list[StoredArgument]:
        """A struct that is only named like tiling gets no role, so a replay still compares it if it is a tensor."""
        parts = [arg for arg in self.args if arg.role == "tiling"]
        if parts or self.record.tiling_layout or (self.signature and self.signature.tiling):
            return parts
        return [arg for arg in self.args if is_named_tiling(arg.record)][:1]

    @cached_property
    def struct_fields(self) -> dict[tuple[int, ...], dict[str, Any]]:
        """The fields of each struct argument, by the argument's path."""
        layouts = {arg: arg.record.layout for arg in self.args if arg.record.layout}
        check_together(layouts.values())
        return {arg.path: decode_tiling(layout, arg.struct_bytes()) for arg, layout in layouts.items()}

    def tiling_struct(self) -> Layout | None:
        """The user's or the operator's layout, or else the kernel's own."""
        return self.tiling_layout() or (self.tiling_parts[0].record.layout if len(self.tiling_parts) == 1 else None)

    @cached_property
    def notes(self) -> list[str]:
        return [*map(sentence, self.stored_notes())]

    def stored_notes(self) -> list[fmt.Reason | str]:
        spec = self.signature and self.signature.tiling
        problem = spec and self.record.block and spec.disagreement(self.tiling.raw if self.tiling else None)
        notes = [*self.record.notes, *([OF_KERNEL.given(self.kernel, problem)] if problem else [])]
        # Version 1 may hold the same note as a sentence.
        return [*{sentence(note): note for note in notes}.values()]

    @cached_property
    def tensors(self) -> list[StoredArgument]:
        """Every argument and member that has saved memory."""
        return [each for arg in self.args for each in arg.with_members() if each.region]

    def tiling_layout(self) -> Layout | None:
        if self.signature and self.signature.tiling:
            return self.signature.tiling.layout
        return self.stored_layout()

    def stored_layout(self) -> Layout | None:
        if (stored := self.record.tiling_layout) is None:
            return None
        if stored.size > MAX_JSON_BYTES:
            raise MsdumpError(f"a tiling layout is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
        return decode(self.blobs.read_all(stored), Layout, "a tiling layout in the capture")

    def arg_records(self) -> list[fmt.ArgRecord]:
        record = self.record
        if not (self.signature and self.signature.args and record.block):
            return record.args
        try:
            args = apply_signature(record.block, Allocations(record.allocations).find, record.args, self.signature)
            if record.dump:
                for index, arg in enumerate(args):
                    for each in with_members([arg]):
                        self._fit_to_saved(each, index)
        except SignatureMismatch as mismatch:
            raise MsdumpError(
                f"the signature of {self.kernel_name} does not match launch {self.id}: {mismatch}. Correct it under "
                "`kernels`"
            ) from mismatch
        return args

    def _fit_to_saved(self, arg: fmt.ArgRecord, index: int) -> None:
        if not is_tensor(arg):
            return
        region = self.region_at(arg.data_at)
        saved = region.end - arg.data_at if region else 0
        if region is None or (arg.data_size > saved and arg.size_source == "signature"):
            raise SignatureMismatch(f"only {saved} bytes were saved at the address of {label(arg, index)}")
        arg.data_size = min(arg.data_size, saved)

    def region_at(self, address: int) -> fmt.Region | None:
        return covering_region(self.regions, address)

    @cached_property
    def regions(self) -> list[fmt.Region]:
        return sorted_regions(self.record)

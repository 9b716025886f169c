"""One captured launch and its arguments, as users see them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import xxhash

from msdump import _format as fmt
from msdump._acl.options import attribute_name
from msdump._errors import MsdumpError
from msdump._kernel.allocations import Allocations
from msdump._kernel.arguments import WORD, inline_bytes, label, with_members
from msdump._kernel.declared import SignatureMismatch, apply_signature
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.names import operator_of
from msdump._kernel.regions import covering_region, is_tensor, may_be_output, sorted_regions
from msdump._kernel.signature import Signature
from msdump._reasons import sentence
from msdump._store.arrays import Array, Pieces, whole_array
from msdump._store.blobs import Blobs
from msdump._store.files import MAX_JSON_BYTES, decode
from msdump._store.gaps import Gap, launch_gaps
from msdump._store.timings import Timing, Timings
from msdump._store.upgrade import mark_partial_searches
from msdump._tiling.layout import Layout
from msdump._tiling.layout import decode as decode_tiling

if TYPE_CHECKING:
    from msdump._store.args_context import ArgsHandleContext

Moment = Literal["before", "after"]


@dataclass(frozen=True)
class Tiling:
    raw: bytes
    # The named, typed parts; empty when nothing names them.
    fields: dict[str, Any]
    # What says that these bytes are tiling: "signature", "metadata", "size record", "launch" or "guess".
    source: str


class Launch:
    def __init__(
        self,
        process_number: int,
        process: fmt.ProcessRecord,
        record: fmt.LaunchRecord,
        blobs: Blobs,
        signature: Signature | None,
        timings: Timings | None = None,
    ) -> None:
        self.id = f"{process_number}:{record.number}"
        self.kernel = record.kernel
        self.api = record.api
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
        self.stack = list(record.stack)
        self.arg_block = record.block.data if record.block else None
        self._process = process
        self._record = record
        self._blobs = blobs
        self._signature = signature
        self._process_number = process_number
        self._timings = timings
        # Relative and absolute, where the user has overruled a type's own.
        self._tolerance: tuple[float | None, float | None] = (None, None)

    def _with(self, record: fmt.LaunchRecord, blobs: Blobs, signature: Signature | None) -> "Launch":
        return Launch(self._process_number, self._process, record, blobs, signature, self._timings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Launch) and (self.id, self._process.run) == (other.id, other._process.run)

    def __hash__(self) -> int:
        return hash((self.id, self._process.run))

    def __repr__(self) -> str:
        return f"<Launch {self.id} {self.kernel!r}, {'dumped' if self.dumped else 'not dumped'}>"

    @property
    def operator(self) -> str | None:
        """The operator's type, such as `MatMulV3`, where the kernel's name or its metadata gives one."""
        return self._record.operator or operator_of(self.kernel)

    @cached_property
    def gaps(self) -> list[Gap]:
        """What the capture lacks of this launch. It is empty when the evidence is whole."""
        args = [arg._record for arg in self.args]
        mark_partial_searches(self)
        return list(launch_gaps(self._record, args))

    @property
    def duration_ns(self) -> int | None:
        """How long the kernel ran, if `--profile` timed it. On the simulated runtime this is a CPU's time."""
        timing = self._timing
        return timing.duration_ns if timing else None

    @property
    def _timing(self) -> Timing | None:
        return self._timings.find(self._record.number) if self._timings else None

    @cached_property
    def args(self) -> list["Argument"]:
        return [Argument(self, index, record) for index, record in enumerate(self._arg_records())]

    def args_context(self) -> "ArgsHandleContext":
        """A new context with this launch's arguments. Raises MsdumpError if they were not recorded."""
        # That module builds on this one.
        from msdump._store.args_context import ArgsHandleContext

        return ArgsHandleContext(self)

    @cached_property
    def tiling(self) -> Tiling | None:
        parts = [arg for arg in self.args if arg.role == "tiling" and arg._pieces("before") is not None]
        if not parts:
            return None
        raw = b"".join(b"".join(arg._pieces("before") or ())[: arg._record.tiling_size] for arg in parts)
        if layout := self._tiling_layout():
            fields = decode_tiling(layout, raw)
        else:
            typed = {arg.name: arg.before() for arg in parts if arg.name and arg.dtype}
            fields = {name: a.item() if a.size == 1 else a.tolist() for name, a in typed.items() if a is not None}
        return Tiling(raw, fields, parts[0]._record.role_source or "guess")

    @cached_property
    def notes(self) -> list[str]:
        spec = self._signature and self._signature.tiling
        problem = spec and self._record.block and spec.disagreement(self.tiling.raw if self.tiling else None)
        return list(dict.fromkeys([*self._record.notes, *([f"{self.kernel}: {problem}"] if problem else [])]))

    @cached_property
    def _tensors(self) -> list["Argument"]:
        """Every argument and member that has saved memory."""
        return [each for arg in self.args for each in arg._with_members() if each._region]

    def _tiling_layout(self) -> Layout | None:
        if self._signature and self._signature.tiling:
            return self._signature.tiling.layout
        return self._stored_layout()

    def _stored_layout(self) -> Layout | None:
        if (stored := self._record.tiling_layout) is None:
            return None
        if stored.size > MAX_JSON_BYTES:
            raise MsdumpError(f"a tiling layout is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
        return decode(self._blobs.read_all(stored), Layout, "a tiling layout in the capture")

    def _arg_records(self) -> list[fmt.ArgRecord]:
        record = self._record
        if not (self._signature and self._signature.args and record.block):
            return record.args
        try:
            args = apply_signature(record.block, Allocations(record.allocations).find, record.args, self._signature)
            if record.dump:
                for index, arg in enumerate(args):
                    for each in with_members([arg]):
                        self._fit_to_saved(each, index)
        except SignatureMismatch as mismatch:
            raise MsdumpError(
                f"the signature of {self.kernel} does not fit launch {self.id}: {mismatch}. Correct it under `kernels`"
            ) from mismatch
        return args

    def _fit_to_saved(self, arg: fmt.ArgRecord, index: int) -> None:
        if not is_tensor(arg):
            return
        region = self._region_at(arg.data_at)
        saved = region.end - arg.data_at if region else 0
        if region is None or (arg.data_size > saved and arg.size_source == "signature"):
            raise SignatureMismatch(f"only {saved} bytes were saved behind {label(arg, index)}")
        arg.data_size = min(arg.data_size, saved)

    def _region_at(self, address: int) -> fmt.Region | None:
        return covering_region(self._regions, address)

    @cached_property
    def _regions(self) -> list[fmt.Region]:
        return sorted_regions(self._record)


class Argument:
    def __init__(self, launch: Launch, index: int, record: fmt.ArgRecord, holder: "Argument | None" = None) -> None:
        assert launch._record.block is not None
        self.index = index
        self.name = record.name
        self.kind = record.kind
        self.dtype = record.dtype
        self.shape = None if record.shape is None else tuple(record.shape)
        self.nbytes = record.data_size
        self.size_source = record.size_source
        self.type_source = record.type_source
        self.access = record.access
        self.role = record.role
        self.format = record.format
        self.cut = record.cut
        if record.kind == "pointer":
            self.raw = (record.data_at % (1 << 64)).to_bytes(WORD, "little")
        else:
            self.raw = inline_bytes(record, launch._record.block)
        self._launch = launch
        self._record = record
        self._holder = holder
        self._label: str = f"{holder._label}[{index}]" if holder else label(record, index)
        # The argument's index, then the member's at each level.
        self._path: tuple[int, ...] = (*holder._path, index) if holder else (index,)
        self.members: list[Argument] = []
        for number, member in enumerate(record.members):
            self.members.append(Argument(launch, number, member, self))

    def __repr__(self) -> str:
        return f"<Argument {self.index} {self.name or ''} {self.kind}, {self.nbytes} bytes>"

    def before(self) -> Array | None:
        """The contents when the kernel started: flat uint8 if the type is unknown, None if not stored."""
        return self._array(self._pieces("before"))

    def after(self) -> Array | None:
        """The contents when the kernel had finished. Stored for each tensor that may be an output."""
        return self._array(self._pieces("after"))

    def _array(self, pieces: Pieces | None) -> Array | None:
        return None if pieces is None else whole_array(pieces, self.dtype, self._array_shape)

    def _with_members(self) -> Iterator["Argument"]:
        yield self
        for member in self.members:
            yield from member._with_members()

    @property
    def _array_shape(self) -> tuple[int, ...] | None:
        """A shape can be known without a type, or without a size to go with it."""
        if self.shape is None or self.dtype is None:
            return None
        size = math.prod(self.shape) * ITEM_SIZES.get(self.dtype, 0)
        return self.shape if size == self.nbytes or self.kind != "pointer" or self.size_source == "signature" else None

    @property
    def _may_be_output(self) -> bool:
        return may_be_output(self._record)

    @cached_property
    def _was_changed(self) -> bool:
        """False also if its output was not saved."""

        def digest(moment: Moment) -> bytes:
            state = xxhash.xxh3_128()
            for piece in self._pieces(moment) or ():
                state.update(piece)
            return state.digest()

        return self._pieces("after") is not None and digest("before") != digest("after")

    @cached_property
    def _region(self) -> fmt.Region | None:
        return self._launch._region_at(self._record.data_at) if is_tensor(self._record) else None

    def _pieces(self, moment: Moment) -> Iterator[bytes | memoryview] | None:
        if self.kind != "pointer":
            return iter([self.raw]) if moment == "before" else None
        region = self._region
        if region is None or (content := region.before if moment == "before" else region.after) is None:
            return None
        return self._launch._blobs.read(content, self._record.data_at - region.address, self.nbytes)

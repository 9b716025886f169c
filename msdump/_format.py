"""The records of a capture. The writer and the reader share only this module.

Run `msdump manual capture-format` for a description of the records.

A released field keeps its name and meaning. New fields need a default.
"""

import struct
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from msdump._tiling.layout import Layout

FORMAT_NAME = "msdump-capture"
FORMAT_VERSION = 2

MANIFEST = "manifest.json"
RUNS = "runs"
PROCESSES = "processes"
BLOBS = "blobs"
PROCESS_FILE = "process.json"
LAUNCHES_FILE = "launches.jsonl"
INDEX_FILE = "launches.idx"
RUNNING_FILE = "running.json"
TIMINGS_FILE = "kernel-times.bin"
VERSION_1_TIMINGS_FILE = "timings.bin"

CHUNK_BYTES = 8 << 20
# Where a launch's line starts, its length, its CRC-32 (0 for none), and the launch's time.
INDEX_ENTRY = struct.Struct("<QIIQ")
REPEAT_PREFIX = b'{"like":'
ROWS_PREFIX = b'{"first":'
DEFLATED_PREFIX = b'{"base":'
SEALED_PREFIX = b'{"crc32":'
# A launch's number, when its kernel started, how long it ran, and a checksum that weighs these three by the factors.
TIMING_ENTRY = struct.Struct("<QQQQ")
TIMING_FACTORS = (0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)
VERSION_1_TIMING_ENTRY = struct.Struct("<QQ")
MAX_RANK = 32
# The grid and block sizes that the runtime puts before a SIMT kernel's arguments.
SIMT_PREFIX = struct.Struct("<8x6I")

Count = Annotated[int, Meta(ge=0)]
BlobName = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
ArgKind = Literal["pointer", "value", "placeholder", "list"]
Access = Literal["in", "out", "inout"]
Role = Literal["tiling", "workspace"]
SystemSlotKind = Literal["ffts", "overflow"]
Loader = Literal["file", "data", "binary"]
GapCode = Literal["not-run", "no-arguments", "no-tensors", "no-outputs", "cut", "unfollowed-pointers", "guessed-type"]


class Record(Struct, omit_defaults=True, gc=False):
    pass


class Manifest(Record):
    format: str
    version: int


class Sealed(Record):
    """The content of a run file, a process file or a running file, with a checksum. Version 1 has only the record."""

    # Of the record's bytes as they stand in the file. It comes first, and so marks the file.
    crc32: int
    record: Raw


class Graph(Record):
    pid: int
    number: Count
    # How many launches of each kernel were recorded into it.
    kernels: dict[str, Count] = {}
    executions: Count = 0
    # It is a branch or a loop body of another graph, so its executions are not seen.
    conditional: bool = False
    # With --graphs: how many executions of its kernels have a record.
    listed: Count = 0
    # With --profile: how many executions were timed, their total time, and the times of the first ones by number.
    timed: Count = 0
    total_ns: Count = 0
    durations_ns: dict[Count, Count] = {}

    @property
    def has_unlisted_executions(self) -> bool:
        """A graph that runs although it has no kernels was built where the hooks could not see it."""
        return self.conditional or self.listed < (sum(self.kernels.values()) or 1) * self.executions


class Reason(Struct, frozen=True, omit_defaults=True, gc=False):
    """A cause, a warning or a note. msdump/_reasons.py has the sentence for each code."""

    code: str
    # What the sentence needs: the runtime's code, a number of seconds or bytes, and a name or the system's words.
    status: int = 0
    amount: float = 0
    text: str = ""
    # Whatever else it needs, in an order that is fixed for each code. A Reason among them holds no further one.
    details: "tuple[int | str | Reason, ...]" = ()

    def given(self, *details: "int | str | Reason", status: int = 0, amount: float = 0, text: str = "") -> "Reason":
        return Reason(self.code, status, amount, text, details)


def launch_id(process: int, number: int, execution: int | None) -> str:
    return f"{process}:{number}" if execution is None else f"{process}:{number}@{execution}"


class Culprit(Record):
    """A launch that failed or did not finish."""

    process: Count
    number: Count
    kernel: str
    reason: Reason
    # For a kernel of a graph, whose recorded launch has the number.
    execution: Count | None = None

    @property
    def launch_id(self) -> str:
        return launch_id(self.process, self.number, self.execution)


class RunRecord(Record):
    """One `msdump run` command."""

    msdump: str
    host: str
    command: list[str]
    mode: str
    started_ns: int
    exit_status: int | None = None
    # Version 1 has a sentence for each.
    warnings: list[Reason | str] = []
    # The program made launches, or may have, that were never recorded. A warning gives the cause.
    missed_launches: bool = False
    graphs: list[Graph] = []
    # It ran with --graphs.
    dumps_graphs: bool = False
    # Version 1 has a sentence for each.
    culprits: list[Culprit | str] = []
    # By process number, once the run has ended: how many launches it wrote.
    launches: dict[Count, Annotated[int, Meta(ge=0, lt=1 << 62)]] = {}
    # Likewise, how many kernel times.
    timed: dict[Count, Annotated[int, Meta(ge=0, lt=1 << 62)]] = {}

    @property
    def has_ended(self) -> bool:
        """A run that only attached has no exit status."""
        return self.exit_status is not None or bool(self.launches)


class ProcessRecord(Record):
    run: str
    host: str
    pid: int
    command: list[str] = []
    rank: int | None = None
    soc: str | None = None
    # It ran on the simulated runtime, so its kernel times are CPU times.
    simulated: bool = False
    # It ran with --graphs, so executions lie among its launches.
    graphs: bool = False


class Content(Record):
    """Bytes that are stored as blobs of CHUNK_BYTES each. The last blob may be shorter."""

    size: Count
    blobs: list[BlobName]


class Option(Record):
    """A launch attribute or a load option, by its ACL number."""

    id: Count
    value: Count


class Param(Record):
    """A range of the argument block that the program supplied."""

    offset: Count
    size: Count
    placeholder: bool = False
    data_offset: Count = 0
    data_size: Count = 0


class SystemSlot(Record):
    offset: Count
    kind: SystemSlotKind


class ArgBlock(Record):
    data: bytes
    params: list[Param]
    system_slots: list[SystemSlot] = []
    # True when each param is one argument as the program passed it, not a run of unknown arguments.
    delimited: bool = False

    def shifted(self, by: int) -> "ArgBlock":
        """Returns a copy with `by` zero bytes added in front. If `by` is negative, that many bytes are removed."""
        data = bytearray(max(by, 0)) + self.data[max(-by, 0) :]
        params = []
        for param in self.params:
            params.append(replace(param, offset=param.offset + by))
            if param.placeholder:
                params[-1].data_offset = max(param.data_offset + by, 0)
                struct.pack_into("<Q", data, param.offset + by, params[-1].data_offset)
        slots = [SystemSlot(slot.offset + by, slot.kind) for slot in self.system_slots if slot.offset + by >= 0]
        return ArgBlock(bytes(data), params, slots, self.delimited)


class Allocation(Struct, frozen=True, omit_defaults=True, gc=False):
    address: Count
    size: Count
    # From an allocator that frameworks use for their pools.
    pool: bool = False

    @property
    def end(self) -> int:
        return self.address + self.size


class Fingerprint(Record):
    """A hash and statistics that are stored instead of a tensor's bytes.

    The statistics cover the finite elements, or the bytes if the tensor has no type.
    """

    # XXH3-128 of the tensor's own bytes.
    hash: str
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    norm: float | None = None
    nan_count: Count = 0
    inf_count: Count = 0


class ArgRecord(Record):
    kind: ArgKind
    offset: Count
    size: Count
    # The bytes that the argument stands for: at a device address for a pointer, otherwise in the block.
    data_at: Count
    data_size: Count
    size_source: str
    name: str | None = None
    dtype: str | None = None
    shape: Annotated[list[Count], Meta(max_length=MAX_RANK)] | None = None
    type_source: str | None = None
    access: Access | None = None
    role: Role | None = None
    role_source: str | None = None
    access_source: str | None = None
    format: str | None = None
    # The guessed size was cut at the limit.
    cut: bool = False
    # It holds, or may hold, device addresses that are not among its members.
    unfollowed: bool = False
    # Of tiling: the bytes before the runtime's ring index.
    tiling_size: Count | None = None
    # Stored instead of the tensor, when the session asked for that.
    before: Fingerprint | None = None
    after: Fingerprint | None = None
    # Pointers inside its bytes. A member's offset counts from this argument's `data_at`.
    # Quoted whole, because Python 3.10 leaves a name quoted inside `list[...]` unresolved.
    members: "list[ArgRecord]" = []
    # Of a struct that is passed by value, or that a pointer leads to.
    layout: Layout | None = None


class Region(Record):
    """Saved device memory. Arguments that overlap share one region."""

    address: Count
    before: Content
    after: Content | None = None

    @property
    def end(self) -> int:
        return self.address + self.before.size


class BinaryRecord(Record):
    loader: Loader
    image: Content
    name: str | None = None
    sidecar: Content | None = None
    options: list[Option] = []


class Dump(Record):
    """The saved memory and binary of a launch. It is present only when every input was stored."""

    regions: list[Region]
    binary: BinaryRecord | None = None


class SourceRecord(Record):
    """Where the run found the source of a launch's binary. Without --trust, these paths are only shown."""

    # The `tbe` folder of the installed package.
    package: str
    # None if the package leaves the file out.
    path: str | None = None
    is_python: bool = False


class Simt(Record):
    grid: tuple[Count, Count, Count]
    block: tuple[Count, Count, Count]
    dynamic_ub: Count


class Template(Record):
    """The facts that are needed to describe the rows that refer to this launch."""

    # Of each row's `data`.
    size: Count
    # With the process's own addresses still among its params.
    block: ArgBlock | None = None
    # Where each stretch of a row's `data` goes in the block: to, from and how many bytes.
    places: list[tuple[Count, Count, Count]] = []
    # The offset that the launch call names as tiling.
    tiling_slot: Count | None = None
    max_guess: Count = 0
    # These three are read only for a row: as Slot, as ArgSpec and as Layout.
    slots: list[Any] = []
    signature: list[Any] = []
    tiling: Any = None
    tiling_layout: Content | None = None
    # Likewise, as TypedParameter.
    parameters: list[Any] = []


class LaunchRecord(Record):
    # Its position among the records of its process.
    number: Count
    kernel: str
    api: str
    block_dim: Count
    time_ns: int
    thread: int
    device: int | None
    stream: int
    tiling_key: int | None = None
    # The operator's type, where aclnn or a file names it and the kernel's name does not.
    operator: str | None = None
    # The aclnn call that made it, and the number of that call's first launch.
    api_name: str | None = None
    call: Count | None = None
    attributes: list[Option] = []
    simt: Simt | None = None
    # Which of the process's graphs it was recorded into.
    graph: Count | None = None
    # The call only put the kernel into a graph or a model, or replaced one of a graph's tasks.
    not_run: bool = False
    # The tiling struct's layout, as JSON.
    tiling_layout: Content | None = None
    binary_hash: str | None = None
    source: SourceRecord | None = None
    block: ArgBlock | None = None
    args: list[ArgRecord] = []
    allocations: list[Allocation] = []
    # Whether msdump waited for the stream, which can hide a race.
    synchronized: bool = False
    dump: Dump | None = None
    # Why there is no dump, or why a dump has no outputs. Version 1 has a sentence.
    reason: Reason | str | None = None
    # The runtime's code if the kernel failed while msdump waited for it.
    error: int | None = None
    # Version 1 has a sentence for each.
    notes: list[Reason | str] = []
    # The host's call stack, innermost frame first.
    stack: list[str] = []
    template: Template | None = None
    # Executions of kernels in graphs have records too, but take no launch number.
    executions_before: Count = 0
    # Of such a record: the number of the launch that was recorded into the graph, and which execution this is.
    recorded: Count = 0
    execution: Count | None = None

    @property
    def launch_number(self) -> int:
        """The number that the launch has in its id."""
        return self.number - self.executions_before if self.execution is None else self.recorded

    def id_in(self, process: int) -> str:
        return launch_id(process, self.launch_number, self.execution)


class Row(Record, array_like=True):
    """A compact record of a listed launch. Its arguments are described only when it is read."""

    # The number of the first launch of its kind.
    template: Count
    block_dim: Count
    data: bytes
    # As the recorder wrote them.
    views: bytes
    sizes: bytes
    # How many launches before this one its aclnn call began, and the tensors of its operator record.
    call_offset: Count | None = None
    tensors: bytes = b""


class Memory(Record, array_like=True):
    """The allocations that the arguments of some consecutive rows may point into."""

    rows: Count
    # The address, size and pool of each.
    allocations: list[tuple[Count, Count, bool]]
    system_addresses: dict[Count, SystemSlotKind]


class RowTable(Record, array_like=True):
    rows: list[Row]
    memories: list[Memory]


class Rows(Record):
    """One line that replaces the lines of several consecutive launches."""

    # The number of the first. It comes first, and so marks the line.
    first: Count
    # A u64 for each.
    times: bytes
    # A RowTable as MessagePack, in a zlib stream.
    data: bytes
    executions_before: Count = 0


class Deflated(Record):
    """A launch's line in compressed form."""

    # The number of the earlier launch whose line is the preset dictionary. It comes first, and so marks the line.
    base: Count
    # A raw DEFLATE stream.
    data: bytes


class Repeat(Record):
    """In version 1: a launch that differs from an earlier one of its process in these fields alone."""

    # The number of a launch that has a whole record and no dump. It comes first, and so marks the line.
    like: Count
    number: Count
    time_ns: int
    # Of the argument block.
    data: bytes = b""

    def applied_to(self, model: LaunchRecord) -> LaunchRecord:
        block = model.block and replace(model.block, data=self.data)
        return replace(model, number=self.number, time_ns=self.time_ns, block=block)

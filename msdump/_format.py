"""The records of a capture. The writer and the reader meet only here; docs/capture-format.md explains them.

A released field keeps its name and meaning. New fields need a default.
"""

import struct
from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT_NAME = "msdump-capture"
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
RUNS = "runs"
PROCESSES = "processes"
BLOBS = "blobs"
PROCESS_FILE = "process.json"
LAUNCHES_FILE = "launches.jsonl"
INDEX_FILE = "launches.idx"
RUNNING_FILE = "running.json"

CHUNK_BYTES = 8 << 20
# Where a launch's line starts, its length, and the launch's time.
INDEX_ENTRY = struct.Struct("<QQQ")
MAX_RANK = 32

Count = Annotated[int, Meta(ge=0)]
BlobName = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
ArgKind = Literal["pointer", "value", "placeholder", "list"]
Access = Literal["in", "out", "inout"]
Role = Literal["tiling", "workspace"]
SystemSlotKind = Literal["ffts", "overflow"]
Loader = Literal["file", "data", "binary"]


class Record(Struct, omit_defaults=True, gc=False):
    pass


class Manifest(Record):
    format: str
    version: int


class RunRecord(Record):
    """One `msdump run` command."""

    msdump: str
    host: str
    command: list[str]
    mode: str
    started_ns: int
    exit_status: int | None = None
    warnings: list[str] = []


class ProcessRecord(Record):
    run: str
    host: str
    pid: int
    command: list[str] = []
    rank: int | None = None
    soc: str | None = None


class Content(Record):
    """Bytes kept as blobs of CHUNK_BYTES each, the last one shorter."""

    size: Count
    blobs: list[BlobName]


class Option(Record):
    """A launch attribute or a load option, by its ACL number."""

    id: Count
    value: Count


class Param(Record):
    """A stretch of the argument block that the program supplied."""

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


class Allocation(Struct, frozen=True, gc=False):
    address: Count
    size: Count

    @property
    def end(self) -> int:
        return self.address + self.size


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
    """Present only when every input was stored."""

    regions: list[Region]
    binary: BinaryRecord | None = None


class LaunchRecord(Record):
    number: Count
    kernel: str
    api: str
    block_dim: Count
    time_ns: int
    thread: int
    device: int | None
    stream: int
    tiling_key: int | None = None
    attributes: list[Option] = []
    binary_hash: str | None = None
    block: ArgBlock | None = None
    args: list[ArgRecord] = []
    allocations: list[Allocation] = []
    # Whether msdump waited for the stream, which can hide a race.
    synchronized: bool = False
    dump: Dump | None = None
    # Why there is no dump, or why a dump has no outputs.
    reason: str | None = None
    # The runtime's code if the kernel failed while msdump waited for it.
    error: int | None = None
    notes: list[str] = []

"""A launch as another tool's files describe it, and what the user adds. Every reader reduces its format to these."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES, Access, Reason, Role, SystemSlotKind
from msdump._vendor.formats import MAX_BUFFER_BYTES

MAX_ARGUMENTS = 4096
MAX_LAUNCH_BYTES = 128 << 30


class Unusable(MsdumpError):
    """A problem with the file that is being imported. The file's name is added in front of the message."""


@dataclass(frozen=True)
class Extent:
    """A range of bytes in a file."""

    path: Path
    offset: int
    size: int

    def read(self, skip: int = 0, size: int | None = None) -> Iterator[bytes]:
        left = self.size - skip if size is None else size
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset + skip)
                while left:
                    if not (piece := file.read(min(left, CHUNK_BYTES))):
                        raise Unusable(
                            f"{self.path} became shorter while msdump read it: wait until it is completely written, "
                            "and try again"
                        )
                    left -= len(piece)
                    yield piece
        except OSError as error:
            raise Unusable(f"cannot read {self.path}: {error.strerror}") from error

    def read_all(self) -> bytes:
        return b"".join(self.read())


@dataclass
class Buffer:
    size: int
    # None where the format leaves the memory uninitialised.
    contents: Extent | None
    name: str | None = None
    dtype: str | None = None
    shape: list[int] | None = None
    format: str | None = None
    access: Access | None = None
    role: Role | None = None
    # Where it was on the device, if the file says.
    address: int | None = None
    # What it should hold afterwards.
    expected: Extent | None = None


@dataclass
class Null:
    name: str | None = None


@dataclass
class Scalar:
    data: bytes
    dtype: str | None = None


@dataclass
class TensorList:
    descriptor: bytes
    # By the offset of their address in the descriptor.
    members: dict[int, Buffer]


@dataclass
class System:
    kind: SystemSlotKind


@dataclass
class Gap:
    """A slot that the file says nothing about."""


Argument = Buffer | Null | Scalar | TensorList | System | Gap


@dataclass
class ForeignLaunch:
    kind: str
    path: Path
    args: list[Argument]
    # Each of `args` is one 8-byte slot of the real block. Otherwise the format has left the scalars out.
    has_every_slot: bool = False
    kernel: str | None = None
    tiling_key: int | None = None
    block_dim: int | None = None
    # The binary as the file names it.
    binary: str | None = None
    magic: int | None = None
    # The launcher leaves the sync address to the runtime.
    uses_args_handle: bool = False
    faulted: bool = False
    device: int | None = None
    stream: int = 0
    time_ns: int | None = None
    notes: list[Reason] = field(default_factory=list)

    @property
    def buffers(self) -> list[Buffer]:
        lists = [member for arg in self.args if isinstance(arg, TensorList) for member in arg.members.values()]
        return [arg for arg in self.args if isinstance(arg, Buffer)] + lists


@dataclass(frozen=True)
class Answers:
    """The facts that the user gives about one launch. They have priority over the file."""

    binary: Path | None = None
    kernel: str | None = None
    tiling_key: int | None = None
    block_dim: int | None = None
    ffts: bool = False
    args: dict[int, Argument] = field(default_factory=dict)
    # By an argument's number or name.
    expected: dict[str, Path] = field(default_factory=dict)
    results: Path | None = None


def check_count(count: int) -> None:
    if count > MAX_ARGUMENTS:
        raise Unusable(f"it has {count} arguments, and the limit is {MAX_ARGUMENTS}: is it damaged?")


def check_size(size: int, what: str) -> None:
    if size > MAX_BUFFER_BYTES:
        raise Unusable(f"{what} is larger than the limit of {MAX_BUFFER_BYTES >> 30} GiB: check its size")

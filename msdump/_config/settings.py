"""The keys of a session file. Each field's type says how its text is read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NewType

from msdump._arguments.signature import DType, Signature
from msdump._config.conditions import Comparison

Size = NewType("Size", int)
Seconds = NewType("Seconds", float)
Device = NewType("Device", int)
Command = NewType("Command", tuple[str, ...])
# Inclusive (first, last) pairs.
KeyRanges = NewType("KeyRanges", tuple[tuple[int, int], ...])
Mode = Literal["dump", "trace", "flight"]
Store = Literal["tensors", "stats"]
First = Literal["kernel", "key", "shape"]
Condition = NewType("Condition", Comparison)

MAX_DEVICES = 64
DEFAULT_BUDGET = 1 << 30
MAX_SCOPE_BYTES = 4095


def _require_ring_size(key: str, size: int) -> None:
    if not 4 << 10 <= size <= 1 << 40:
        raise ValueError(f"{key} must be from 4KiB to 1024GiB")


@dataclass(frozen=True)
class Select:
    kernels: tuple[str, ...] = ()
    operator: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    tiling_keys: KeyRanges | None = None
    devices: tuple[Device, ...] = ()
    ranks: tuple[int, ...] = ()
    skip: int = 0
    count: int | None = None
    scopes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.packed_scopes) > MAX_SCOPE_BYTES or {"\n", "\0"} & set("".join(self.scopes)):
            raise ValueError(
                f"each glob in scopes must be a single line, and together they must be shorter than {MAX_SCOPE_BYTES} "
                "bytes"
            )

    @property
    def packed_scopes(self) -> bytes:
        return "".join(f"{glob}\n" for glob in self.scopes).encode(errors="surrogateescape")


@dataclass(frozen=True)
class DumpSettings:
    outputs: bool = True
    max_bytes: Size | None = None
    max_guess: Size = Size(16 << 20)
    store: Store = "tensors"
    stacks: bool = False
    stream_timeout: Seconds = Seconds(10)
    kernel_timeout: Seconds = Seconds(60)
    wait: bool = False
    ring_bytes: Size = Size(100 << 20)
    graph_bytes: Size = Size(256 << 20)

    def __post_init__(self) -> None:
        _require_ring_size("dump.ring_bytes", self.ring_bytes)

    @property
    def budget(self) -> int:
        return DEFAULT_BUDGET if self.max_bytes is None else self.max_bytes


@dataclass(frozen=True)
class Trigger:
    nan: bool = False
    # For `nan`: what a tensor holds if nothing says.
    dtype: DType | None = None
    first: First | None = None
    when: tuple[Condition, ...] = ()
    marks: tuple[str, ...] = ()
    stop: bool = False

    @property
    def narrows(self) -> bool:
        """Whether a trigger is set that has to examine each launch."""
        return bool(self.nan or self.first or self.when)


@dataclass(frozen=True)
class FlightSettings:
    launches: int = 64
    max_bytes: Size = Size(256 << 20)
    hang_seconds: Seconds = Seconds(60)
    outputs: bool = False

    def __post_init__(self) -> None:
        if self.launches < 1:
            raise ValueError("flight.launches must be at least 1")
        _require_ring_size("flight.max_bytes", self.max_bytes)


@dataclass(frozen=True)
class Settings:
    output: Path | None = None
    command: Command | None = None
    env: dict[str, str] = field(default_factory=dict)
    sim: bool = False
    mode: Mode = "dump"
    profile: bool = False
    graphs: bool = False
    select: Select = Select()
    trigger: Trigger = Trigger()
    dump: DumpSettings = DumpSettings()
    flight: FlightSettings = FlightSettings()
    metadata: tuple[Path, ...] = ()
    kernels: dict[str, Signature] = field(default_factory=dict)

    @property
    def counted(self) -> range:
        """The positions, among a process's matching launches, of the launches to copy.

        With a trigger, only the launches that meet the trigger are counted.
        """
        skip, count = self.select.skip, self.select.count
        return range(skip, skip + ((1 << 64) - 1 if count is None or self.trigger.narrows else count))

    def __post_init__(self) -> None:
        for name in self.env:
            if not name or "=" in name:
                raise ValueError(f"{name!r} under `env` is not a valid variable name: write NAME: value")

"""What a kernel's metadata says about each 8-byte slot of its argument block."""

from dataclasses import dataclass
from typing import Literal

SlotRole = Literal["input", "output", "tensor", "workspace", "tiling", "ffts", "overflow", "mc2", "shapes", "other"]


@dataclass(frozen=True)
class Slot:
    role: SlotRole
    # A list has a descriptor with shapes; a table is bare pointers.
    form: Literal["direct", "list", "table"] = "direct"
    name: str | None = None
    # By NumPy's name where it has one.
    dtype: str | None = None
    format: str | None = None
    optional: bool = False
    # Bytes, for a static-shape build; for tiling, the capacity with its 8-byte trailer.
    size: int | None = None
    shape: tuple[int, ...] | None = None
    # Of a list's tensors.
    element_bits: int | None = None

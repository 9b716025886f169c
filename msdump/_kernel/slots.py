"""What a kernel's metadata says about each 8-byte slot of its argument block."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from msdump._kernel.dtypes import ITEM_SIZES

SlotRole = Literal[
    "input", "output", "tensor", "workspace", "tiling", "ffts", "overflow", "mc2", "shapes", "scalar", "other"
]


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
    # The types besides `dtype` for which aclnn picks the same binary.
    other_dtypes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def certain_dtype(self) -> str | None:
        """Variants that differ only in an optional tensor share a binary, so its listed type may be wrong too."""
        return None if self.optional or self.other_dtypes else self.dtype

    @cached_property
    def certain_bits(self) -> int | None:
        """The width of an element, which can be known where the type is not."""
        sizes = {ITEM_SIZES.get(dtype or "", 0) for dtype in (self.dtype, *self.other_dtypes)}
        return 8 * sizes.pop() or None if len(sizes) == 1 and not self.optional else None

    def admits(self, dtype: str | None) -> bool:
        return self.optional or self.dtype not in ITEM_SIZES or dtype in (self.dtype, *self.other_dtypes)

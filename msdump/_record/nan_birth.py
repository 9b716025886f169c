"""Whether a launch made NaN or infinity out of finite inputs, as opposed to passing them on."""

from collections.abc import Iterator, Sequence

import numpy as np

from msdump._format import ArgRecord, Content, Region
from msdump._kernel.arguments import label, with_members
from msdump._kernel.regions import is_tensor
from msdump._store.arrays import Array, batches, widened
from msdump._store.blobs import Blobs


def float_tensors(args: Sequence[ArgRecord], assumed: str | None) -> Iterator[tuple[str, ArgRecord, str]]:
    """Each with its label and its type."""
    for index, top in enumerate(args):
        for arg in with_members([top]):
            dtype = arg.dtype or assumed or ""
            if is_tensor(arg) and arg.role is None and ("float" in dtype or "complex" in dtype):
                yield label(top, index), arg, dtype


def where_born(args: Sequence[ArgRecord], regions: Sequence[Region], blobs: Blobs, assumed: str | None) -> str | None:
    born = None
    for name, arg, dtype in float_tensors(args, assumed):
        region = next(region for region in reversed(regions) if region.address <= arg.data_at)

        def read(
            content: Content, start: int = arg.data_at - region.address, arg: ArgRecord = arg
        ) -> Iterator[memoryview]:
            return blobs.read(content, start, arg.data_size)

        was_bad = stays_bad = is_bad = changed = False
        versions = (batches(read(content), dtype) for content in (region.before, region.after or region.before))
        for before, after in zip(*versions, strict=True):
            bad_before, bad_after = _not_finite(before), _not_finite(after)
            was_bad |= bool(bad_before.any())
            stays_bad |= bool((bad_before & bad_after).any())
            is_bad |= bool((bad_after if arg.access == "out" else bad_after & ~bad_before).any())
            changed |= before.tobytes() != after.tobytes()
        # Of a tensor with no stated direction, what was overwritten with finite numbers was only left-overs.
        if (was_bad and arg.access in ("in", "inout")) or (stays_bad and arg.access is None):
            return None
        if is_bad and changed:
            born = born or name
    return born


def _not_finite(batch: Array) -> Array:
    return ~np.isfinite(batch if batch.dtype.kind == "f" and batch.itemsize > 1 else widened(batch))

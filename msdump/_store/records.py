"""What a launch's record must satisfy, beyond its types, before any code works with it."""

from msdump import _format as fmt
from msdump._kernel.metadata import MAX_METADATA_BYTES

MAX_MEMBER_DEPTH = 16
# One blob can be named any number of times, so a small capture can claim any size.
MAX_DUMP_BYTES = 256 << 30
MAX_BINARY_BYTES = 2 << 30

_TOO_WIDE = "a number does not fit in 64 bits"
_OUTSIDE_BLOCK = "an argument lies outside its argument block"


def flaw_in(record: fmt.LaunchRecord) -> str | None:
    """Runs on each whole line that is read, so it is kept cheap."""
    if (record.block_dim | abs(record.time_ns) | abs(record.stream) | abs(record.tiling_key or 0)) >> 64:
        return _TOO_WIDE
    if record.block is None:
        if record.args:
            return _OUTSIDE_BLOCK
    else:
        size = len(record.block.data)
        for param in record.block.params:
            if param.offset + param.size > size:
                return _OUTSIDE_BLOCK
        for arg in record.args:
            if arg.offset + arg.size > size:
                return _OUTSIDE_BLOCK
    return _flaw_in_arguments(record.args, 0) or (_flaw_in_dump(record.dump) if record.dump else None)


def _flaw_in_arguments(args: list[fmt.ArgRecord], depth: int) -> str | None:
    if depth > MAX_MEMBER_DEPTH:
        return f"`members` nest deeper than the limit of {MAX_MEMBER_DEPTH} levels"
    for arg in args:
        if (arg.offset | arg.data_at | arg.data_size) >> 64 or (arg.shape and max(arg.shape) >> 64):
            return _TOO_WIDE
        if arg.members and (flaw := _flaw_in_arguments(arg.members, depth + 1)):
            return flaw
    return None


def _flaw_in_dump(dump: fmt.Dump) -> str | None:
    total = 0
    for region in dump.regions:
        total += region.before.size
        if region.address >> 64:
            return _TOO_WIDE
        if region.after and region.after.size != region.before.size:
            return "saved memory has one size before the launch and another after it"
    if total > MAX_DUMP_BYTES:
        return f"a launch's tensors are larger than the limit of {MAX_DUMP_BYTES >> 30} GiB"
    if binary := dump.binary:
        if binary.image.size > MAX_BINARY_BYTES:
            return f"a binary is larger than the limit of {MAX_BINARY_BYTES >> 30} GiB"
        if binary.sidecar and binary.sidecar.size > MAX_METADATA_BYTES:
            return f"a kernel's .json file is larger than the limit of {MAX_METADATA_BYTES >> 20} MiB"
    return None

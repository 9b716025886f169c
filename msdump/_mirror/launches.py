"""Reduces each launch call's own parameters to one form."""

import math
import struct
from dataclasses import dataclass

from msgspec.structs import replace

from msdump._acl.options import decode_attributes, task_attributes
from msdump._acl.vocabulary import Meaning
from msdump._arguments.size_records import SizeRecords
from msdump._format import SIMT_PREFIX, Allocation, ArgBlock, Option, Param, Simt
from msdump._mirror.binaries import Function
from msdump._mirror.fields import Fields
from msdump._mirror.raw_block import raw_block

_ARGS_EX = struct.Struct("<Q8xIII2xBB")


@dataclass(slots=True)
class SeenLaunch:
    """The common form of all launch calls."""

    api: str
    function: Function
    block_dim: int
    stream: int
    attributes: list[Option]
    block: ArgBlock | None = None
    # Set instead of `block` when the arguments are in device memory.
    device_args: Allocation | None = None
    # The slot that the call itself names as tiling.
    tiling_slot: int | None = None
    simt: Simt | None = None
    sizes: SizeRecords | None = None
    # As `read_views` takes them.
    views: bytes = b""
    # An operator record may follow the launch.
    is_typed_later: bool = False


def read_launch(api: str, meaning: Meaning, function: Function, fields: Fields) -> SeenLaunch:
    """Leaves the arguments out for the calls that only name a handle."""
    if "attributes" in fields:
        attributes = decode_attributes(fields["attributes"])
    else:
        flags = fields.get("flags") if meaning is Meaning.LAUNCH_ARGS_EX else None
        attributes = task_attributes(fields.get("task_config", b""), flags)
    seen = SeenLaunch(api, function, fields.get("blocks", 0), fields.get("stream", 0), attributes)
    if meaning is Meaning.LAUNCH_DEVICE_ARGS or (meaning is Meaning.LAUNCH_EITHER_ARGS and not fields["args"]):
        seen.device_args = Allocation(fields["device_args"], fields["size"])
    elif meaning in (Meaning.LAUNCH_HOST_ARGS, Meaning.LAUNCH_EITHER_ARGS):
        seen.block = raw_block(fields["args"], _pairs(fields))
    elif meaning is Meaning.LAUNCH_ARGS_EX and fields["ex"]:
        _read_args_ex(seen, fields)
    elif meaning is Meaning.LAUNCH_ARRAY:
        params = [Param(offset, size) for offset, size in struct.iter_unpack("<QQ", fields["places"])]
        seen.block = ArgBlock(fields["args"], params, delimited=True)
    if "grid_xy" in fields:
        _add_simt_prefix(seen, fields)
    return seen


def _pairs(fields: Fields) -> list[tuple[int, int]]:
    return list(struct.iter_unpack("<II", fields.get("pairs", b"")))


def _read_args_ex(seen: SeenLaunch, fields: Fields) -> None:
    address, size, tiling_slot, tiling_data, has_tiling, on_device = _ARGS_EX.unpack(fields["ex"])
    if on_device:
        seen.device_args = Allocation(address, size)
    else:
        seen.block = raw_block(fields["args"], _pairs(fields) + [(tiling_slot, tiling_data)] * bool(has_tiling))
        seen.tiling_slot = tiling_slot if has_tiling else None


def dimensions(fields: Fields, name: str) -> tuple[int, int, int]:
    return fields[f"{name}_xy"] & 0xFFFFFFFF, fields[f"{name}_xy"] >> 32, fields[f"{name}_z"]


def _add_simt_prefix(seen: SeenLaunch, fields: Fields) -> None:
    grid, threads = dimensions(fields, "grid"), dimensions(fields, "block")
    seen.simt = Simt(grid, threads, fields["dynamic_ub"])
    seen.block_dim = math.prod(grid)
    if seen.block:
        shifted = seen.block.shifted(SIMT_PREFIX.size)
        prefix = SIMT_PREFIX.pack(*reversed(threads), *reversed(grid))
        seen.block = replace(shifted, data=prefix + shifted.data[len(prefix) :])

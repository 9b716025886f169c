"""A call as a stored launch, whose outputs are the expected ones."""

import time

import msgspec
import numpy as np

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._replay.execution import Execution
from msdump._sim_environment import simulated_chip
from msdump._store.arrays import Array
from msdump._store.blobs import Blobs
from msdump._store.launch import StoredLaunch
from msdump._tiling.layout import Layout
from msdump._try.block import Block
from msdump._try.call import Call, Tensor, compares_nothing

API = "msdump try"


def bare_launch(call: Call, kernel: str, operator: str | None, block: Block, blobs: Blobs) -> StoredLaunch:
    """Returns a launch that has no tensors."""
    record = fmt.LaunchRecord(0, kernel, API, call.blocks, time.time_ns(), 0, 0, 0, call.key, operator)
    record.block, record.args, record.allocations = block.block, block.args, block.allocations
    return StoredLaunch(0, fmt.ProcessRecord("", "", 0, soc=simulated_chip(), simulated=True), record, blobs, None)


def with_tensors(launch: StoredLaunch, block: Block, layout: Layout | None, run: Execution | None) -> StoredLaunch:
    """An element that is not compared is expected to be what `run` made it."""
    blobs, regions = launch.blobs, []
    is_blind = compares_nothing(block.addresses)
    for tensor, address in block.addresses.items():
        expected = None if is_blind else _expected_of(tensor, address, run)
        after = None if expected is None else blobs.put_content(expected.tobytes())
        regions.append(fmt.Region(address, blobs.put_content(tensor.before.tobytes()), after))
    lacks_reference = is_blind or any(tensor.access != "in" and tensor.expected is None for tensor in block.addresses)
    record = msgspec.structs.replace(
        launch.record,
        dump=fmt.Dump(regions),
        tiling_layout=blobs.put_content(msgspec.json.encode(layout)) if layout else None,
        reason=reasons.NO_REFERENCE if lacks_reference else None,
    )
    whole = launch.with_record(record, blobs, None)
    whole.tolerance = launch.tolerance
    return whole


def _expected_of(tensor: Tensor, address: int, run: Execution | None) -> Array | None:
    if tensor.expected is None or tensor.ignored is None or run is None or run.memory is None:
        return tensor.expected
    left = b"".join(run.memory.read(address, tensor.before.nbytes))
    actual = np.frombuffer(left, tensor.before.dtype).reshape(tensor.before.shape)
    return np.where(tensor.ignored, actual, tensor.expected)

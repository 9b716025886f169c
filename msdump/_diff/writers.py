"""Finds the earlier launch that last wrote an input's bytes."""

from collections.abc import Iterator
from itertools import islice

import xxhash

from msdump._diff.contents import UNTYPED_ITEM
from msdump._diff.result import Writer
from msdump._diff.streams import takes_part
from msdump._diff.tensors import Tensor
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.argument import Moment, StoredArgument
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch

_LAUNCHES_PER_READ = 256


def last_writer(capture: StoredCapture, arg: StoredArgument, offset: int | None) -> Writer:
    """Finds the last launch that wrote the element at `offset`, or any element if `offset` is None.

    It searches every stream of the process.
    """
    tensor = Tensor(arg)
    start, size = 0, arg.nbytes
    if offset is not None:
        item = ITEM_SIZES.get(arg.dtype or "", UNTYPED_ITEM)
        start = offset - offset % item
        size = min(item, arg.nbytes - start)
    address = tensor.address + start
    for launch in filter(takes_part, _earlier_launches(capture, arg.launch)):
        for candidate in _covering(launch, address, size):
            if not candidate.has("after"):
                return Writer(launch, certain=False)
            old, new, seen = _states(candidate, tensor, address, size)
            if seen is not None and new != seen:
                return Writer(None)
            if old != new or (candidate.arg.access == "out" and not candidate.is_guess):
                return Writer(launch)
    return Writer(None)


def _earlier_launches(capture: StoredCapture, launch: StoredLaunch) -> Iterator[StoredLaunch]:
    process = capture.processes[launch.process_number]
    for end in range(launch.head.number, 0, -_LAUNCHES_PER_READ):
        first = max(0, end - _LAUNCHES_PER_READ)
        yield from reversed(list(islice(process.launches(first), end - first)))


def _covering(launch: StoredLaunch, address: int, size: int) -> Iterator[Tensor]:
    for top in launch.args:
        for arg in top.with_members():
            if arg.may_be_output and address - arg.nbytes < arg.record.data_at < address + size:
                yield Tensor(arg)


def _states(candidate: Tensor, tensor: Tensor, address: int, size: int) -> tuple[object, object, object]:
    """The memory before the candidate's launch, after it, and when it was read as `tensor`, if that is known."""
    if candidate.region:
        start = max(address, candidate.address)
        size = min(address + size, candidate.address + candidate.arg.nbytes) - start

        def digest(side: Tensor, moment: Moment) -> bytes:
            state = xxhash.xxh3_128()
            for piece in side.read(moment, size, start - side.address):
                state.update(piece)
            return state.digest()

        seen = digest(tensor, "before") if tensor.region else None
        return digest(candidate, "before"), digest(candidate, "after"), seen
    is_same_range = (candidate.address, candidate.arg.nbytes) == (tensor.address, tensor.arg.nbytes)
    old, new = candidate.stored_fingerprint("before"), candidate.stored_fingerprint("after")
    read = tensor.stored_fingerprint("before") if is_same_range else None
    return old and old.hash, new and new.hash, read and read.hash

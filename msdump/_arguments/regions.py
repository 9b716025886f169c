"""Which device memory a launch's arguments cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from msdump._arguments.block import FindAllocation, with_members
from msdump._format import Allocation, ArgRecord, LaunchRecord, Region

# An allocation this large is taken for a pool, whoever made it.
POOL_BYTES = 512 << 20


class Span(Struct, gc=False):
    address: int
    end: int
    may_be_written: bool

    @property
    def size(self) -> int:
        return self.end - self.address


def is_tensor(arg: ArgRecord) -> bool:
    return arg.kind == "pointer" and arg.data_at != 0


def may_be_output(arg: ArgRecord) -> bool:
    """Only a signature makes a tensor a pure input, because in-place operators also list their outputs as inputs."""
    return is_tensor(arg) and not is_declared_input(arg) and arg.role is None


def is_declared_input(arg: ArgRecord) -> bool:
    return arg.access == "in" and arg.access_source == "signature"


def is_pool(allocation: Allocation, starts: Sequence[int]) -> bool:
    """`starts` are the addresses of the launch's tensors, in rising order."""
    is_carved = bisect_right(starts, allocation.address) < bisect_left(starts, allocation.end)
    return allocation.pool or allocation.size >= POOL_BYTES or is_carved


def starts_of(tensors: Iterable[ArgRecord]) -> list[int]:
    return sorted({arg.data_at for arg in tensors})


def size_before_next(arg: ArgRecord, starts: Sequence[int]) -> int:
    """A guessed size, ended where the next of `starts` begins."""
    following = bisect_right(starts, arg.data_at)
    if arg.size_source != "allocation" or following == len(starts):
        return arg.data_size
    return min(arg.data_size, starts[following] - arg.data_at)


def limit_guesses(tensors: Sequence[ArgRecord], find: FindAllocation, limit: int) -> None:
    """A pointer into a pool refers to only a small part of the pool, so a size that is guessed from it is cut."""
    long_guesses = [arg for arg in tensors if arg.size_source == "allocation" and arg.data_size > limit]
    starts = starts_of(tensors) if long_guesses else ()
    for arg in long_guesses:
        if (home := find(arg.data_at)) and is_pool(home, starts):
            arg.data_size, arg.cut = limit, True


def sorted_regions(record: LaunchRecord) -> list[Region]:
    return sorted(record.dump.regions, key=attrgetter("address")) if record.dump else []


def covering_region(regions: Sequence[Region], address: int) -> Region | None:
    """Regions come in rising order. Of two that touch, the later one holds the address."""
    index = bisect_right(regions, address, key=attrgetter("address"))
    return regions[index - 1] if index and address <= regions[index - 1].end else None


def covered_spans(args: Iterable[ArgRecord], find: FindAllocation) -> list[Span]:
    """Tensors that overlap, or touch inside one allocation, share a span, so replay keeps them together."""
    spans: list[Span] = []
    for arg in sorted(filter(is_tensor, with_members(args)), key=attrgetter("data_at")):
        last = spans[-1] if spans else None
        if last and (arg.data_at < last.end or (arg.data_at == last.end and find(arg.data_at) == find(last.address))):
            last.end = max(last.end, arg.data_at + arg.data_size)
            last.may_be_written |= may_be_output(arg)
        else:
            spans.append(Span(arg.data_at, arg.data_at + arg.data_size, may_be_output(arg)))
    return spans

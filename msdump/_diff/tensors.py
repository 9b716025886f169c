"""One tensor of a launch, whether its bytes or its fingerprints were stored."""

from collections.abc import Iterator
from dataclasses import dataclass

from msdump._arguments.block import with_members
from msdump._arguments.regions import is_tensor, size_before_next, starts_of
from msdump._compare.relocation import Relocation
from msdump._diff.values import shared_addresses
from msdump._format import CHUNK_BYTES, ArgRecord, Content, Fingerprint
from msdump._store.argument import Moment, StoredArgument
from msdump._store.arrays import Pieces
from msdump._store.fingerprints import fingerprint_of
from msdump._store.launch import StoredLaunch


class Tensor:
    def __init__(self, arg: StoredArgument, start: int = 0) -> None:
        """`start` leaves out the argument's first bytes."""
        self.arg = arg
        self.address = arg.record.data_at + start
        self.region = arg.region
        self.is_guess = arg.size_source == "allocation"
        # A signature given afterwards does not change what a fingerprint covers.
        self.recorded = None if self.region else _fingerprinted(arg)

    def content(self, moment: Moment) -> Content | None:
        return None if self.region is None else self.region.before if moment == "before" else self.region.after

    def stored_fingerprint(self, moment: Moment) -> Fingerprint | None:
        return None if self.recorded is None else self.recorded.before if moment == "before" else self.recorded.after

    def has(self, moment: Moment) -> bool:
        return bool(self.content(moment) or self.stored_fingerprint(moment))

    def read(self, moment: Moment, size: int, start: int = 0) -> Pieces:
        content = self.content(moment)
        assert self.region is not None
        assert content is not None
        return self.arg.launch.blobs.read(content, self.address - self.region.address + start, size)

    def chunks(self, moment: Moment, size: int) -> tuple[int, list[str]]:
        """Identifies the tensor's bytes without reading them. Two equal results mean that the bytes are equal."""
        content = self.content(moment)
        assert self.region is not None
        assert content is not None
        start = self.address - self.region.address
        return start % CHUNK_BYTES, content.blobs[start // CHUNK_BYTES : -(-(start + size) // CHUNK_BYTES)]

    def can_cover(self, size: int) -> bool:
        if self.region:
            return self.address + size <= self.region.end
        return self.recorded is not None and self.recorded.data_size == size

    def fingerprint(self, moment: Moment, like: ArgRecord) -> Fingerprint | None:
        if self.content(moment):
            return fingerprint_of(self.read(moment, like.data_size), like.dtype)
        return self.stored_fingerprint(moment)


def _fingerprinted(arg: StoredArgument) -> ArgRecord | None:
    if arg.launch.signature is None:
        return arg.record if arg.record.before or arg.record.after else None
    recorded = with_members(arg.launch.record.args)
    alike = [each for each in recorded if each.data_at == arg.record.data_at and (each.before or each.after)]
    return min(alike, key=lambda each: each.offset != arg.record.offset, default=None)


@dataclass
class TensorPair:
    a: Tensor
    b: Tensor
    # The bytes to compare.
    size: int
    # The offsets of device addresses inside them.
    addresses: list[int]

    @property
    def args(self) -> tuple[StoredArgument, StoredArgument]:
        return self.a.arg, self.b.arg

    @property
    def is_guess(self) -> bool:
        return self.a.is_guess and self.b.is_guess

    @property
    def dtype(self) -> str | None:
        return self.a.arg.dtype or self.b.arg.dtype

    @property
    def moments(self) -> list[Moment]:
        return ["before", "after"] if self.has_outputs else ["before"]

    @property
    def is_whole(self) -> bool:
        return any(not side.is_guess and side.arg.nbytes == self.size for side in (self.a, self.b))

    @property
    def access(self) -> str | None:
        return self.a.arg.access or self.b.arg.access

    @property
    def has_outputs(self) -> bool:
        return all(side.arg.may_be_output and side.has("after") for side in (self.a, self.b))


def tensor_pairs(a: StoredLaunch, b: StoredLaunch) -> Iterator[TensorPair]:
    """Yields the tensors to compare. It leaves out workspace, and tiling whose bytes are stored."""
    starts = _guess_ends(a), _guess_ends(b)
    for x, y in _paired_tensors(a, b):
        if "workspace" not in (x.role, y.role) and not (x.role == "tiling" and x.region and y.region):
            size = min(size_before_next(x.record, starts[0]), size_before_next(y.record, starts[1]))
            yield TensorPair(Tensor(x), Tensor(y), size, shared_addresses(x, y) if x.members else [])


def relocation_between(a: StoredLaunch, b: StoredLaunch) -> Relocation:
    """Returns the mapping from B's addresses to A's addresses."""
    return Relocation((y.record.data_at, min(x.nbytes, y.nbytes), x.record.data_at) for x, y in _paired_tensors(a, b))


def _paired_tensors(a: StoredLaunch, b: StoredLaunch) -> Iterator[tuple[StoredArgument, StoredArgument]]:
    pending = list(zip(a.args, b.args, strict=False))
    for x, y in pending:
        if "workspace" not in (x.role, y.role):
            theirs = {member.record.offset: member for member in y.members}
            pending += [(ours, theirs[ours.record.offset]) for ours in x.members if ours.record.offset in theirs]
        if is_tensor(x.record) and is_tensor(y.record):
            yield x, y


def _guess_ends(launch: StoredLaunch) -> list[int]:
    """Returns the start of each tensor, because a guessed size ends where the launch's next tensor starts."""
    return starts_of(filter(is_tensor, with_members(arg.record for arg in launch.args)))

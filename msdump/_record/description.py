"""A launch's arguments, which grow as the pointers inside its tensors are found."""

import copy
from contextlib import suppress

from msdump._arguments.block import WORD
from msdump._arguments.declared import SignatureMismatch, type_members
from msdump._arguments.describing import settle
from msdump._arguments.evidence import Observer
from msdump._arguments.operator_tensors import apply_tensors
from msdump._arguments.parameters import FROM_THE_KERNEL
from msdump._arguments.signature import ArgSpec, Signature
from msdump._format import ArgRecord, LaunchRecord
from msdump._kernel.dtypes import ITEM_SIZES, is_integer
from msdump._mirror.process import ProcessMirror

_NO_SPEC = ArgSpec()


class Description:
    def __init__(
        self, record: LaunchRecord, observer: Observer, signature: Signature | None, mirror: ProcessMirror, limit: int
    ) -> None:
        self.record = record
        self.allocations = mirror.memory.allocations
        self._observer = observer
        self._specs = signature.args if signature else ()
        self._limit = limit

    def of(self, record: LaunchRecord) -> "Description":
        """The same description, for a copy of the record."""
        twin = copy.copy(self)
        twin.record = record
        return twin

    def settle(self) -> None:
        """Applies the limits on members and on guesses."""
        settle(self.record, self.allocations.find, self._limit)

    def apply_tensors(self, tensors: bytes, *, may_grow: bool) -> bool:
        """Applies the tensors of the launch's operator record, and returns whether they match the arguments."""
        return apply_tensors(self.record, self._observer.operands(), tensors, may_grow=may_grow)

    def follow(self, arg: ArgRecord, data: bytes) -> None:
        """Gives a tensor the pointers in `data`, its first bytes, as members."""
        self._observer.follow(arg, data, top_level=self._is_top_level(arg))
        spec = self._spec_of(arg)
        if spec.pointers is not None:
            arg.members = [member for member in arg.members if member.offset in spec.pointers]
        if spec.kind == "list":
            with suppress(SignatureMismatch):
                type_members(arg, spec, self.allocations.find)

    def declared_pointers(self, arg: ArgRecord) -> tuple[int, ...] | None:
        """The offsets at which the signature says that there are pointers, and nowhere else."""
        pointers = self._spec_of(arg).pointers
        return None if pointers is None else tuple(pointers)

    def is_known_holder(self, arg: ArgRecord) -> bool:
        """Whether a source calls it tiling, a list or a table of pointers."""
        return self._spec_of(arg).kind == "list" or (self._is_top_level(arg) and self._observer.holds_pointers(arg))

    def size_record_word(self, arg: ArgRecord) -> int | None:
        return self._observer.size_record_word(arg) if self._is_top_level(arg) else None

    def _is_top_level(self, arg: ArgRecord) -> bool:
        return id(arg) in map(id, self.record.args)

    def _spec_of(self, arg: ArgRecord) -> ArgSpec:
        for each, spec in zip(self.record.args, self._specs, strict=False):
            if each is arg:
                return spec
        return _NO_SPEC


def may_hold_pointers(arg: ArgRecord) -> bool:
    # What an output or a workspace holds beforehand is left over from other work.
    is_read = arg.access != "out" and arg.role is None
    may_be_addresses = arg.dtype in (None, "uint8") or ITEM_SIZES.get(arg.dtype or "") == WORD
    # A kernel may read a table of addresses as narrower integers.
    may_be_addresses |= arg.type_source in FROM_THE_KERNEL and is_integer(arg.dtype)
    return is_read and may_be_addresses and arg.data_size >= WORD

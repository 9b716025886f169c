"""A launch's arguments, and the search for the pointers that lie in its tensors."""

from collections.abc import Iterator
from contextlib import suppress

from msdump._format import ArgRecord, LaunchRecord
from msdump._kernel.arguments import WORD, with_members
from msdump._kernel.declared import SignatureMismatch, type_members
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.evidence import Observer
from msdump._kernel.regions import is_tensor, limit_guesses
from msdump._kernel.signature import ArgSpec, Signature
from msdump._mirror.process import ProcessMirror

# How much of a tensor is searched for pointers: all of a small one, and the start of tiling or a list.
MAX_SEARCHED_TENSOR = 4 << 10
MAX_SEARCHED_BYTES = 64 << 10
# In a pool the size is unknown, and what lies further on probably belongs to other tensors.
MAX_SEARCHED_GUESS = 256
MAX_POINTER_DEPTH = 3

_NO_SPEC = ArgSpec()


class Description:
    """Can still grow: the pointers inside tensors are known only once the dumper has read those."""

    def __init__(
        self, record: LaunchRecord, observer: Observer, signature: Signature | None, mirror: ProcessMirror, limit: int
    ) -> None:
        self._record = record
        self._observer = observer
        self._specs = signature.args if signature else ()
        self._find = mirror.memory.allocations.find
        self._limit = limit

    def settle(self) -> None:
        tensors = list(filter(is_tensor, with_members(self._record.args)))
        limit_guesses(tensors, self._find, self._limit)
        self._record.allocations = list(dict.fromkeys(filter(None, (self._find(arg.data_at) for arg in tensors))))

    def tensors_to_search(self) -> Iterator[tuple[ArgRecord, int]]:
        """Each with the bytes to read. Call `follow` before taking the next, since members come after their holder."""
        seen: set[int] = set()
        level = self._record.args
        for depth in range(MAX_POINTER_DEPTH):
            for arg in level:
                if is_tensor(arg) and arg.data_at not in seen and (size := self._size_to_search(arg, depth)):
                    seen.add(arg.data_at)
                    yield arg, size
            level = [member for arg in level for member in arg.members]

    def follow(self, arg: ArgRecord, data: bytes) -> None:
        self._observer.follow(arg, data, top_level=any(arg is each for each in self._record.args))
        spec = self._spec_of(arg)
        if spec.pointers is not None:
            arg.members = [member for member in arg.members if member.offset in spec.pointers]
        if spec.kind == "list":
            with suppress(SignatureMismatch):
                type_members(arg, spec, self._find)

    def _size_to_search(self, arg: ArgRecord, depth: int) -> int:
        spec = self._spec_of(arg)
        if spec.pointers or spec.kind == "list" or (not depth and self._observer.holds_pointers(arg)):
            return min(arg.data_size, MAX_SEARCHED_BYTES)
        # What an output or a workspace holds beforehand is left over from other work.
        is_read = arg.access != "out" and arg.role is None
        may_be_addresses = arg.dtype in (None, "uint8") or ITEM_SIZES.get(arg.dtype or "") == WORD
        if not (is_read and may_be_addresses and arg.data_size >= WORD):
            return 0
        if arg.data_size <= MAX_SEARCHED_TENSOR:
            return arg.data_size
        return MAX_SEARCHED_GUESS if arg.size_source == "allocation" else 0

    def _spec_of(self, arg: ArgRecord) -> ArgSpec:
        pairs = zip(self._record.args, self._specs, strict=False)
        return next((spec for each, spec in pairs if each is arg), _NO_SPEC)

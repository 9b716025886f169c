"""What the recorder is to copy for a launch, in terms that may hold for later launches too."""

from collections.abc import Iterator
from typing import NamedTuple

from msdump._arguments.block import with_members
from msdump._arguments.regions import is_tensor, may_be_output
from msdump._arguments.signature import Signature
from msdump._format import ArgRecord
from msdump._journal.conversation import Term
from msdump._journal.protocol import Reuse, Source
from msdump._record.description import Description
from msdump._record.open_launch import OpenLaunch

_NO_LIMIT = 1 << 62
_OF_THE_RECORDER = (Source.SIZE_RECORD, Source.VIEWS)


class Rule(NamedTuple):
    terms: list[Term]
    reuse: Reuse
    # What each term comes to for this launch.
    sizes: list[int]

    def terms_for(self, reuse: Reuse) -> list[Term]:
        """A rule for identical launches uses fixed sizes, because the recorder's own sources may give other sizes."""
        if reuse is Reuse.SAME_LAYOUT:
            return self.terms
        return [
            term._replace(source=Source.OPERAND, operand=size) if term.source in _OF_THE_RECORDER else term
            for term, size in zip(self.terms, self.sizes, strict=True)
        ]


def rule_for(launch: OpenLaunch, signature: Signature | None, max_guess: int, *, wants_outputs: bool) -> Rule:
    description, args = launch.description, launch.record.args
    assert description is not None
    tensors = list(filter(is_tensor, with_members(args)))
    terms = [
        Term(arg.data_at, *_size_of(arg, description, max_guess), wants_outputs and may_be_output(arg))
        for arg in tensors
    ]
    sizes = [arg.data_size for arg in tensors]
    if place := launch.seen.device_args:
        source = Source.OPERAND if description.allocations.find(place.address) else Source.UNCHECKED
        terms.append(Term(place.address, source, place.size, is_written=False))
        sizes.append(place.size)
    # The recorder sees only the pointers that the call itself carries.
    if place or any(arg.members for arg in tensors):
        return Rule(terms, Reuse.NEVER, sizes)
    is_fixed = _fixed_sources(signature)
    has_own_size = (
        term.source is Source.OPERAND and arg.size_source not in is_fixed
        for term, arg in zip(terms, tensors, strict=True)
    )
    return Rule(terms, Reuse.SAME_VALUES if any(has_own_size) else Reuse.SAME_LAYOUT, sizes)


def _size_of(arg: ArgRecord, description: Description, max_guess: int) -> tuple[Source, int]:
    home = description.allocations.find(arg.data_at)
    if home is None:
        return Source.UNCHECKED, arg.data_size
    if arg.size_source == "allocation":
        if arg.cut or home.pool:
            return Source.POOL, max_guess
        # One that ends earlier is one of many in a table.
        return Source.OPERAND, _NO_LIMIT if arg.data_at + arg.data_size == home.end else arg.data_size
    if arg.size_source == "size record" and (word := description.size_record_word(arg)) is not None:
        return Source.SIZE_RECORD, word
    return (Source.VIEWS, 0) if arg.size_source == "aclCreateTensor" else (Source.OPERAND, arg.data_size)


def _fixed_sources(signature: Signature | None) -> set[str]:
    """Returns the sources of sizes that do not depend on a launch's values."""
    has_named_size = signature and not all(size.isdecimal() for size in _dimensions(signature))
    return {"allocation", "metadata"} if has_named_size else {"allocation", "metadata", "signature"}


def _dimensions(signature: Signature) -> Iterator[str]:
    return (size for spec in signature.args for size in spec.shape or ())

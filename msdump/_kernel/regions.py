"""Which device memory a launch's arguments cover."""

from collections.abc import Iterable
from dataclasses import dataclass

from msdump._format import ArgRecord
from msdump._kernel.arguments import FindAllocation


@dataclass
class Span:
    address: int
    end: int
    may_be_written: bool

    @property
    def size(self) -> int:
        return self.end - self.address


def is_tensor(arg: ArgRecord) -> bool:
    return arg.kind == "pointer" and arg.data_at != 0


def may_be_output(arg: ArgRecord) -> bool:
    return is_tensor(arg) and arg.access != "in" and arg.role is None


def covered_spans(args: Iterable[ArgRecord], find: FindAllocation) -> list[Span]:
    """Tensors that overlap, or touch inside one allocation, share a span, so replay keeps them together."""
    spans: list[Span] = []
    for arg in sorted(filter(is_tensor, args), key=lambda arg: arg.data_at):
        last = spans[-1] if spans else None
        if last and (arg.data_at < last.end or (arg.data_at == last.end and find(arg.data_at) == find(last.address))):
            last.end = max(last.end, arg.data_at + arg.data_size)
            last.may_be_written |= may_be_output(arg)
        else:
            spans.append(Span(arg.data_at, arg.data_at + arg.data_size, may_be_output(arg)))
    return spans

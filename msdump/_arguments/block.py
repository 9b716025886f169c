"""Cuts an argument block into arguments."""

from collections.abc import Callable, Iterable, Iterator

from msdump._format import Allocation, ArgBlock, ArgRecord, Param

WORD = 8
# The device compiler aligns every parameter to at least this.
MIN_ALIGNMENT = 4

FindAllocation = Callable[[int], Allocation | None]


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def label(arg: ArgRecord, index: int) -> str:
    return arg.name or f"argument {index}"


def word_at(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + WORD], "little")


def inline_bytes(arg: ArgRecord, block: ArgBlock) -> bytes:
    """The bytes of a value, a payload or a descriptor."""
    return block.data[arg.data_at : arg.data_at + arg.data_size]


def with_members(args: Iterable[ArgRecord]) -> Iterator[ArgRecord]:
    for arg in args:
        yield arg
        if arg.members:
            yield from with_members(arg.members)


def is_word_aligned(block: ArgBlock) -> bool:
    """Whether pointers are looked for in the block's aligned words alone."""
    return not any((param.size >= WORD and param.offset % WORD) or param.data_offset % WORD for param in block.params)


def pointer_at(data: bytes, offset: int, find: FindAllocation) -> ArgRecord:
    address = word_at(data, offset)
    if allocation := find(address):
        return ArgRecord("pointer", offset, WORD, address, allocation.end - address, "allocation")
    return ArgRecord("pointer", offset, WORD, address, 0, "unknown" if address else "launch")


def placeholder_of(param: Param) -> ArgRecord:
    return ArgRecord("placeholder", param.offset, WORD, param.data_offset, param.data_size, "launch")


def cut_words(block: ArgBlock, start: int, end: int, find: FindAllocation) -> Iterator[ArgRecord]:
    for offset in range(start, end, WORD):
        size = min(WORD, end - offset)
        if size == WORD and (allocation := find(address := word_at(block.data, offset))):
            yield ArgRecord("pointer", offset, WORD, address, allocation.end - address, "allocation")
        else:
            yield ArgRecord("value", offset, size, offset, size, "launch")


def cut_block(block: ArgBlock, find: FindAllocation) -> list[ArgRecord]:
    """One argument per placeholder and per word, without system slots. A word in an allocation is a pointer."""
    args: list[ArgRecord] = []
    for param in block.params:
        if param.placeholder:
            args.append(placeholder_of(param))
        else:
            args += cut_words(block, param.offset, param.offset + param.size, find)
    return args

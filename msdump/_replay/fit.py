"""Whether an entry's parameters can be what a captured argument block holds."""

from collections.abc import Sequence

from msdump._arguments.block import WORD, align, word_at
from msdump._build.entries import Entry
from msdump._errors import CannotReplay
from msdump._format import SIMT_PREFIX, ArgRecord, SystemSlot
from msdump._kernel.elf import read_kernel_file
from msdump._kernel.parameters import Parameter
from msdump._store.launch import StoredLaunch

# A generated launcher adds the addresses of a debugging buffer and of an overflow flag.
_HIDDEN_WORDS = 2
_OVERFLOW_FLAG_BYTES = 8
_PLAUSIBLE_ADDRESSES = range(1 << 32, 1 << 48)
_MAX_SHOWN = 24


def check_fit(launch: StoredLaunch, entry: Entry, image: bytes) -> None:
    block = launch.record.block
    assert block is not None
    origin = SIMT_PREFIX.size * bool(launch.record.simt)
    origin += WORD * (SystemSlot(origin, "ffts") in block.system_slots)
    parameters = read_kernel_file(image).entries[entry.name].parameters
    size = max((parameter.offset + parameter.size for parameter in parameters), default=0)
    args = [arg.record for arg in launch.args if arg.record.offset >= origin]
    ends = [param.offset + param.size for param in block.params]
    # A kernel may take the address for synchronising cores as a parameter of its own.
    ends += [slot.offset + WORD for slot in block.system_slots if slot.kind == "ffts"]
    captured = max(ends, default=origin) - origin

    problem: str | None
    if size > captured or not _are_hidden([arg for arg in args if arg.offset >= origin + align(size, WORD)], launch):
        problem = f"it takes {size} bytes of arguments, but the launch gave {captured}"
    else:
        problem = _confusion(entry, parameters, origin, args, block.data)
    if problem:
        shown = [_describe(arg) for arg in args[:_MAX_SHOWN]] + ["..."] * (len(args) > _MAX_SHOWN)
        raise CannotReplay(
            f"{entry.name} does not match the arguments of launch {launch.id}: {problem}. Give the source that "
            f"{launch.kernel_name} was built from, or another --entry\n  source:   {entry}\n  captured: "
            f"({', '.join(shown)})"
        )


def _are_hidden(extra: Sequence[ArgRecord], launch: StoredLaunch) -> bool:
    block = launch.record.block
    assert block is not None
    if not extra:
        return True
    if block.delimited or len(extra) > _HIDDEN_WORDS or any(arg.kind == "placeholder" or arg.role for arg in extra):
        return False
    last = extra[-1]
    is_flag = last.kind == "pointer" and last.data_size <= _OVERFLOW_FLAG_BYTES
    is_unused = not any(block.data[last.offset : last.offset + last.size])
    return is_flag or is_unused or any(slot.offset > last.offset for slot in block.system_slots)


def _confusion(
    entry: Entry, parameters: Sequence[Parameter], origin: int, args: Sequence[ArgRecord], data: bytes
) -> str | None:
    """Finds a parameter that is a pointer where the launch has a number, or the reverse."""
    addresses = {arg.offset for arg in args if arg.kind != "value"}
    names = {number: each.name for number, each in enumerate(entry.parameters) if not each.is_pack}
    for number, parameter in enumerate(parameters):
        name, offset, size = names.get(number) or f"parameter {number}", origin + parameter.offset, parameter.size
        word = word_at(data, offset)
        # A stale or wild address is a bug that a replay should show.
        if parameter.is_pointer and offset not in addresses and word and word not in _PLAUSIBLE_ADDRESSES:
            return f"{name} is a pointer, but the launch has the number {word:#x} there"
        if size < WORD and offset - offset % WORD in addresses:
            return f"{name} is a value of {size} bytes, but the launch has a pointer there"
    return None


def _describe(arg: ArgRecord) -> str:
    kind = f"{arg.size}-byte value" if arg.kind == "value" else "pointer"
    return f"{kind} {arg.name or arg.role or ''}".strip()

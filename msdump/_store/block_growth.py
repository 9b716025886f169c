"""Makes room for one more parameter in an argument block."""

from collections.abc import Sequence

from msgspec.structs import replace

from msdump._arguments.block import WORD, align
from msdump._format import ArgBlock, ArgRecord, Param, SystemSlot


def with_last_param(
    block: ArgBlock, args: Sequence[ArgRecord], value: bytes, alignment: int, origin: int
) -> tuple[ArgBlock, list[ArgRecord]]:
    """The system slots and payloads behind the parameters move by whole words. No parameter lies before `origin`.

    Returns the earlier arguments too, at their new places. Raises ValueError if a payload is in the way.
    """
    end = max((arg.offset + arg.size for arg in args), default=origin)
    if any(param.data_offset < end < param.data_offset + param.data_size for param in block.params):
        raise ValueError(
            "one of its parameters lies inside a placeholder's data, so no parameter can be added after it"
        )
    offset = align(end, alignment)
    behind = [*(slot.offset for slot in block.system_slots), *(param.data_offset for param in block.params)]
    tail = min((start for start in behind if start >= max(end, 1)), default=max(end, len(block.data)))
    shift = align(max(offset + len(value) - tail, 0), WORD)

    def moved(start: int) -> int:
        return start + shift if start >= tail else start

    data = bytearray(block.data[:end].ljust(offset, b"\0") + value).ljust(tail + shift, b"\0") + block.data[tail:]
    params = []
    for param in block.params:
        if param.placeholder:
            params.append(replace(param, data_offset=moved(param.data_offset)))
            data[param.offset : param.offset + WORD] = params[-1].data_offset.to_bytes(WORD, "little")
        elif param.offset < end:
            # What lies behind the last argument is padding.
            params.append(Param(param.offset, min(param.size, end - param.offset)))
    slots = [SystemSlot(moved(slot.offset), slot.kind) for slot in block.system_slots]
    kept = [replace(arg, data_at=moved(arg.data_at)) if arg.kind in ("placeholder", "list") else arg for arg in args]
    return ArgBlock(bytes(data), [*params, Param(offset, len(value))], slots, block.delimited), kept

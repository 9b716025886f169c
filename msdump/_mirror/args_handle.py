"""The mirror of one `aclrtKernelArgs*` handle."""

from dataclasses import dataclass

from msgspec.structs import replace

from msdump._acl.handles import MAX_BYTES
from msdump._arguments.block import WORD, align
from msdump._format import ArgBlock, Param, SystemSlot


@dataclass(frozen=True)
class Layout:
    """What the kernel and the chip decide about a handle's buffer."""

    ffts_slot: bool = False
    # AI CPU kernels: no alignment and no system slots.
    packed: bool = False


class HandleMirror:
    """Lays out bytes exactly as the runtime does. Feed it the calls that succeeded, in order.

    The runtime reuses one handle and its param handles at every Init, so each Init needs a new mirror.
    It also accepts a param of another handle; `owner` is then that handle's mirror.
    """

    def __init__(self, layout: Layout, user_buffer: int | None = None, capacity: int = MAX_BYTES) -> None:
        self._layout = layout
        self._capacity = capacity
        # Where the buffer is in the program. For the runtime's own buffer, the first payload reveals it.
        self._host_address = user_buffer
        self.first_offset = WORD if layout.ffts_slot else 0
        self._data = bytearray(self.first_offset)
        self.params: list[Param] = []
        self.index_of: dict[int, int] = {}
        self._overflow_offset: int | None = None
        self._finalized = False
        self._updating = False

    @property
    def launchable(self) -> bool:
        return self._finalized and not self._updating and bool(self._data)

    def append(self, param: int, value: bytes) -> None:
        self._add(param, Param(self._take(value), len(value)))

    def append_placeholder(self, param: int) -> None:
        self._add(param, Param(self._take(bytes(WORD)), WORD, placeholder=True))

    def has_param(self, param: int) -> bool:
        return param in self.index_of

    def reserve_payload(self, param: int, size: int, host_address: int, owner: "HandleMirror | None" = None) -> None:
        self._place_overflow_slot()
        offset = self._take(bytes(size))
        self._host_address = host_address - offset
        if (index := self.index_of.get(param)) is not None:
            self.params[index] = replace(self.params[index], data_offset=offset, data_size=size)
        elif owner:
            # The payload takes room here, and its offset goes to a block that does not hold it.
            index = owner.index_of[param]
            owner.params[index] = replace(owner.params[index], data_offset=offset, data_size=0)

    def refuse_payload(self, param: int, size: int, owner: "HandleMirror | None" = None) -> None:
        """When a request fails for lack of room, the runtime has already placed the overflow slot."""
        known = (owner or self).param_of(param)
        if size and not self._finalized and known and known.placeholder:
            self._place_overflow_slot()

    def update(self, param: int, value: bytes, owner: "HandleMirror | None" = None) -> None:
        if known := (owner or self).param_of(param):
            self._overwrite(known.offset, value)
        self._updating = True

    def finalize(self) -> None:
        self._place_overflow_slot()
        self._finalized, self._updating = True, False

    def refresh(self, host_address: int, live: bytes) -> None:
        """Reads memory that the program writes directly, without a call. The runtime reads it only at the launch."""
        if (offset := self.offset_of(host_address)) is not None:
            self._overwrite(offset, live)

    def offset_of(self, host_address: int) -> int | None:
        if self._host_address is None or host_address < self._host_address:
            return None
        return host_address - self._host_address

    def block(self) -> ArgBlock:
        """The bytes of a launch, with each placeholder slot holding its data's offset and system slots zero."""
        data = bytearray(self._data)
        slots = [SystemSlot(0, "ffts")] if self._layout.ffts_slot else []
        if self._overflow_offset is not None:
            slots.append(SystemSlot(self._overflow_offset, "overflow"))
        for slot in slots:
            data[slot.offset : slot.offset + WORD] = bytes(WORD)
        for param in self.params:
            if param.placeholder:
                data[param.offset : param.offset + WORD] = param.data_offset.to_bytes(WORD, "little")
        return ArgBlock(bytes(data), list(self.params), slots, delimited=True)

    def param_of(self, handle: int) -> Param | None:
        return self.params[self.index_of[handle]] if handle in self.index_of else None

    def _add(self, handle: int, param: Param) -> None:
        self.index_of[handle] = len(self.params)
        self.params.append(param)

    def _aligned(self, offset: int) -> int:
        return offset if self._layout.packed else align(offset, WORD)

    def _take(self, value: bytes) -> int:
        offset = self._aligned(len(self._data))
        self._data += bytes(offset - len(self._data)) + value
        return offset

    def _overwrite(self, offset: int, value: bytes) -> None:
        value = value[: max(0, len(self._data) - offset)]
        self._data[offset : offset + len(value)] = value

    def _place_overflow_slot(self) -> None:
        fits = self._aligned(len(self._data)) + WORD <= self._capacity
        if self._overflow_offset is None and not self._layout.packed and fits:
            self._overflow_offset = self._take(bytes(WORD))

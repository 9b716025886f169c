"""The mirror of one `aclrtKernelArgs*` handle."""

import contextlib
import copy
import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from msdump._acl.runtime import AclError, Runtime
from msdump._errors import MsdumpError
from msdump._format import ArgBlock, ArgRecord, Content, Param, Region, SystemSlot
from msdump._kernel.arguments import WORD, FindAllocation, align, inline_bytes
from msdump._kernel.declared import apply_signature
from msdump._kernel.evidence import Evidence, Observer
from msdump._kernel.regions import covered_spans
from msdump._kernel.signature import Signature

MAX_PARAMS = 128
MAX_BYTES = 65536


@dataclass(frozen=True)
class Layout:
    """What the kernel and the chip decide about a handle's buffer."""

    ffts_slot: bool = False
    # AI CPU kernels: no alignment and no system slots.
    packed: bool = False


@dataclass(frozen=True)
class UserMemoryHandle:
    """A handle that the runtime built in our memory. It is valid while this object lives."""

    header: ctypes.Array[ctypes.c_char]
    buffer: ctypes.Array[ctypes.c_char]

    @property
    def address(self) -> int:
        return ctypes.addressof(self.header)


class ArgsHandleContext:
    """Lays out bytes exactly as the runtime does. Feed it the calls that succeeded, in order.

    The runtime reuses one handle and its param handles at every Init, so each Init needs a new context.
    It also accepts a param of another handle; `owner` is then that handle's context.
    """

    def __init__(self, layout: Layout, user_buffer: int | None = None, capacity: int = MAX_BYTES) -> None:
        self._layout = layout
        self._capacity = capacity
        # Where the buffer is in the program. For the runtime's own buffer, the first payload reveals it.
        self._host_address = user_buffer
        self.first_offset = WORD if layout.ffts_slot else 0
        self._data = bytearray(self.first_offset)
        self._params: list[Param] = []
        self._index_of: dict[int, int] = {}
        self._overflow_offset: int | None = None
        # (param index, offset, size) of each payload request, abandoned ones included, since they still take room.
        self._requests: list[tuple[int, int, int]] = []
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
        return param in self._index_of

    def reserve_payload(
        self, param: int, size: int, host_address: int, owner: "ArgsHandleContext | None" = None
    ) -> None:
        self._place_overflow_slot()
        offset = self._take(bytes(size))
        self._host_address = host_address - offset
        if (index := self._index_of.get(param)) is not None:
            self._params[index] = replace(self._params[index], data_offset=offset, data_size=size)
            self._requests.append((index, offset, size))
        elif owner:
            # The payload takes room here, and its offset goes to a block that does not hold it.
            index = owner._index_of[param]
            owner._params[index] = replace(owner._params[index], data_offset=offset, data_size=0)

    def refuse_payload(self, param: int, size: int, owner: "ArgsHandleContext | None" = None) -> None:
        """A request that fails for lack of room has placed the overflow slot by then."""
        known = (owner or self)._param(param)
        if size and not self._finalized and known and known.placeholder:
            self._place_overflow_slot()

    def update(self, param: int, value: bytes, owner: "ArgsHandleContext | None" = None) -> None:
        if known := (owner or self)._param(param):
            self._overwrite(known.offset, value)
        self._updating = True

    def finalize(self) -> None:
        self._place_overflow_slot()
        self._finalized, self._updating = True, False

    def refresh(self, host_address: int, live: bytes) -> None:
        """Takes in memory that the program writes with no call. The runtime reads it only at launch."""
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
        for param in self._params:
            if param.placeholder:
                data[param.offset : param.offset + WORD] = param.data_offset.to_bytes(WORD, "little")
        return ArgBlock(bytes(data), list(self._params), slots, delimited=True)

    def flatten(self) -> list[ArgRecord]:
        """One entry per word of each value, short values and tails included, and one per placeholder."""
        return self.bind_tensors(lambda _address: None)

    def bind_tensors(self, find: FindAllocation, signature: Signature | None = None) -> list[ArgRecord]:
        block = self.block()
        return apply_signature(block, find, Observer(block, Evidence(find)).arguments(), signature)

    def find_tiling(self, signature: Signature | None = None) -> bytes | None:
        block = self.block()
        args = self.bind_tensors(lambda _address: None, signature)
        parts = [inline_bytes(arg, block) for arg in args if arg.role == "tiling" and arg.kind != "pointer"]
        return b"".join(parts) if parts else None

    def save(
        self, find: FindAllocation, store: Callable[[int, int], Content], signature: Signature | None = None
    ) -> tuple[ArgBlock, list[Region]]:
        """The block, tiling included, and the tensors, each stored by `store(address, size)`."""
        if not self.launchable:
            raise MsdumpError("the runtime would refuse to launch this handle: finalize it first")
        spans = covered_spans(self.bind_tensors(find, signature), find)
        return self.block(), [Region(span.address, store(span.address, span.size)) for span in spans]

    def clone(self) -> "ArgsHandleContext":
        """Owns its bytes: later calls and writes to the original leave it alone."""
        return copy.deepcopy(self)

    def expand(self, value: bytes) -> int:
        """Adds a last parameter to a handle in any state, and returns its offset.

        The overflow slot and the payloads move to make room.
        """
        grown = ArgsHandleContext(self._layout, capacity=sys.maxsize)
        for index, param in enumerate(self._params):
            if param.placeholder:
                grown.append_placeholder(index)
            else:
                grown.append(index, self._bytes(param.offset, param.size))
        grown.append(len(self._params), value)
        for index, offset, size in self._requests:
            grown.reserve_payload(index, size, 0)
            grown._overwrite(grown._params[index].data_offset, self._bytes(offset, size))
        finished = grown.clone()
        finished.finalize()
        if len(finished._params) > MAX_PARAMS or len(finished._data) > MAX_BYTES:
            raise MsdumpError(f"a handle holds at most {MAX_PARAMS} parameters and {MAX_BYTES} bytes")
        if self._finalized:
            grown = finished
        self._data, self._params, self._requests = grown._data, grown._params, grown._requests
        self._overflow_offset = grown._overflow_offset
        # The bytes no longer stand for the program's buffer, nor are they bound by its size.
        self._host_address, self._capacity = None, MAX_BYTES
        return self._params[-1].offset

    def rebuild(self, runtime: Runtime, function: int) -> UserMemoryHandle:
        """Builds a finalized handle with the same bytes in our own memory, leaving the thread's handle alone.

        Such a handle takes only as many parameters as the kernel declares, where Init takes 128. So
        neighbouring values go in as one, which gives the same layout.
        """
        size = runtime.call("aclrtKernelArgsGetMemSize", function, len(self._data) + WORD)
        header_size = runtime.call("aclrtKernelArgsGetHandleMemSize", function)
        built = UserMemoryHandle(ctypes.create_string_buffer(header_size), ctypes.create_string_buffer(size))
        runtime.call("aclrtKernelArgsInitByUserMem", function, built.address, built.buffer, size)

        handles: dict[int, int] = {}
        run_start: int | None = None
        for index, param in enumerate(self._params):
            if self._overflow_offset is not None and self._overflow_offset + WORD == param.offset:
                # A refused request put the overflow slot here; only another refused request can repeat that.
                with contextlib.suppress(AclError):
                    placeholder = next(iter(handles.values()))
                    runtime.call("aclrtKernelArgsGetPlaceHolderBuffer", built.address, placeholder, size)
            if param.placeholder:
                handles[index] = runtime.call("aclrtKernelArgsAppendPlaceHolder", built.address)
                continue
            run_start = param.offset if run_start is None else run_start
            if not self._is_followed_by_value(index):
                run = self._bytes(run_start, param.offset + param.size - run_start)
                runtime.call("aclrtKernelArgsAppend", built.address, run, len(run))
                run_start = None
        for index, offset, request in self._requests:
            address = runtime.call("aclrtKernelArgsGetPlaceHolderBuffer", built.address, handles[index], request)
            ctypes.memmove(address, self._bytes(offset, request), request)
        runtime.call("aclrtKernelArgsFinalize", built.address)
        return built

    def _is_followed_by_value(self, index: int) -> bool:
        param, following = self._params[index], self._params[index + 1 : index + 2]
        return any(not p.placeholder and p.offset == self._aligned(param.offset + param.size) for p in following)

    def _param(self, handle: int) -> Param | None:
        return self._params[self._index_of[handle]] if handle in self._index_of else None

    def _add(self, handle: int, param: Param) -> None:
        self._index_of[handle] = len(self._params)
        self._params.append(param)

    def _aligned(self, offset: int) -> int:
        return offset if self._layout.packed else align(offset, WORD)

    def _take(self, value: bytes) -> int:
        offset = self._aligned(len(self._data))
        self._data += bytes(offset - len(self._data)) + value
        return offset

    def _bytes(self, offset: int, size: int) -> bytes:
        return bytes(self._data[offset : offset + size])

    def _overwrite(self, offset: int, value: bytes) -> None:
        value = value[: max(0, len(self._data) - offset)]
        self._data[offset : offset + len(value)] = value

    def _place_overflow_slot(self) -> None:
        fits = self._aligned(len(self._data)) + WORD <= self._capacity
        if self._overflow_offset is None and not self._layout.packed and fits:
            self._overflow_offset = self._take(bytes(WORD))

"""Builds an `aclrtKernelArgs*` handle in msdump's own memory, so that the thread's own handle is not changed."""

import ctypes
from collections.abc import Iterator

from msdump._acl.runtime import Runtime
from msdump._errors import MsdumpError
from msdump._format import ArgBlock, Param, SystemSlot

MAX_PARAMS = 128
MAX_BYTES = 65536
SYSTEM_SLOT_CALLS = {"ffts": "aclrtGetHardwareSyncAddr", "overflow": "aclrtCtxGetFloatOverflowAddr"}
_WORD = 8


class BuiltHandle:
    """A finalized argument handle. It is valid while this object lives."""

    def __init__(self, runtime: Runtime, function: int, block: ArgBlock, *, from_handle: bool) -> None:
        """`from_handle` says that the runtime put the block's system slots there, and not the program."""
        self._call = call = runtime.call
        self._function = function
        # Each payload may need padding, and the runtime's sum leaves the overflow slot out for some kernels.
        size = call("aclrtKernelArgsGetMemSize", function, len(block.data) + _WORD * (len(block.params) + 2))
        self._header = ctypes.create_string_buffer(call("aclrtKernelArgsGetHandleMemSize", function))
        self._buffer = ctypes.create_string_buffer(size)
        self.address = ctypes.addressof(self._header)

        added = self._bytes_in_front()
        has_ffts_slot = SystemSlot(0, "ffts") in block.system_slots
        if added and not has_ffts_slot and not from_handle:
            raise MsdumpError(
                "the runtime puts the FFTS address first in this function's argument handles, but the captured "
                "launch had no such address"
            )
        start = _WORD * (has_ffts_slot and bool(from_handle or added))
        ends = [param.offset + param.size for param in block.params]
        end = max([start, *ends, *(slot.offset + _WORD for slot in block.system_slots if not from_handle)])
        data = bytearray(block.data)
        for slot in block.system_slots:
            if start <= slot.offset < end:
                data[slot.offset : slot.offset + _WORD] = call(SYSTEM_SLOT_CALLS[slot.kind]).to_bytes(_WORD, "little")

        self._init()
        placeholders, runs = [], []
        for part in _parts(block, start, end):
            if part.placeholder:
                placeholders.append((part, call("aclrtKernelArgsAppendPlaceHolder", self.address)))
            else:
                runs.append((part.offset - start + added, run := bytes(data[part.offset : part.offset + part.size])))
                call("aclrtKernelArgsAppend", self.address, run, len(run))
        for param, handle in sorted(placeholders, key=lambda pair: pair[0].data_offset):
            if payload := bytes(data[param.data_offset : param.data_offset + param.data_size]):
                room = call("aclrtKernelArgsGetPlaceHolderBuffer", self.address, handle, len(payload))
                ctypes.memmove(room, payload, len(payload))
        call("aclrtKernelArgsFinalize", self.address)

        built = self._buffer.raw
        is_packed = from_handle and not block.system_slots
        is_unaligned = not is_packed and any(param.offset % _WORD for param, _ in placeholders)
        if is_unaligned or not all(built.startswith(run, offset) for offset, run in runs):
            raise MsdumpError(
                "an argument handle of this function cannot hold the parameters at their captured offsets"
            )

    def _init(self) -> None:
        self._call("aclrtKernelArgsInitByUserMem", self._function, self.address, self._buffer, len(self._buffer))

    def _bytes_in_front(self) -> int:
        """No call says whether the runtime adds an FFTS slot, so this checks at which offset the first value lands."""
        self._init()
        self._call("aclrtKernelArgsAppend", self.address, b"\xff", 1)
        return 0 if self._buffer.raw.startswith(b"\xff") else _WORD


def _parts(block: ArgBlock, start: int, end: int) -> Iterator[Param]:
    """Joins neighbouring parameters, because a handle in user memory accepts only as many as the kernel declares."""
    for param in sorted((param for param in block.params if param.placeholder), key=lambda param: param.offset):
        if start < param.offset:
            yield Param(start, param.offset - start)
        yield param
        start = param.offset + _WORD
    if start < end:
        yield Param(start, end - start)

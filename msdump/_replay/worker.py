"""The child process of a replay. It speaks ACL, and does not know whether the runtime is simulated."""

import ctypes
import os
import struct
import sys
from pathlib import Path

import msgspec

from msdump._acl.codes import STREAM_SYNC_TIMEOUT, describe_code
from msdump._acl.runtime import DEVICE_TO_HOST, HOST_TO_DEVICE, AclError, Runtime
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES, Region
from msdump._replay.plan import (
    MAX_TIMEOUT_MS,
    PLAN_FILE,
    REPORT_FILE,
    Checks,
    Plan,
    Pointer,
    Report,
    StrayWrite,
    region_file,
    starting_bytes,
)
from msdump._replay.stopwatch import Stopwatch
from msdump._store.blobs import Blobs

# A restored address equals the captured one modulo this.
ALIGNMENT = 4096
# Watched memory on each side of a region.
MARGIN = 64 << 10

# Read by sim/device/checked_launch.cpp.
_CHECKS_VARIABLE = "MSDUMP_SIM_CHECKS"
_CHECKS_FILE = "checks"
# A checked launch times itself out, and says where it was. The stream's timeout is only a second line of defence.
_GRACE_MS = 10_000
_FOREVER = -1

_HUGE_PAGES_FIRST = 0
_WORD = struct.Struct("<Q")
_SYSTEM_SLOT_CALLS = {"ffts": "aclrtGetHardwareSyncAddr", "overflow": "aclrtCtxGetFloatOverflowAddr"}


class _Replay:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan = plan
        self._folder = folder
        if plan.checks:
            os.environ[_CHECKS_VARIABLE] = str(folder)
        self._runtime = Runtime(plan.library)
        self._buffer = ctypes.create_string_buffer(CHUNK_BYTES)

    def run(self) -> Report:
        plan, call = self._plan, self._runtime.call
        call("aclInit", None)
        call("aclrtSetDevice", plan.device)
        stream = call("aclrtCreateStream")
        function = self._load_function()
        placed = {region.address: self._restore(region) for region in plan.regions}
        block = self._relocated_block(placed)
        self._relocate_memory(placed)
        timeout_ms = plan.timeout_ms
        if plan.checks:
            self._ask_for_checks(plan.checks, placed)
            timeout_ms = _FOREVER if plan.checks.debugger_parent else min(timeout_ms + _GRACE_MS, MAX_TIMEOUT_MS)
        try:
            stopwatch = Stopwatch(self._runtime, stream)
            self._launch(function, stream, block)
            stopwatch.stop()
            call("aclrtSynchronizeStreamWithTimeout", stream, timeout_ms)
        except AclError as error:
            if error.code == STREAM_SYNC_TIMEOUT:
                return Report(failure=f"the kernel was still running after {plan.timeout_ms / 1000:g} s (--timeout)")
            return Report(failure=f"error {describe_code(error.code)}: {error.detail}".rstrip(": "))
        device_ms = stopwatch.milliseconds()
        self._relocate_memory(placed, back=True)
        strays = [stray for region in plan.regions for stray in self._collect(region, placed[region.address])]
        call("aclrtDestroyStream", stream)
        call("aclrtResetDevice", plan.device)
        call("aclFinalize")
        return Report(stray_writes=strays, device_ms=device_ms)

    def _ask_for_checks(self, checks: Checks, placed: dict[int, int]) -> None:
        watched = 0
        lines = []
        for tensor in checks.tensors:
            shift = placed[tensor.region] - tensor.region
            lines.append(f"{tensor.address + shift} {tensor.size} {' '.join(tensor.name.split())}\n")
            if checks.watched is not None and 0 <= checks.watched - tensor.address < tensor.size:
                watched = checks.watched + shift
        settings = f"{self._plan.timeout_ms} {checks.debugger_parent} {checks.stale_byte} {watched}\n"
        (self._folder / _CHECKS_FILE).write_bytes("".join([settings, *lines]).encode(errors="replace"))

    def _launch(self, function: int, stream: int, block: ctypes.Array[ctypes.c_char]) -> None:
        plan, call = self._plan, self._runtime.call
        pairs = [struct.pack("<II", p.offset, p.data_offset) for p in plan.block.params if p.placeholder]
        rest = (stream, plan.attributes, block, len(block), b"".join(pairs) or None, len(pairs))
        if plan.simt:
            dims = [word for x, y, z in (plan.simt.grid, plan.simt.block) for word in (x | y << 32, z)]
            call("aclrtLaunchSIMTKernelWithHostArgs", function, *dims, plan.simt.dynamic_ub, *rest)
        else:
            call("aclrtLaunchKernelWithHostArgs", function, plan.block_dim, *rest)

    def _relocate_memory(self, placed: dict[int, int], back: bool = False) -> None:
        """Rewrites the pointers inside tensors. Afterwards they are put `back`, so that outputs can be compared."""
        for pointer in self._plan.pointers:
            if pointer.holder is None:
                continue
            place = placed[pointer.holder] + pointer.place - pointer.holder
            moved = _WORD.pack(_moved_target(pointer, placed))
            if not back or self._read(place, _WORD.size).tobytes() == moved:
                word = _WORD.pack(pointer.target) if back else moved
                self._runtime.call("aclrtMemcpy", place, len(word), word, len(word), HOST_TO_DEVICE)

    def _load_function(self) -> int:
        kernel, call = self._plan.kernel, self._runtime.call
        if kernel.loader == "file":
            binary = call("aclrtBinaryLoadFromFile", os.fsencode(kernel.path), kernel.options)
        else:
            image = Path(kernel.path).read_bytes()
            binary = call("aclrtBinaryLoadFromData", image, len(image), kernel.options)
        return call("aclrtBinaryGetFunction", binary, kernel.name.encode())

    def _restore(self, region: Region) -> int:
        call = self._runtime.call
        base = call("aclrtMalloc", region.before.size + 2 * MARGIN + ALIGNMENT, _HUGE_PAGES_FIRST)
        start = base + MARGIN + (region.address - base - MARGIN) % ALIGNMENT
        for margin in (start - MARGIN, start + region.before.size):
            call("aclrtMemset", margin, MARGIN, self._plan.surroundings, MARGIN)
        cursor = start
        for chunk in starting_bytes(Blobs(Path(self._plan.capture)), region, self._plan.inverted):
            call("aclrtMemcpy", cursor, len(chunk), chunk, len(chunk), HOST_TO_DEVICE)
            cursor += len(chunk)
        return start

    def _relocated_block(self, placed: dict[int, int]) -> ctypes.Array[ctypes.c_char]:
        data = self._plan.block.data
        block = ctypes.create_string_buffer(data, len(data))
        for pointer in self._plan.pointers:
            if pointer.holder is None:
                _WORD.pack_into(block, pointer.place, _moved_target(pointer, placed))
        for slot in self._plan.block.system_slots:
            _WORD.pack_into(block, slot.offset, self._runtime.call(_SYSTEM_SLOT_CALLS[slot.kind]))
        return block

    def _collect(self, region: Region, start: int) -> list[StrayWrite]:
        size = region.before.size
        with region_file(self._folder, region.address).open("wb") as file:
            for done in range(0, size, CHUNK_BYTES):
                file.write(self._read(start + done, min(CHUNK_BYTES, size - done)))
        untouched = bytes([self._plan.surroundings])
        strays = []
        for offset in (-MARGIN, size):
            margin = bytes(self._read(start + offset, MARGIN))
            if rest := margin.lstrip(untouched):
                last = len(margin.rstrip(untouched)) - 1
                strays.append(StrayWrite(region.address, offset + MARGIN - len(rest), offset + last))
        return strays

    def _read(self, address: int, size: int) -> memoryview:
        self._runtime.call("aclrtMemcpy", self._buffer, size, address, size, DEVICE_TO_HOST)
        return memoryview(self._buffer)[:size]


def _moved_target(pointer: Pointer, placed: dict[int, int]) -> int:
    return placed[pointer.target_region] + pointer.target - pointer.target_region


def main() -> None:
    folder = Path(sys.argv[1])
    try:
        report = _Replay(msgspec.json.decode((folder / PLAN_FILE).read_bytes(), type=Plan), folder).run()
    except (MsdumpError, OSError) as error:
        report = Report(error=str(error))
    except (struct.error, OverflowError) as error:
        report = Report(error=f"the launch's record is damaged: {error}")
    (folder / REPORT_FILE).write_bytes(msgspec.json.encode(report))
    # A runtime may wait at exit for a kernel that never ends.
    os._exit(0)


if __name__ == "__main__":
    main()

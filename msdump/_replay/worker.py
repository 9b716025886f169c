"""The child process of a replay. It speaks ACL, and does not know whether the runtime is simulated."""

import ctypes
import os
import struct
import sys
from pathlib import Path

from msdump._acl.codes import STREAM_SYNC_TIMEOUT, describe_code
from msdump._acl.handles import SYSTEM_SLOT_CALLS
from msdump._acl.runtime import AclError, Runtime
from msdump._errors import MsdumpError
from msdump._replay.check_settings import write_settings
from msdump._replay.memory import ReplayMemory
from msdump._replay.plan import (
    MAX_TIMEOUT_MS,
    PLAN_FILE,
    REPORT_FILE,
    Plan,
    Report,
    read_message,
    write_message,
)
from msdump._replay.stopwatch import Stopwatch

# Read by sim/device/checked_launch.cpp.
_CHECKS_VARIABLE = "MSDUMP_SIM_CHECKS"
# Chooses the simulated device's addresses, which are random otherwise, so that two runs can be compared.
_ADDRESSES_VARIABLE = "MSDUMP_SIM_ADDRESSES"
# A checked launch times itself out, and says where it was. The stream's timeout is only a second line of defence.
_GRACE_MS = 10_000
_FOREVER = -1

_WORD = struct.Struct("<Q")


class _Replay:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan = plan
        self._folder = folder
        if plan.checks:
            os.environ[_CHECKS_VARIABLE] = str(folder)
            os.environ[_ADDRESSES_VARIABLE] = str(int(plan.elsewhere))
        self._runtime = Runtime(plan.library)

    def run(self) -> Report:
        plan, call = self._plan, self._runtime.call
        call("aclInit", None)
        call("aclrtSetDevice", plan.device)
        stream = call("aclrtCreateStream")
        function = self._load_function()
        memory = ReplayMemory(self._runtime, plan)
        block = self._relocated_block(memory)
        timeout_ms = plan.timeout_ms
        if plan.checks:
            write_settings(self._folder, plan.checks, plan.timeout_ms, memory)
            timeout_ms = _FOREVER if plan.checks.debugger_parent else min(timeout_ms + _GRACE_MS, MAX_TIMEOUT_MS)
        report = Report(placements=memory.placements)
        try:
            stopwatch = Stopwatch(self._runtime, stream)
            self._launch(function, stream, block)
            stopwatch.stop()
            call("aclrtSynchronizeStreamWithTimeout", stream, timeout_ms)
        except AclError as error:
            report.failure = f"error {describe_code(error.code)}: {error.detail}".rstrip(": ")
            if error.code == STREAM_SYNC_TIMEOUT:
                report.failure = f"the kernel was still running after {plan.timeout_ms / 1000:g} s (--timeout)"
            return report
        report.device_ms = stopwatch.milliseconds()
        report.stray_writes = memory.collect(self._folder)
        call("aclrtDestroyStream", stream)
        call("aclrtResetDevice", plan.device)
        call("aclFinalize")
        return report

    def _launch(self, function: int, stream: int, block: ctypes.Array[ctypes.c_char]) -> None:
        plan, call = self._plan, self._runtime.call
        pairs = [struct.pack("<II", p.offset, p.data_offset) for p in plan.block.params if p.placeholder]
        rest = (stream, plan.attributes, block, len(block), b"".join(pairs) or None, len(pairs))
        if plan.simt:
            dims = [word for x, y, z in (plan.simt.grid, plan.simt.block) for word in (x | y << 32, z)]
            call("aclrtLaunchSIMTKernelWithHostArgs", function, *dims, plan.simt.dynamic_ub, *rest)
        else:
            call("aclrtLaunchKernelWithHostArgs", function, plan.block_dim, *rest)

    def _load_function(self) -> int:
        kernel, call = self._plan.kernel, self._runtime.call
        if kernel.loader == "file":
            binary = call("aclrtBinaryLoadFromFile", os.fsencode(kernel.path), kernel.options)
        else:
            image = Path(kernel.path).read_bytes()
            binary = call("aclrtBinaryLoadFromData", image, len(image), kernel.options)
        return call("aclrtBinaryGetFunction", binary, kernel.name.encode())

    def _relocated_block(self, memory: ReplayMemory) -> ctypes.Array[ctypes.c_char]:
        data = self._plan.block.data
        block = ctypes.create_string_buffer(data, len(data))
        for pointer in self._plan.pointers:
            if pointer.holder is None:
                _WORD.pack_into(block, pointer.place, memory.moved(pointer.target, pointer.target_region))
        for slot in self._plan.block.system_slots:
            _WORD.pack_into(block, slot.offset, self._runtime.call(SYSTEM_SLOT_CALLS[slot.kind]))
        return block


def main() -> None:
    folder = Path(sys.argv[1])
    try:
        report = _Replay(read_message(folder / PLAN_FILE, Plan), folder).run()
    except (MsdumpError, OSError) as error:
        report = Report(error=str(error))
    except (struct.error, OverflowError) as error:
        report = Report(error=f"the launch's record is damaged: {error}")
    write_message(folder / REPORT_FILE, report)
    # A runtime may wait at exit for a kernel that never ends.
    os._exit(0)


if __name__ == "__main__":
    main()

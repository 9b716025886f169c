"""Runs a launch on an engine, in a child process, so that nothing the kernel does can harm the caller."""

import struct
import subprocess
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from msdump._errors import CannotReplay, MsdumpError
from msdump._format import SIMT_PREFIX, ArgBlock, SystemSlot
from msdump._kernel.arguments import WORD
from msdump._replay.engines import Engine
from msdump._replay.execution import Execution, Variation
from msdump._replay.plan import PLAN_FILE, REPORT_FILE, Kernel, Plan, Pointer, Report
from msdump._store.launch import Argument, Launch

_MAX_TIMEOUT_MS = (1 << 31) - 1
_STDERR = 2


class DeviceExecutor:
    def __init__(
        self,
        launch: Launch,
        engine: Engine,
        kernel: Kernel,
        *,
        device: int,
        timeout: float,
        from_source: bool,
        debug: bool = False,
    ) -> None:
        record = launch._record
        assert record.block is not None
        assert record.dump is not None
        block = record.block
        # The runtime adds the SIMT prefix again. The vendor's build adds the FFTS slot, which no source declares.
        dropped = SIMT_PREFIX.size * bool(record.simt)
        dropped += WORD * (from_source and SystemSlot(dropped, "ffts") in block.system_slots)
        try:
            block = block.shifted(-dropped)
        except struct.error as error:
            raise CannotReplay(f"launch {launch.id} is damaged: {error}") from error
        pointers = [pointer for arg in launch._tensors if (pointer := _pointer_to(arg, dropped))]
        self._engine = engine
        self._debug = debug
        self._environment = engine.environment
        if record.simt and engine.name == "sim":
            self._environment = engine.environment | {"MSDUMP_SIM_SOC": launch._process.soc or "Ascend950"}
        self._plan = Plan(
            library=engine.library,
            device=device,
            capture=str(launch._blobs.root),
            kernel=kernel,
            block_dim=record.block_dim,
            attributes=record.attributes,
            simt=record.simt,
            block=block,
            pointers=pointers,
            regions=record.dump.regions,
            inverted=[],
            surroundings=0,
            timeout_ms=min(max(1, round(timeout * 1000)), _MAX_TIMEOUT_MS),
        )

    def run(self, folder: Path, variation: Variation) -> Execution:
        block = _with_padding(self._plan.block, variation.padding)
        plan = replace(self._plan, block=block, inverted=variation.inverted_ranges, surroundings=variation.surroundings)
        (folder / PLAN_FILE).write_bytes(msgspec.json.encode(plan))
        # What the kernel prints goes to stderr, because stdout may be JSON.
        child = subprocess.run(
            [sys.executable, "-m", "msdump._replay.worker", str(folder)],
            cwd=folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,
            check=False,
        )
        if not (folder / REPORT_FILE).exists():
            return Execution(folder, failure=f"the replay process ended with status {child.returncode}")
        report = msgspec.json.decode((folder / REPORT_FILE).read_bytes(), type=Report)
        if report.error is not None:
            raise MsdumpError(f"cannot replay on the {self._engine.name} engine: {report.error}")
        return Execution(folder, report.failure, report.stray_writes)


def _with_padding(block: ArgBlock, filler: int) -> ArgBlock:
    if not block.delimited:
        return block
    data = bytearray([filler]) * len(block.data)
    for param in block.params:
        for start, size in ((param.offset, param.size), (param.data_offset, param.data_size)):
            data[start : start + size] = block.data[start : start + size]
    return replace(block, data=bytes(data)) if filler else block


def _pointer_to(arg: Argument, dropped: int) -> Pointer | None:
    assert arg._region is not None
    holder, record = arg._holder, arg._record
    place = record.offset + (holder._record.data_at if holder else 0)
    if holder is None or holder.kind != "pointer":
        return Pointer(place - dropped, None, record.data_at, arg._region.address)
    return Pointer(place, holder._region.address, record.data_at, arg._region.address) if holder._region else None

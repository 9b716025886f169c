"""Runs a launch on an engine, in a child process, so that nothing the kernel does can harm the caller."""

import copy
import os
import struct
import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace

from msdump._arguments.allocations import Allocations
from msdump._arguments.block import WORD
from msdump._build.auto_sync import turned_off_by
from msdump._errors import CannotReplay, MsdumpError
from msdump._format import SIMT_PREFIX, ArgBlock, SystemSlot
from msdump._replay import debugger
from msdump._replay.addresses import restore_captured_addresses
from msdump._replay.engines import Engine
from msdump._replay.execution import Execution, Variation
from msdump._replay.observations import SUSPECTS_FILE, Observations
from msdump._replay.plan import (
    MAX_TIMEOUT_MS,
    PLAN_FILE,
    REPORT_FILE,
    Checks,
    Kernel,
    MemoryFile,
    Plan,
    Pointer,
    Report,
    Tensor,
    read_message,
    write_message,
)
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

_STDERR = 2
# What the worker may take to save the results, beyond the time that the kernel has after gdb has let go of it.
_COLLECTING_SECONDS = 10
# A brief run gets this time, and so many times that of the first run.
_BRIEF_MS = 10_000
_BRIEF_FACTOR = 20


class DeviceExecutor:
    def __init__(
        self,
        launch: StoredLaunch,
        engine: Engine,
        kernel: Kernel,
        *,
        device: int,
        timeout: float,
        from_source: bool,
        debug: bool = False,
        auto_sync: bool | None = None,
    ) -> None:
        if debug:
            debugger.require_debugger(engine)
        record = launch.record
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
        pointers = [pointer for arg in launch.tensors if (pointer := _pointer_to(arg, dropped))]
        allocations = Allocations(record.allocations)
        tensors = [_bounds_of(arg, allocations) for arg in launch.tensors]
        checks = Checks(tensors, kernel.auto_sync if auto_sync is None else auto_sync)
        self._launch = launch
        self._engine = engine
        self._debug = debug
        is_off_in_build = auto_sync is None and not kernel.auto_sync
        self.sync_turned_off_by = turned_off_by(Path(kernel.path).read_bytes()) if is_off_in_build else None
        # Only the first run is the user's. The others serve the checks.
        self._first: Execution | None = None
        self._environment = engine.environment
        if record.simt and engine.name == "sim":
            self._environment = engine.environment | {"MSDUMP_SIM_SOC": launch.process.soc or "Ascend950"}
        self.plan = Plan(
            library=engine.library,
            device=device,
            capture=str(launch.blobs.root),
            kernel=kernel,
            block_dim=record.block_dim,
            attributes=record.attributes,
            simt=record.simt,
            block=block,
            pointers=pointers,
            regions=record.dump.regions,
            inverted=[],
            surroundings=(0, 0),
            elsewhere=False,
            timeout_ms=min(max(1, round(timeout * 1000)), MAX_TIMEOUT_MS),
            checks=checks if engine.name == "sim" else None,
        )

    def run(self, folder: Path, variation: Variation) -> Execution:
        execution = self._run(folder, variation)
        self._first = self._first or execution
        return execution

    def with_auto_sync(self) -> "DeviceExecutor":
        assert self.plan.checks is not None
        other = copy.copy(self)
        other.plan = replace(self.plan, checks=replace(self.plan.checks, auto_sync=True))
        return other

    def _run(self, folder: Path, variation: Variation) -> Execution:
        block = _with_padding(self.plan.block, variation.padding)
        plan = replace(
            self.plan,
            block=block,
            inverted=variation.inverted_ranges,
            surroundings=(variation.in_front, variation.behind),
            elsewhere=variation.elsewhere,
        )
        debug = self._debug and self._first is None
        if variation.is_brief and self._first and self._first.device_ms is not None:
            plan.timeout_ms = min(plan.timeout_ms, _BRIEF_MS + round(_BRIEF_FACTOR * self._first.device_ms))
        if variation.suspects:
            (folder / SUSPECTS_FILE).write_bytes(variation.suspects)
        if plan.checks:
            plan.checks = replace(
                plan.checks,
                stale_byte=variation.stale_byte,
                stack_byte=variation.stack_byte,
                is_reversed=variation.is_reversed,
                sums_backwards=variation.sums_backwards,
                polls=variation.polls,
                follows_suspects=bool(variation.suspects),
                logs_instructions=variation.logs_instructions,
                question=variation.question,
                watched=variation.watched,
                debugger_parent=os.getpid() if debug else 0,
            )
        write_message(folder / PLAN_FILE, plan)
        try:
            status = self._run_worker(folder, debug)
        except subprocess.TimeoutExpired as expired:
            return Execution(folder, failure=f"the kernel was still running {expired.timeout:g} s after gdb ended")
        if not (folder / REPORT_FILE).exists():
            return Execution(folder, failure=f"the replay process ended with status {status}")
        report = read_message(folder / REPORT_FILE, Report)
        if report.error is not None:
            raise MsdumpError(f"cannot replay on the {self._engine.name} engine: {report.error}")
        observations = Observations(folder, Path(plan.kernel.path)) if plan.checks else None
        run = Execution(folder, report.failure, report.stray_writes, report.device_ms, observations, report.placements)
        if report.failure is None:
            run.memory = MemoryFile(folder, plan.regions)
            restore_captured_addresses(self._launch, run.memory, report.placements)
        return run

    def _run_worker(self, folder: Path, debug: bool) -> int:
        # What the kernel prints goes to stderr, because stdout may be JSON. Once is enough.
        with subprocess.Popen(
            [sys.executable, "-m", "msdump._replay.worker", str(folder)],
            cwd=folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=_STDERR if self._first is None else subprocess.DEVNULL,
            # Ctrl-C is then for gdb alone.
            start_new_session=debug,
        ) as worker:
            try:
                if debug:
                    debugger.debug(worker, folder, self.plan.kernel.name)
                return worker.wait(self.plan.timeout_ms / 1000 + _COLLECTING_SECONDS if debug else None)
            finally:
                worker.kill()


def _bounds_of(arg: StoredArgument, allocations: Allocations) -> Tensor:
    assert arg.region is not None
    address = arg.record.data_at
    home = allocations.find(address) if arg.cut else None
    reach = home.end - address if home else 0
    return Tensor(
        arg.label,
        address,
        arg.region.address,
        arg.nbytes,
        reach,
        is_workspace=not arg.may_be_output and arg.role == "workspace",
    )


def _with_padding(block: ArgBlock, filler: int) -> ArgBlock:
    if not block.delimited:
        return block
    data = bytearray([filler]) * len(block.data)
    for param in block.params:
        for start, size in ((param.offset, param.size), (param.data_offset, param.data_size)):
            data[start : start + size] = block.data[start : start + size]
    return replace(block, data=bytes(data)) if filler else block


def _pointer_to(arg: StoredArgument, dropped: int) -> Pointer | None:
    assert arg.region is not None
    holder, record = arg.holder, arg.record
    place = record.offset + (holder.record.data_at if holder else 0)
    if holder is None or holder.kind != "pointer":
        return Pointer(place - dropped, None, record.data_at, arg.region.address)
    return Pointer(place, holder.region.address, record.data_at, arg.region.address) if holder.region else None

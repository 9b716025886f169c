"""What can be learnt about a launch only from the waiting program: its stream, and what lies in device memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from msdump._acl.codes import STREAM_SYNC_TIMEOUT, describe_code, is_execution_error
from msdump._format import ArgBlock
from msdump._kernel.arguments import WORD, word_at
from msdump._kernel.regions import is_tensor
from msdump._mirror.raw_block import raw_block
from msdump._record import reasons
from msdump._record.conversation import CannotDump, Conversation, Extent, describe_result
from msdump._record.description import MAX_SEARCHED_BYTES, Description
from msdump._record.device_reader import DeviceReader
from msdump._record.protocol import Refusal
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess
from msdump._units import format_size

MAX_DEVICE_ARGS_BYTES = 1 << 20
_GLANCE_SECONDS = 0.005
MAX_PROBES = 1024
_REFUSALS = frozenset(Refusal)
# Where a process can have memory mapped. Other numbers are not worth asking about.
_ADDRESSES = range(1 << 32, 1 << 48)
# Addresses, and the counts and offsets of a list's descriptor. Floats side by side are almost never in here.
_POINTER_WORDS = range(1, 1 << 56)

# The pid, the device and the handle.
Stream = tuple[int, int | None, int]


def _may_hold_pointers(data: bytes) -> bool:
    return any(map(_POINTER_WORDS.__contains__, memoryview(data)[: len(data) // WORD * WORD].cast("Q")))


class Survey:
    def __init__(
        self,
        recording: Recording,
        process: TracedProcess,
        launch: OpenLaunch,
        talk: Conversation,
        reader: DeviceReader,
        stalled: set[Stream],
    ) -> None:
        self._recording = recording
        self._process = process
        self._launch = launch
        self._seen = launch.seen
        self._record = launch.record
        self._talk = talk
        self._reader = reader
        self._stalled = stalled
        self._stream = (process.record.pid, launch.record.device, launch.record.stream)

    def complete_arguments(self) -> Description:
        if self._seen.device_args:
            # The arguments themselves may still be on their way to the device.
            self.drain_earlier_work()
            self._fetch_device_args(self._seen.device_args.address, self._seen.device_args.size)
        if self._seen.block is None or self._launch.description is None:
            raise CannotDump(reasons.NO_ARGUMENTS)
        if self._discover_allocations(self._seen.block.data):
            self._describe(self._seen.block)
        self._find_size_record_in_device_tiling(self._seen.block)
        return self._launch.description

    def finish_synchronizing(self) -> int:
        status = self._reader.finish_synchronizing()
        (self._stalled.add if status == STREAM_SYNC_TIMEOUT else self._stalled.discard)(self._stream)
        return status

    def drain_earlier_work(self, wanted_next: Sequence[Extent] = ()) -> None:
        if self._record.synchronized:
            return
        timeout = self._recording.settings.dump.stream_timeout
        # A stream that has kept us waiting in vain is only glanced at, until it has drained.
        self._reader.start_synchronizing(_GLANCE_SECONDS if self._stream in self._stalled else timeout, wanted_next)
        status = self.finish_synchronizing()
        self._record.synchronized = status not in _REFUSALS
        if status == STREAM_SYNC_TIMEOUT:
            raise CannotDump(f"the stream's earlier work had not finished after {timeout:g} s (dump.stream_timeout)")
        if is_execution_error(status):
            self._record.notes.append(f"earlier work on this stream had failed with {describe_code(status)}")
        elif status == Refusal.GRAPH_CAPTURE:
            raise CannotDump(describe_result(status))
        elif status:
            raise CannotDump(f"waiting for the stream failed: {describe_result(status)}")

    def _fetch_device_args(self, address: int, size: int) -> None:
        if size > MAX_DEVICE_ARGS_BYTES:
            raise CannotDump(f"its argument block is over {format_size(MAX_DEVICE_ARGS_BYTES)}")
        self._seen.block = raw_block(self._reader.read(address, size))
        self._describe(self._seen.block)

    def _describe(self, block: ArgBlock) -> None:
        with self._recording.lock:
            self._launch.description = self._process.describer.describe(self._record, self._seen, block)

    def _discover_allocations(self, data: bytes) -> bool:
        """Asks the runtime about words that may point into memory whose allocation the hooks did not see."""
        memory = self._process.mirror.memory
        if not (self._recording.attached or memory.imports):
            return False
        words = dict.fromkeys(word_at(data, offset) for offset in range(0, len(data) - WORD + 1, WORD))
        discovered = False
        for word in islice((word for word in words if word in _ADDRESSES), MAX_PROBES):
            with self._recording.lock:
                known = word in memory.system_addresses or ((a := memory.allocations.find(word)) and word < a.end)
            if not known and (allocation := self._talk.allocation_at(word)):
                with self._recording.lock:
                    memory.allocations.add(allocation)
                    self._process.mirror.word_meanings.clear()
                discovered = True
        return discovered

    def _find_size_record_in_device_tiling(self, block: ArgBlock) -> None:
        """Until its index has been read, the launch has the thread's latest record, which may be another's."""
        sizes = self._seen.sizes
        tiling = next((arg for arg in self._record.args if arg.role == "tiling" and is_tensor(arg)), None)
        if sizes and sizes.dfx and tiling:
            self.drain_earlier_work()
            data = self._reader.read(tiling.data_at, min(tiling.data_size, MAX_SEARCHED_BYTES))
            found = sizes.index_in(data)
            self._seen.sizes = replace(sizes, latest_index=found[1] if found else None)
            self._describe(block)

    def follow_pointers_in_tensors(self, description: Description) -> bool:
        found = False
        for arg, size in description.tensors_to_search():
            data = self._reader.read(arg.data_at, size)
            if arg.role != "tiling" and not _may_hold_pointers(data):
                continue
            self._discover_allocations(data)
            with self._recording.lock:
                description.follow(arg, data)
                if arg.members:
                    found = True
                    description.settle()
        return found

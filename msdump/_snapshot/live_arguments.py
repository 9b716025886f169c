"""What can be learnt about a launch only from the waiting program: its stream, and what lies in device memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from msdump import _reasons as reasons
from msdump._acl.codes import STREAM_SYNC_TIMEOUT, describe_code, is_execution_error
from msdump._arguments.members import MAX_MEMBERS, words_of
from msdump._arguments.regions import is_tensor
from msdump._format import ArgBlock
from msdump._journal.conversation import CannotDump, Conversation, Extent
from msdump._journal.protocol import Refusal
from msdump._mirror.raw_block import raw_block
from msdump._record.description import Description
from msdump._record.recording import Recording
from msdump._record.traced_process import OpenLaunch, TracedProcess
from msdump._snapshot.device_reader import DeviceReader
from msdump._snapshot.pointer_search import FIRST_BYTES, PointerSearch

MAX_DEVICE_ARGS_BYTES = 1 << 20
_GLANCE_SECONDS = 0.005
# Each is a question to the runtime. Not every number that is asked about turns out to be an address.
MAX_PROBES = 2 * MAX_MEMBERS
_REFUSALS = frozenset(Refusal)
# Where a process can have memory mapped. Other numbers are not worth asking about.
_ADDRESSES = range(1 << 32, 1 << 48)

# The pid, the device and the handle.
Stream = tuple[int, int | None, int]


class LiveArguments:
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
        self._probed: set[int] = set()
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
            raise CannotDump(reasons.STREAM_TIMEOUT.given(amount=timeout))
        if is_execution_error(status):
            self._record.notes.append(f"earlier work on this stream had failed with {describe_code(status)}")
        elif status:
            raise CannotDump(reasons.STREAM_WAIT_FAILED.given(status=status))

    def _fetch_device_args(self, address: int, size: int) -> None:
        if size > MAX_DEVICE_ARGS_BYTES:
            raise CannotDump(reasons.LARGE_BLOCK.given(amount=MAX_DEVICE_ARGS_BYTES))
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
        words = (word for word in words_of(data) if word in _ADDRESSES and word not in self._probed)
        discovered = False
        for word in islice(words, MAX_PROBES - len(self._probed)):
            self._probed.add(word)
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
            data = self._reader.read(tiling.data_at, min(tiling.data_size, FIRST_BYTES))
            found = sizes.index_in(data)
            self._seen.sizes = replace(sizes, latest_index=found[1] if found else None)
            self._describe(block)

    def follow_pointers_in_tensors(self, description: Description) -> bool:
        def discover(data: bytes) -> bool:
            self._discover_allocations(data)
            return len(self._probed) < MAX_PROBES

        return PointerSearch(description, self._reader.read, self._recording.lock, discover).run()

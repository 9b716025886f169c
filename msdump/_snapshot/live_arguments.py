"""Finds the facts about a launch that lie in device memory, which can be read only while the program waits."""

from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace

from msdump import _reasons as reasons
from msdump._arguments.members import MAX_MEMBERS, words_of
from msdump._arguments.regions import is_tensor
from msdump._format import ArgBlock, ArgRecord
from msdump._journal.conversation import CannotDump, Conversation
from msdump._mirror.raw_block import raw_block
from msdump._record.description import Description
from msdump._record.open_launch import OpenLaunch
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.device_reader import DeviceReader
from msdump._snapshot.pointer_search import FIRST_BYTES, PointerSearch
from msdump._snapshot.staging import Staging

MAX_DEVICE_ARGS_BYTES = 1 << 20
_GLANCE_SECONDS = 0.005
# Each is a question to the runtime. Not every number that is asked about turns out to be an address.
MAX_PROBES = 2 * MAX_MEMBERS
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
        staging: Staging,
        stalled: set[Stream],
    ) -> None:
        self.process = process
        self.launch = launch
        self.talk = talk
        self.reader = DeviceReader(talk, staging)
        # By a synchronise, and by watching for a mark.
        self.is_drained = self.has_awaited_stream = False
        self.has_read_size_record_index = False
        self._recording = recording
        self._seen = launch.seen
        self._record = launch.record
        self._stalled = stalled
        self._probed: set[int] = set()
        self._stream = (process.record.pid, launch.record.device, launch.record.stream)

    def close(self) -> None:
        self.reader.close()

    def patience(self, seconds: float) -> float:
        """Returns how long to wait.

        A stream that has already timed out gets only a very short wait, until it has drained.
        """
        return _GLANCE_SECONDS if self._stream in self._stalled else seconds

    def note_stalling(self, *, is_stalled: bool) -> None:
        (self._stalled.add if is_stalled else self._stalled.discard)(self._stream)

    def complete_arguments(self, await_stream: Callable[[], None] | None) -> None:
        """Without `await_stream`, arguments on the device may be read too early.

        The queued copies reveal that later.
        """
        if self._seen.device_args:
            if await_stream:
                await_stream()
            self._fetch_device_args(self._seen.device_args.address, self._seen.device_args.size)
        if self._seen.block is None or self.launch.description is None:
            raise CannotDump(reasons.NO_ARGUMENTS)
        if self._discover_allocations(self._seen.block.data):
            self._describe(self._seen.block)
        if await_stream:
            self._find_size_record_in_device_tiling(self._seen.block, await_stream)

    def _fetch_device_args(self, address: int, size: int) -> None:
        if size > MAX_DEVICE_ARGS_BYTES:
            raise CannotDump(reasons.LARGE_BLOCK.given(amount=MAX_DEVICE_ARGS_BYTES))
        self._seen.block = raw_block(self.reader.read(address, size))
        self._describe(self._seen.block)

    def _describe(self, block: ArgBlock) -> None:
        with self._recording.lock:
            self.launch.description = self.process.describer.describe(self._record, self._seen, block)

    def _discover_allocations(self, data: bytes) -> bool:
        """Asks the runtime about words that may point into memory whose allocation the hooks did not see."""
        memory = self.process.mirror.memory
        if not (self._recording.attached or memory.imports):
            return False
        words = (word for word in words_of(data) if word in _ADDRESSES and word not in self._probed)
        discovered = False
        for word in islice(words, MAX_PROBES - len(self._probed)):
            self._probed.add(word)
            with self._recording.lock:
                known = word in memory.system_addresses or ((a := memory.allocations.find(word)) and word < a.end)
            if not known and (allocation := self.talk.allocation_at(word)):
                with self._recording.lock:
                    memory.allocations.add(allocation)
                discovered = True
        return discovered

    def _find_size_record_in_device_tiling(self, block: ArgBlock, await_stream: Callable[[], None]) -> None:
        """Until its index has been read, the launch uses the thread's latest size record, which may be for another
        launch.
        """
        sizes = self._seen.sizes
        tiling = next((arg for arg in self._record.args if arg.role == "tiling" and is_tensor(arg)), None)
        if sizes and sizes.find_recent and tiling:
            await_stream()
            self.has_read_size_record_index = True
            data = self.reader.read(tiling.data_at, min(tiling.data_size, FIRST_BYTES))
            with self._recording.lock:
                found = sizes.index_in(data)
            self._seen.sizes = replace(sizes, latest_index=found[1] if found else None)
            self._describe(block)

    def follow_pointers_in_tensors(self, await_stream: Callable[[bool], None] = lambda _is_needed: None) -> bool:
        """`await_stream` is called before each read, with whether some tensor is known to hold pointers."""
        description = self.launch.description
        assert description is not None
        is_needed = any(is_tensor(arg) and _is_table(arg, description) for arg in self._record.args)

        def read(address: int, size: int) -> bytes:
            await_stream(is_needed)
            return self.reader.read(address, size)

        def discover(data: bytes) -> bool:
            self._discover_allocations(data)
            return len(self._probed) < MAX_PROBES

        return PointerSearch(description, read, self._recording.lock, discover).run()


def _is_table(arg: ArgRecord, description: Description) -> bool:
    return bool(description.declared_pointers(arg)) or (arg.role != "tiling" and description.is_known_holder(arg))

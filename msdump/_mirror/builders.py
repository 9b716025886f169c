"""The rt layer's two older ways of putting an argument block together."""

from dataclasses import dataclass, field

from msdump._arguments.block import WORD
from msdump._format import Allocation


@dataclass
class LaunchArgsBlock:
    """From rtCreateLaunchArgs. The bytes are in the program's buffer, and are read at the launch."""

    buffer: Allocation
    slots_size: int
    pairs: list[tuple[int, int]] = field(default_factory=list)
    _slot: int = 0
    _payloads_size: int = 0

    @property
    def on_device(self) -> bool:
        """The runtime copies the buffer to the device only once it holds host data."""
        return not self.pairs

    def append_address(self) -> None:
        self._slot += WORD

    def append_payload(self, size: int) -> None:
        self.pairs.append((self._slot, self.slots_size + self._payloads_size))
        self._slot += WORD
        self._payloads_size += size

    def reset(self) -> None:
        self.pairs, self._slot, self._payloads_size = [], 0, 0


@dataclass
class StagedLaunch:
    """What one thread has given rtConfigureCall and rtSetupArgument."""

    blocks: int = 0
    stream: int = 0
    data: bytearray = field(default_factory=bytearray)

    def add_argument(self, offset: int, value: bytes) -> None:
        self.data += bytes(max(0, offset - len(self.data)))
        self.data[offset : offset + len(value)] = value

"""Sends new settings to a recorder that is already in a process."""

import json
import os
import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msdump._journal.agent_setup import QUEUE_SYMBOLS
from msdump._journal.protocol import MAILBOX

MARKER = b"msdump mailbox 1"
# The marker, the build, the number of hooked functions and the offer. The settings follow.
HEADER = struct.Struct("<" + "".join(field.format for field in MAILBOX.fields[:-1]))
_OFFER = struct.Struct("<Q")
_RECORDER_DATA = re.compile(rb"^(\w+)-(\w+) rw.*/libmsdump_recorder\.so(?: \(deleted\))?$", re.MULTILINE)


def build_of(setup: dict[str, Any]) -> int:
    """Returns a number that identifies this build's recorder and call table.

    The number is never 0, and it is odd if the task queue is hooked.
    """
    calls = {symbol: call for symbol, call in setup["calls"].items() if symbol not in QUEUE_SYMBOLS}
    tables = json.dumps([calls, setup["services"]]).encode()
    return 2 * (1 + zlib.crc32(tables + Path(setup["recorder"]).read_bytes())) + int(calls != setup["calls"])


@dataclass(frozen=True)
class Mailbox:
    # Of /proc/PID/mem, which stays with one program even if its pid passes to another.
    memory: int
    address: int
    build: int
    hooked_functions: int
    settings: bytes

    @property
    def follows_queue(self) -> bool:
        return self.build % 2 == 1

    def is_of_build(self, setup: dict[str, Any]) -> bool:
        return self.build // 2 == build_of(setup) // 2

    def offer(self, settings: bytes, attachment: int) -> None:
        """Writes the settings. The recorder reads them at the program's next call."""
        offer_at = self.address + HEADER.size - _OFFER.size
        os.pwrite(self.memory, _OFFER.pack(0), offer_at)
        os.pwrite(self.memory, settings, self.address + HEADER.size)
        os.pwrite(self.memory, _OFFER.pack(attachment), offer_at)


def find_mailbox(maps: bytes, memory: int) -> Mailbox | None:
    """Returns None if the process has no hooks."""
    for mapping in _RECORDER_DATA.finditer(maps):
        start, end = (int(bound, 16) for bound in mapping.groups())
        data = os.pread(memory, end - start, start)
        if (offset := data.find(MARKER)) >= 0:
            _, build, hooked_functions, _ = HEADER.unpack_from(data, offset)
            if build:
                return Mailbox(memory, start + offset, build, hooked_functions, data[offset + HEADER.size :])
    return None

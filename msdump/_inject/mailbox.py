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
# The marker, the build, the number of hooked functions, whether they include the task queue, and the offer.
# The settings follow.
HEADER = struct.Struct("<" + "".join(field.format for field in MAILBOX.fields[:-1]))
_OFFER = struct.Struct("<Q")
_RECORDER_DATA = re.compile(rb"^(\w+)-(\w+) rw.*/libmsdump_recorder\.so(?: \(deleted\))?$", re.MULTILINE)


def build_of(setup: dict[str, Any]) -> int:
    """Returns a number that identifies this build's recorder and call table. It is never 0."""
    calls = {symbol: call for symbol, call in setup["calls"].items() if symbol not in QUEUE_SYMBOLS}
    tables = json.dumps([calls, setup["services"]]).encode()
    return 1 + zlib.crc32(tables + Path(setup["recorder"]).read_bytes())


@dataclass(frozen=True)
class Mailbox:
    # Of /proc/PID/mem, which stays with one program even if its pid passes to another.
    memory: int
    address: int
    build: int
    hooked_functions: int
    follows_queue: bool
    settings: bytes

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
            _, build, hooked_functions, follows_queue, _ = HEADER.unpack_from(data, offset)
            if build:
                settings = data[offset + HEADER.size :]
                return Mailbox(memory, start + offset, build, hooked_functions, bool(follows_queue), settings)
    return None

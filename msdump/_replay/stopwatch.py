"""Times what runs on a stream, with the runtime's events."""

import struct
from contextlib import suppress

from msdump._acl.runtime import Runtime
from msdump._errors import MsdumpError


class Stopwatch:
    """Starts when it is made. A runtime that refuses an event gives no time, and the replay goes on."""

    def __init__(self, runtime: Runtime, stream: int) -> None:
        self._call = runtime.call
        self._stream = stream
        self._events: list[int] = []
        with suppress(MsdumpError):
            self._events = [self._call("aclrtCreateEvent") for _ in ("start", "end")]
        self._record(0)

    def stop(self) -> None:
        self._record(1)

    def milliseconds(self) -> float | None:
        """Call it once, after the stream has been synchronized."""
        with suppress(MsdumpError):
            if self._events:
                bits = self._call("aclrtEventElapsedTime", *self._events)
                for event in self._events:
                    self._call("aclrtDestroyEvent", event)
                return float(struct.unpack("<f", struct.pack("<I", bits))[0])
        return None

    def _record(self, which: int) -> None:
        with suppress(MsdumpError):
            if self._events:
                self._call("aclrtRecordEvent", self._events[which], self._stream)

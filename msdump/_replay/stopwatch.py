"""Times what runs on a stream, with the runtime's events."""

import ctypes


class Stopwatch:
    """Starts when it is made. A runtime that refuses an event gives no time, and the replay goes on."""

    def __init__(self, library: str, stream: int) -> None:
        self._library = ctypes.CDLL(library)
        self._stream = ctypes.c_void_p(stream)
        self._start, self._end = ctypes.c_void_p(), ctypes.c_void_p()
        self._works = True
        for event in (self._start, self._end):
            self._call("aclrtCreateEvent", ctypes.byref(event))
        self._call("aclrtRecordEvent", self._start, self._stream)

    def stop(self) -> None:
        self._call("aclrtRecordEvent", self._end, self._stream)

    def milliseconds(self) -> float | None:
        """Call it once, after the stream has been synchronized."""
        elapsed = ctypes.c_float()
        self._call("aclrtEventElapsedTime", ctypes.byref(elapsed), self._start, self._end)
        for event in (self._start, self._end):
            self._call("aclrtDestroyEvent", event)
        return elapsed.value if self._works else None

    def _call(self, name: str, *arguments: object) -> None:
        self._works = self._works and hasattr(self._library, name) and getattr(self._library, name)(*arguments) == 0

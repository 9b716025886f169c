"""The memory that device bytes pass through. All processes and threads share it, so its size is fixed."""

import mmap
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from msdump import _reasons as reasons
from msdump._format import CHUNK_BYTES
from msdump._journal.conversation import Buffer, CannotDump
from msdump._journal.protocol import STAGING_BYTES
from msdump._snapshot.memory_file import create_memory_file

# A bay has room for three chunks: one is filled, while another is hashed and the third is written.
_BAY_BYTES = 3 * CHUNK_BYTES
_BAYS = 3
# The rest is trays. One takes all the tensors of a small launch at once.
TRAY_BYTES = 1 << 20

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 5
# A process that is stopped in the middle of a copy keeps its bay, and must not hold up the others for ever.
_SECONDS_BEFORE_GIVING_UP = 60


class Staging:
    """The memory is a memfd, so a small /dev/shm does not limit it.

    It is created on first use, and its pages are allocated when they are touched.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._memory: mmap.mmap | None = None
        self._descriptor = -1
        self._bays: queue.LifoQueue[Buffer] = queue.LifoQueue()
        self._trays: list[Buffer] = []
        self._last_leased = 0.0

    @contextmanager
    def lease(self, while_waiting: Callable[[], None] = lambda: None) -> Iterator[Buffer]:
        """Lends a large buffer (a bay).

        Never hold a bay while waiting for a stream, whose work may depend on a thread that needs a bay.
        """
        self._create()
        while True:
            try:
                bay = self._bays.get(timeout=_SECONDS_BETWEEN_SIGNS_OF_LIFE)
                break
            except queue.Empty:
                if time.monotonic() - self._last_leased > _SECONDS_BEFORE_GIVING_UP:
                    raise CannotDump(reasons.NO_BUFFER) from None
                while_waiting()
        self._last_leased = time.monotonic()
        try:
            yield bay
        finally:
            self._bays.put(bay)

    def take_tray(self) -> Buffer | None:
        """Takes a small buffer (a tray), if one is free. Nobody waits for a tray, so it may be held for a long time."""
        self._create()
        try:
            return self._trays.pop()
        except IndexError:
            return None

    def return_tray(self, tray: Buffer) -> None:
        self._trays.append(tray)

    def close(self) -> None:
        if self._memory is not None:
            # A process that lives on keeps its mapping, but need not keep the pages.
            with suppress(OSError):
                self._memory.madvise(mmap.MADV_REMOVE)
            os.close(self._descriptor)

    def _create(self) -> None:
        with self._lock:
            if self._memory is not None:
                return
            descriptor = create_memory_file("msdump-staging")
            try:
                os.ftruncate(descriptor, STAGING_BYTES)
                self._memory = mmap.mmap(descriptor, STAGING_BYTES)
            except OSError:
                os.close(descriptor)
                raise
            self._descriptor = descriptor
            view, first_tray = memoryview(self._memory), _BAYS * _BAY_BYTES
            for at in range(0, first_tray, _BAY_BYTES):
                self._bays.put(Buffer(descriptor, at, view[at : at + _BAY_BYTES]))
            for at in range(first_tray, STAGING_BYTES, TRAY_BYTES):
                self._trays.append(Buffer(descriptor, at, view[at : at + TRAY_BYTES]))

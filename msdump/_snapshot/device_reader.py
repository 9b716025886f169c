"""Reads one launch's device memory in as few exchanges with its thread as possible."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from msdump._journal.conversation import MAX_COPIES, Buffer, Conversation, Extent, TargetGone
from msdump._snapshot.staging import TRAY_BYTES, Staging


class DeviceReader:
    """Small extents are copied together with a synchronise, into a small buffer (a tray).

    Larger extents stream through a large buffer (a bay).
    """

    def __init__(self, talk: Conversation, staging: Staging) -> None:
        self._talk = talk
        self._staging = staging
        self._tray: Buffer | None = None
        self._ordered: Sequence[Extent] = ()
        self._fetched: dict[Extent, memoryview] = {}

    def start_synchronizing(self, seconds: float, wanted_next: Sequence[Extent] = ()) -> None:
        self._fetched = {}
        fits = 0 < len(wanted_next) <= MAX_COPIES and sum(size for _, size in wanted_next) <= TRAY_BYTES
        if fits and self._tray is None:
            self._tray = self._staging.take_tray()
        self._ordered = [extent for extent in wanted_next if extent[1]] if fits and self._tray else ()
        self._talk.order_copies(self._tray if self._ordered else None, self._ordered, seconds)

    def finish_synchronizing(self) -> int:
        results = self._talk.results()
        # After a failure nothing counts as fetched, so whoever needs the bytes meets it again.
        if self._tray and not results[-1]:
            at = 0
            for extent in self._ordered:
                self._fetched[extent] = self._tray.view[at : (at := at + extent[1])]
        return results[0]

    def fetched(self, extents: Sequence[Extent]) -> list[memoryview] | None:
        """Returns the bytes of each extent, if all were copied with the last synchronise."""
        try:
            return [self._fetched[extent] for extent in extents]
        except KeyError:
            return None

    def read(self, address: int, size: int) -> bytes:
        for (start, length), data in self._fetched.items():
            if start <= address and address + size <= start + length:
                return bytes(data[address - start : address - start + size])
        with self.chunks([(address, size)]) as chunks:
            return b"".join(map(bytes, chunks))

    @contextmanager
    def chunks(self, extents: Sequence[Extent]) -> Iterator[Iterator[memoryview]]:
        with self._staging.lease(self._talk.keep_waiting) as bay, closing(self._talk.read_each(bay, extents)) as each:
            yield each

    def close(self) -> None:
        if self._tray:
            with suppress(TargetGone):
                self._talk.results()
            self._staging.return_tray(self._tray)

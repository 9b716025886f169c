"""Stores chunks so that another thread writes the earlier ones while the later ones are hashed."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from msdump._format import Content
from msdump._store.blobs import Blobs, content_hash
from msdump._store.pack_writer import Chunks, Pack, fills_a_write

# Past this size, chunks are stored at once, so that a batch fits into one pack.
_MAX_BYTES = 256 << 20


def put_each(blobs: Blobs, chunks: Iterable[memoryview]) -> Generator[tuple[str, int], None, None]:
    """Yields each chunk's name and the bytes newly written. A chunk must stay valid until the next one is hashed."""
    with ThreadPoolExecutor(1) as writing_thread:
        running: Future[tuple[str, int]] | None = None
        for chunk in chunks:
            name = content_hash(chunk)
            if running:
                yield running.result()
            running = writing_thread.submit(blobs.put, chunk, name)
        if running:
            yield running.result()


class BlobBatch:
    """The chunks of many launches. It stands in for `Blobs`, but they are stored only when `finish` returns True.

    The bytes of a chunk must stay unchanged until then.
    """

    def __init__(self, blobs: Blobs) -> None:
        # `put_many` has reported these bytes as written, but no index lists them.
        self.unlisted_bytes = 0
        self._blobs = blobs
        self._writing_thread = ThreadPoolExecutor(1)
        self._chunks: Chunks = {}
        self._unwritten: Chunks = {}
        self._unwritten_bytes = 0
        self._writes: list[Future[None]] = []
        self._loan = ExitStack()
        self._pack: Pack | None = None

    def holds(self, name: str) -> bool:
        return name in self._chunks or self._blobs.holds(name)

    def put_many(self, chunks: Sequence[bytes | memoryview]) -> tuple[list[str], int]:
        if self.unlisted_bytes + sum(map(len, chunks)) > _MAX_BYTES:
            return self._blobs.put_many(chunks)
        names, earlier = list(map(content_hash, chunks)), self.unlisted_bytes
        for name, chunk in zip(names, chunks, strict=True):
            if name not in self._chunks and not self._blobs.holds(name):
                self._pack = self._pack or self._loan.enter_context(self._blobs.writer.lending(_MAX_BYTES))
                self._chunks[name] = self._unwritten[name] = chunk
                self._unwritten_bytes += len(chunk)
                self.unlisted_bytes += len(chunk)
                if fills_a_write(len(self._unwritten), self._unwritten_bytes):
                    self._writes.append(self._writing_thread.submit(self._pack.write, self._unwritten))
                    self._unwritten, self._unwritten_bytes = {}, 0
        return names, self.unlisted_bytes - earlier

    def finish(self) -> bool:
        """After it has returned False, `salvage` stores what the disk still takes."""
        if self._pack is None:
            return True
        with self._loan:
            self._writing_thread.shutdown()
            try:
                for write in self._writes:
                    write.result()
                if self._unwritten:
                    self._pack.write(self._unwritten)
                self.unlisted_bytes -= self._blobs.writer.list_blobs(self._pack)
            except OSError:
                return False
        self._blobs.remember(self._chunks)
        return True

    def salvage(self, contents: Iterable[Content]) -> None:
        """Stores the chunks of these contents now, or raises OSError."""
        names = (name for content in contents for name in content.blobs)
        self.unlisted_bytes -= self._blobs.put_many([self._chunks[name] for name in names if name in self._chunks])[1]

"""Stores chunks so that another thread writes the earlier ones while the later ones are hashed."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from msdump._format import Content
from msdump._store.blobs import Blobs, content_hash
from msdump._store.pack_writer import Chunks, Pack, fills_a_write

# Past this size, chunks are stored at once, so that a batch fits into one pack.
_MAX_BATCH_BYTES = 256 << 20

_Job = Callable[[], Any]


@contextmanager
def _writing_thread() -> Iterator[Callable[[_Job], _Job]]:
    """Gives a function that starts a job, and returns the call that waits for the job's result."""
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(int)
        except RuntimeError:
            # The program may have used up a container's threads. A job then runs when its result is needed.
            has_thread = False
        else:
            has_thread = True
        yield lambda job: pool.submit(job).result if has_thread else job


def put_each(blobs: Blobs, chunks: Iterable[memoryview]) -> Generator[tuple[str, int], None, None]:
    """Yields each chunk's name and the bytes newly written. A chunk must stay valid while the next one is hashed."""
    with _writing_thread() as start:
        await_write = None
        for chunk in chunks:
            # The next write is queued first, so that the thread does not idle between two writes.
            await_earlier, await_write = await_write, start(partial(blobs.put, chunk, content_hash(chunk)))
            if await_earlier:
                yield await_earlier()
        if await_write:
            yield await_write()


class BlobBatch:
    """The chunks of many launches. It stands in for `Blobs`, but a chunk may not be stored until `finish` returns.

    The bytes of a chunk must stay unchanged until then.
    """

    def __init__(self, blobs: Blobs) -> None:
        # The bytes that `put_many` has reported as written, and that the disk does not hold for certain.
        self.promised_bytes = 0
        self._blobs = blobs
        self._chunks: Chunks = {}
        self._unwritten: Chunks = {}
        self._unwritten_bytes = 0
        self._writes: list[_Job] = []
        self._has_failed = False
        self._resources = ExitStack()
        self._pack: Pack | None = None
        self._start: Callable[[_Job], _Job] | None = None

    def holds(self, name: str) -> bool:
        return name in self._chunks or self._blobs.holds(name)

    def put_many(self, chunks: Sequence[bytes | memoryview]) -> tuple[list[str], int]:
        names, written = list(map(content_hash, chunks)), 0
        for name, chunk in zip(names, chunks, strict=True):
            if name in self._chunks or self._blobs.holds(name):
                continue
            if self.promised_bytes + len(chunk) > _MAX_BATCH_BYTES:
                written += self._blobs.put(chunk, name)[1]
            else:
                self._add(name, chunk)
                written += len(chunk)
        return names, written

    def finish(self) -> bool:
        """Returns whether every chunk is stored. If not, `salvage` stores what the disk still takes."""
        if (pack := self._pack) is None:
            return True
        with self._resources:
            try:
                for await_write in self._writes:
                    await_write()
                self._write(pack, self._unwritten)
                self._blobs.writer.list_blobs(pack)
            except OSError:
                return False
            finally:
                # A chunk that another batch has listed first still takes room here.
                self.promised_bytes -= pack.kept_bytes
        self._blobs.remember(self._chunks)
        return True

    def salvage(self, contents: Iterable[Content]) -> None:
        """Stores the chunks of these contents now, or raises OSError."""
        names = (name for content in contents for name in content.blobs)
        self.promised_bytes -= self._blobs.put_many([self._chunks[name] for name in names if name in self._chunks])[1]

    def _add(self, name: str, chunk: bytes | memoryview) -> None:
        self._pack = self._pack or self._resources.enter_context(self._blobs.writer.lending(_MAX_BATCH_BYTES))
        self._chunks[name] = self._unwritten[name] = chunk
        self._unwritten_bytes += len(chunk)
        self.promised_bytes += len(chunk)
        if fills_a_write(len(self._unwritten), self._unwritten_bytes):
            self._start = self._start or self._resources.enter_context(_writing_thread())
            self._writes.append(self._start(partial(self._write, self._pack, self._unwritten)))
            self._unwritten, self._unwritten_bytes = {}, 0

    def _write(self, pack: Pack, chunks: Chunks) -> None:
        if self._has_failed or not chunks:
            return
        try:
            pack.write(chunks)
        except OSError:
            # The records of other processes need the room now.
            self._has_failed = True
            pack.drop_unlisted()
            raise

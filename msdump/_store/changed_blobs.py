"""A capture's blobs, with the chunks that a change has made held in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

from msdump._format import CHUNK_BYTES, Content
from msdump._store.blobs import Blobs, content_hash


class ChangedBlobs(Blobs):
    def __init__(self, earlier: Blobs, in_use: Iterable[Content]) -> None:
        """Keeps only the earlier changes that are still in use, so that a loop of changes does not use ever more
        memory.
        """
        super().__init__(earlier.root)
        self.captured: Blobs = earlier.captured if isinstance(earlier, ChangedBlobs) else earlier
        held = earlier.held if isinstance(earlier, ChangedBlobs) else {}
        self.held: dict[str, bytes] = {name: held[name] for each in in_use for name in each.blobs if name in held}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a context needs the changes too."""
        return ChangedBlobs, (self.captured, ()), {"held": self.held}

    def hold(self, data: bytes) -> Content:
        starts = range(0, len(data), CHUNK_BYTES)
        return Content(len(data), [self._hold_chunk(data[start : start + CHUNK_BYTES]) for start in starts])

    def patched(self, content: Content, start: int, data: bytes) -> Content:
        names = list(content.blobs)
        for index, offset, length, size in _chunk_parts(content, start, len(data)):
            chunk = bytearray().join(self.read(content, index * CHUNK_BYTES, size))
            done = index * CHUNK_BYTES + offset - start
            chunk[offset : offset + length] = data[done : done + length]
            names[index] = self._hold_chunk(bytes(chunk))
        return Content(content.size, names)

    def read(self, content: Content, start: int = 0, size: int | None = None) -> Iterator[memoryview]:
        if self.held.keys().isdisjoint(content.blobs):
            yield from self.captured.read(content, start, size)
            return
        for index, offset, length, whole in _chunk_parts(
            content, start, content.size - start if size is None else size
        ):
            if (name := content.blobs[index]) in self.held:
                yield memoryview(self.held[name])[offset : offset + length]
            else:
                yield from self.captured.read(Content(whole, [name]), offset, length)

    def _hold_chunk(self, chunk: bytes) -> str:
        self.held[name := content_hash(chunk)] = chunk
        return name


def put_chunks(blobs: Blobs, chunks: Iterable[bytes | memoryview]) -> Content:
    stored = [(blobs.put(chunk)[0], len(chunk)) for chunk in chunks]
    return Content(sum(size for _, size in stored), [name for name, _ in stored])


def _chunk_parts(content: Content, start: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """For each chunk that the bytes touch: its index, their offset and length in it, and its own size."""
    end = start + size
    while start < end:
        index, offset = divmod(start, CHUNK_BYTES)
        length = min(CHUNK_BYTES - offset, end - start)
        yield index, offset, length, min(CHUNK_BYTES, content.size - index * CHUNK_BYTES)
        start += length

"""Device memory at one moment, whether it is read from the device or from copies."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msdump._journal.conversation import Extent


class Memory(Protocol):
    def fetched(self, extents: Sequence[Extent]) -> list[memoryview] | None:
        """Returns the bytes of each extent, if all are already on the host."""

    def chunks(self, extents: Sequence[Extent]) -> AbstractContextManager[Iterator[memoryview]]:
        """Each chunk stays valid while the next one is in use."""

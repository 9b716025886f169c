"""The size records that came with a process's recent launches. A later launch's tiling may name one."""

from collections import deque
from collections.abc import Sequence

from msdump._arguments.size_records import INDEX_MARK, SizeRecords, read_size_records

_MAX_RECORDS = 4096


class SizeHistory:
    def __init__(self) -> None:
        self._records: dict[int, Sequence[int]] = {}
        # Few are ever named again, so they are read only when one may be.
        self._unread: deque[bytes] = deque(maxlen=_MAX_RECORDS)
        self.note = self._unread.append

    def with_earlier(self, carried: bytes) -> SizeRecords | None:
        sizes = read_size_records(carried)
        self._read_all()
        self._remember(sizes)
        sizes.dfx = self._records
        return sizes if sizes.dfx or sizes.exception else None

    def is_needed_by(self, arguments: bytes, carried: bytes) -> bool:
        """Whether a launch names a record that it does not carry."""
        if (mark := arguments.find(INDEX_MARK, len(INDEX_MARK))) < 0:
            return False
        index = arguments[mark - len(INDEX_MARK) : mark + len(INDEX_MARK)]
        if carried.startswith(index) and arguments.rfind(INDEX_MARK) == mark:
            return False
        self._read_all()
        own = read_size_records(carried).dfx
        return any(each not in own for _, each in SizeRecords(self._records).indexes_in(arguments))

    def _read_all(self) -> None:
        while self._unread:
            self._remember(read_size_records(self._unread.popleft()))

    def _remember(self, sizes: SizeRecords) -> None:
        self._records |= sizes.dfx
        while len(self._records) > _MAX_RECORDS:
            del self._records[next(iter(self._records))]

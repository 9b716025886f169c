"""The size records that came with a process's recent launches. A later launch's tiling may name one."""

from collections import deque
from collections.abc import Sequence

from msdump._arguments.size_records import INDEX_BYTES, INDEX_MARK, SizeRecords, read_size_records

_MAX_RECORDS = 4096
_MARK_AT = INDEX_BYTES - len(INDEX_MARK)


class SizeHistory:
    def __init__(self) -> None:
        self._records: dict[int, Sequence[int]] = {}
        # Few are ever named again, so they are read only when one may be.
        self._unread: deque[bytes] = deque(maxlen=_MAX_RECORDS)

    def with_earlier(self, carried: bytes) -> SizeRecords | None:
        sizes = read_size_records(carried)
        self._read_all()
        self._remember(sizes)
        sizes.dfx = self._records
        return sizes if sizes.dfx or sizes.exception else None

    def take_if_enough(self, carried: bytes, arguments: bytes) -> bool:
        """Remembers a launch's records, unless its arguments name an earlier one, which it does not carry."""
        start = arguments.rfind(INDEX_MARK) - _MARK_AT
        # Nearly every launch has no index, or one that names the first record that it carries.
        if start >= 0 and (
            carried[:INDEX_BYTES] != arguments[start : start + INDEX_BYTES]
            or arguments.find(INDEX_MARK) < start + _MARK_AT
        ):
            self._read_all()
            own = read_size_records(carried).dfx
            if any(index not in own for _, index in SizeRecords(self._records).indexes_in(arguments)):
                return False
        if carried:
            self._unread.append(carried)
        return True

    def _read_all(self) -> None:
        while self._unread:
            self._remember(read_size_records(self._unread.popleft()))

    def _remember(self, sizes: SizeRecords) -> None:
        self._records |= sizes.dfx
        while len(self._records) > _MAX_RECORDS:
            del self._records[next(iter(self._records))]

"""The size records that came with a process's recent launches. A later launch's tiling may name one."""

from collections import OrderedDict, deque
from collections.abc import Sequence

from msdump._arguments.size_records import INDEX_BYTES, INDEX_MARK, SizeRecords, has_dfx_record, read_size_records

_MAX_RECORDS = 4096
_MARK_AT = INDEX_BYTES - len(INDEX_MARK)


class SizeHistory:
    def __init__(self) -> None:
        self._records: OrderedDict[int, Sequence[int]] = OrderedDict()
        # Few are ever named again, so they are read only when one may be.
        self._unread: deque[bytes] = deque(maxlen=_MAX_RECORDS)

    def with_earlier(self, carried: bytes) -> SizeRecords | None:
        """A search in the result may change the history, and so needs the recording's lock."""
        if has_dfx_record(carried):
            self._unread.append(carried)
        sizes = read_size_records(carried)
        if self._unread or self._records:
            sizes.find_recent = self._find
        return sizes if sizes.find_recent or sizes.exception else None

    def take_if_enough(self, carried: bytes, arguments: bytes) -> bool:
        """Remembers a launch's records, unless its arguments name an earlier one, which it does not carry."""
        start = arguments.rfind(INDEX_MARK) - _MARK_AT
        # Nearly every launch has no index, or one that names the first record that it carries.
        if start >= 0 and (
            carried[:INDEX_BYTES] != arguments[start : start + INDEX_BYTES]
            or arguments.find(INDEX_MARK) < start + _MARK_AT
        ):
            sizes = read_size_records(carried)
            sizes.find_recent = self._find
            if any(index not in sizes.dfx for _, index in sizes.indexes_in(arguments)):
                return False
        if has_dfx_record(carried):
            self._unread.append(carried)
        return True

    def _find(self, index: int) -> Sequence[int] | None:
        while self._unread:
            self._records.update(read_size_records(self._unread.popleft()).dfx)
        while len(self._records) > _MAX_RECORDS:
            self._records.popitem(last=False)
        return self._records.get(index)

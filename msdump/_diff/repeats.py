"""Avoids a full comparison for launches that repeat a pair that was already found to be equal."""

from dataclasses import dataclass

from msdump._format import ArgRecord
from msdump._store.launch import StoredLaunch

_MAX_REMEMBERED = 4096


@dataclass
class EqualPair:
    args: tuple[list[ArgRecord], list[ArgRecord]]
    gap: str | None


class EqualPairs:
    """Launches that repeat one record share its list of arguments, and differ only in their blocks and block counts."""

    def __init__(self) -> None:
        # By the lists' ids, which stay theirs while the pair holds them.
        self._pairs: dict[tuple[int, int], EqualPair] = {}

    def add(self, a: StoredLaunch, b: StoredLaunch, gap: str | None) -> None:
        # A signature reads each block anew.
        if a.dumped or b.dumped or a.signature or b.signature:
            return
        if len(self._pairs) == _MAX_REMEMBERED:
            self._pairs.clear()
        args = a.record.args, b.record.args
        self._pairs[id(args[0]), id(args[1])] = EqualPair(args, gap)

    def find(self, a: StoredLaunch, b: StoredLaunch) -> EqualPair | None:
        if (pair := self._pairs.get((id(a.record.args), id(b.record.args)))) is None:
            return None
        if a.block_dim != b.block_dim:
            return None
        ours, theirs = a.arg_block or b"", b.arg_block or b""
        for x, y in zip(*pair.args, strict=False):
            if x.kind != y.kind:
                return None
            if x.kind != "pointer" and ours[x.data_at :][: x.data_size] != theirs[y.data_at :][: y.data_size]:
                return None
        return pair

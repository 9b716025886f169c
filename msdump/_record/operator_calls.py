"""Joins each launch with its aclnn call, which is journalled before it, and with its record, which comes after it."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from msdump._arguments.operator_tensors import ONLY_PRESENT, WITH_ABSENT
from msdump._journal.protocol import Notice
from msdump._journal.reader import Record
from msdump._mirror.fields import Fields

_CALL, _RECORD = int(Notice.OPERATOR_CALL), int(Notice.OPERATOR_RECORD)
_number_of = itemgetter(0)


@dataclass(slots=True)
class OperatorCall:
    name: bytes
    # The operator's type. Only a generated call, which has just one, gives it.
    operator: bytes
    has_records: bool
    # The byte that goes before the tensors of its records.
    listing: bytes
    # The number of its first launch.
    first: int | None = None

    def first_launch(self, number: int) -> int:
        """Call this with the number of each of the call's launches. It returns the number of the first launch."""
        if self.first is None:
            self.first = number
        return self.first


class OperatorRecord(NamedTuple):
    operator: bytes
    # As `apply_tensors` takes them.
    tensors: bytes


NO_RECORD = OperatorRecord(b"", b"")


class OperatorCalls:
    """The aclnn calls of one process."""

    def __init__(self, launch_ids: Container[int]) -> None:
        self._launch_ids = launch_ids
        # Both are by thread.
        self.current: dict[int, OperatorCall] = {}
        self._waiting: dict[int, Callable[[OperatorRecord], None]] = {}

    def join(self, records: list[Record]) -> list[Record]:
        """Removes the notices of calls and operator records from a batch, and adds them to their launches.

        A launch gains the field `call`. It also gains `record`, unless the record has not arrived yet.
        """
        if not (self.current or _CALL in map(_number_of, records)):
            return records
        others, current, launch_ids = [], self.current, self._launch_ids
        last_launches: dict[int, Fields] = {}
        for each in records:
            number, fields = each
            thread = fields["thread"]
            if number == _RECORD:
                call = current.get(thread)
                record = OperatorRecord(fields["type"], call.listing + fields["tensors"]) if call else NO_RECORD
            elif number == _CALL or number in launch_ids:
                record = NO_RECORD
            else:
                others.append(each)
                continue
            if (launch := last_launches.pop(thread, None)) is not None:
                launch["record"] = record
            elif self._waiting and (give := self._waiting.pop(thread, None)):
                give(record)
            if number == _CALL:
                self._begin(thread, fields)
            elif number != _RECORD:
                others.append(each)
                if call := current.get(thread):
                    fields["call"] = call
                    if call.has_records:
                        last_launches[thread] = fields
                    else:
                        fields["record"] = NO_RECORD
        return others

    def when_described(self, fields: Fields, give: Callable[[OperatorRecord], None]) -> None:
        """Calls `give` with the launch's operator record, now or when it arrives.

        If none can arrive, it gives NO_RECORD.
        """
        if "call" in fields and "record" not in fields:
            self._waiting[fields["thread"]] = give
        else:
            give(fields.get("record", NO_RECORD))

    def stop_waiting(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1](NO_RECORD)

    def _begin(self, thread: int, fields: Fields) -> None:
        if fields["is_open"]:
            listing = WITH_ABSENT if fields["is_generated"] else ONLY_PRESENT
            self.current[thread] = OperatorCall(fields["name"], fields["type"], bool(fields["has_records"]), listing)
        else:
            self.current.pop(thread, None)

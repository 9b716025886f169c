"""Finds a record by its id. Executions of kernels in graphs lie among the launches, but take no launch number."""

from bisect import bisect_right
from contextlib import suppress

from msdump._errors import MsdumpError
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.process import Process


def find_launch(process: Process, number: int, execution: int | None) -> StoredLaunch | None:
    if execution is not None:
        later = process.launches(number, Losses())
        return next((each for each in later if (each.head.launch_number, each.execution) == (number, execution)), None)
    position = number
    if number < process.count and process.has_executions:
        position = bisect_right(range(process.count), number, lo=number, key=lambda at: _launches_through(process, at))
    launch = process.launch(position) if position < process.count else None
    return launch if launch and launch.execution is None and launch.head.launch_number == number else None


def launch_count(process: Process) -> int:
    with suppress(MsdumpError):
        last = process.launch(process.count - 1).head
        return process.count - last.executions_before - (last.execution is not None)
    return process.count


def _launches_through(process: Process, position: int) -> int:
    """Counts the launches at or before the position. For a damaged record, it uses the next undamaged record."""
    following = next(process.launches(position, Losses()), None)
    if following is None:
        return position + 1
    head = following.head
    is_execution = head.number == position and head.execution is not None
    return position + 1 - head.executions_before - is_execution

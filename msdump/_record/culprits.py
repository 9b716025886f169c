"""Matches the runtime's reports of failed tasks to the launches that queued them."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct

from msdump import _reasons as reasons
from msdump._format import LaunchRecord, Reason
from msdump._record.graph_tasks import GraphTask

# More than a stream can have queued.
_REMEMBERED_PER_STREAM = 8192
_MAX_FAILURES = 64


class Queued(Struct, gc=False):
    task: int
    number: int
    kernel: str
    # Only of a selected launch, since whole records of all would cost too much memory.
    record: LaunchRecord | None
    stack: Sequence[str] = ()
    executions_before: int = 0
    graph_task: GraphTask | None = None


@dataclass
class Failure:
    device: int
    # As `task_name` in hooks/recorder/recorder.h builds it.
    task: int
    code: int
    # By serial number: the executions of graphs that it may be in, and whether each had ended.
    unsettled: dict[int, bool]
    launch: Queued | None = None

    def without_launch(self, pid: int) -> Reason:
        task, stream = self.task & 0xFFFFFFFF, (self.task >> 32) - 1
        return reasons.UNKNOWN_TASK_FAILED.given(task, stream, self.device, pid, status=self.code)


class Culprits:
    """The failures of one process. A quick failure may be journalled before the launch that caused it."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self._queued: dict[tuple[int, int], deque[Queued]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_PER_STREAM))

    def note_launch(self, device: int, launch: Queued) -> None:
        self._queued[device, launch.task >> 32].append(launch)
        for failure in self.failures:
            if failure.launch is None and (failure.device, failure.task) == (device, launch.task):
                _blame(failure, launch)

    def code_of(self, task: GraphTask) -> int | None:
        """Returns the code of the task's latest failure."""
        return next(
            (each.code for each in reversed(self.failures) if each.launch and each.launch.graph_task is task), None
        )

    def note_failure(self, device: int, task: int, code: int, unsettled: bytes = b"") -> Failure | None:
        if len(self.failures) == _MAX_FAILURES:
            return None
        ended = {word >> 1: bool(word & 1) for word in memoryview(unsettled).cast("Q")}
        self.failures.append(failure := Failure(device, task, code, ended))
        if launch := next((each for each in reversed(self._queued[device, task >> 32]) if each.task == task), None):
            _blame(failure, launch)
        return failure


def _blame(failure: Failure, launch: Queued) -> None:
    failure.launch = launch
    if launch.record:
        launch.record.error = failure.code

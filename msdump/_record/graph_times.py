"""How long the executions of one process's graphs took."""

from msdump._mirror.fields import Fields
from msdump._mirror.graphs import SeenGraph

# They lie in the run's record, which is read whole. Later executions count only towards their graph's total.
MAX_LISTED_TIMES = 20_000
# A time that never comes must not keep its execution in memory.
_MAX_AWAITED = 1 << 16


class GraphTimes:
    def __init__(self) -> None:
        # By ticket.
        self._awaited: dict[int, tuple[SeenGraph, int]] = {}
        self._listed = 0

    def await_time(self, ticket: int, graph: SeenGraph, execution: int) -> None:
        self._awaited[ticket] = (graph, execution)
        if len(self._awaited) > _MAX_AWAITED:
            del self._awaited[next(iter(self._awaited))]

    def note_time(self, fields: Fields) -> None:
        if awaited := self._awaited.pop(fields["ticket"], None):
            graph, execution = awaited
            graph.timed += 1
            graph.total_ns += fields["duration_ns"]
            if self._listed < MAX_LISTED_TIMES:
                self._listed += 1
                graph.durations_ns[execution] = fields["duration_ns"]

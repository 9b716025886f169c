"""The graphs of a process: the kernels recorded into each, and how often it ran."""

from collections import Counter
from dataclasses import dataclass, field

from msdump._format import Graph


@dataclass
class SeenGraph:
    number: int
    kernels: Counter[str] = field(default_factory=Counter)
    executions: int = 0
    conditional: bool = False
    shadow_bytes: int = 0
    listed: int = 0
    timed: int = 0
    total_ns: int = 0
    durations_ns: dict[int, int] = field(default_factory=dict)

    def record(self, pid: int) -> Graph:
        times = (self.timed, self.total_ns, self.durations_ns)
        return Graph(pid, self.number, dict(self.kernels), self.executions, self.conditional, self.listed, *times)


class GraphMirror:
    def __init__(self) -> None:
        self.all: list[SeenGraph] = []
        self._recording: dict[int, SeenGraph] = {}
        # A handle is used again once its graph is destroyed.
        self._finished: dict[int, SeenGraph] = {}

    def begin_conditional(self, handle: int) -> None:
        self._recording[handle] = self._new()
        self._recording[handle].conditional = True

    @property
    def shadow_bytes(self) -> int:
        return sum(graph.shadow_bytes for graph in (*self._recording.values(), *self._finished.values()))

    def being_recorded(self, handle: int) -> SeenGraph:
        if handle not in self._recording:
            self._recording[handle] = self._new()
        return self._recording[handle]

    def add_launch(self, handle: int, kernel: str) -> SeenGraph:
        graph = self.being_recorded(handle)
        graph.kernels[kernel] += 1
        return graph

    def destroy(self, handle: int) -> SeenGraph | None:
        return self._finished.pop(handle, None) or self._recording.pop(handle, None)

    def end(self, handle: int) -> None:
        self._finished[handle] = self._recording.pop(handle) if handle in self._recording else self._new()

    def end_model(self, handle: int) -> None:
        """A model that is loaded from a file may have no launch, and is of interest only once it runs."""
        self._finished.pop(handle, None)
        if handle in self._recording:
            self.end(handle)

    def run(self, handle: int) -> SeenGraph:
        # A loaded model, or a graph from before an attach, runs kernels that no hook saw.
        if handle not in self._finished:
            self._finished[handle] = self._new()
        self._finished[handle].executions += 1
        return self._finished[handle]

    def _new(self) -> SeenGraph:
        self.all.append(SeenGraph(len(self.all)))
        return self.all[-1]

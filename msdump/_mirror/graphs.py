"""The graphs of a process: the kernels recorded into each, and how often it ran."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class SeenGraph:
    number: int
    kernels: Counter[str] = field(default_factory=Counter)
    executions: int = 0
    conditional: bool = False


class GraphMirror:
    def __init__(self) -> None:
        self.all: list[SeenGraph] = []
        self._recording: dict[int, SeenGraph] = {}
        # A handle is used again once its graph is destroyed.
        self._finished: dict[int, SeenGraph] = {}

    def begin_conditional(self, handle: int) -> None:
        self._recording[handle] = self._new()
        self._recording[handle].conditional = True

    def add_launch(self, handle: int, kernel: str) -> int:
        if handle not in self._recording:
            self._recording[handle] = self._new()
        self._recording[handle].kernels[kernel] += 1
        return self._recording[handle].number

    def end(self, handle: int) -> None:
        self._finished[handle] = self._recording.pop(handle) if handle in self._recording else self._new()

    def end_model(self, handle: int) -> None:
        """A model that is loaded from a file may have no launch, and is of interest only once it runs."""
        self._finished.pop(handle, None)
        if handle in self._recording:
            self.end(handle)

    def run(self, handle: int) -> None:
        # A loaded model, or a graph from before an attach, runs kernels that no hook saw.
        if handle not in self._finished:
            self._finished[handle] = self._new()
        self._finished[handle].executions += 1

    def _new(self) -> SeenGraph:
        self.all.append(SeenGraph(len(self.all)))
        return self.all[-1]

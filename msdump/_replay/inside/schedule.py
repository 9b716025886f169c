"""When each instruction would run, if every pipe took as long as rates.py says and waited only where it is told to."""

import heapq
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from msdump._replay.inside.log import BARRIER, END_OF_BLOCK, PASS, SET, SIGNAL, STEP, WAIT, Log
from msdump._replay.inside.rates import CORES, CUBE_CORES, cycles_of
from msdump._replay.inside.vocabulary import ALL_PIPES, FIX_PIPE, SCALAR_PIPE, VECTOR_PIPE
from msdump._store.arrays import Array

# A cycle, and the number of the step that ends then. The later of two moments is their maximum.
_Moment = tuple[int, int]
_START: _Moment = (0, -1)
_RECORDS_AT_A_TIME = 1 << 16


@dataclass(frozen=True)
class Schedule:
    """The arrays have an item for each of the log's steps. Times are in cycles."""

    log: Log
    start: Array
    cycles: Array
    core: Array
    # The chain of steps, each waiting for the one before, that ends last.
    is_critical: Array
    core_count: int
    # This one has an item for each core.
    is_cube_core: Array

    @property
    def end(self) -> Array:
        end: Array = self.start + self.cycles
        return end

    @property
    def length(self) -> int:
        return int(self.end.max(initial=0))


def schedule_of(log: Log) -> Schedule:
    cycles = cycles_of(log.steps)
    cores = _Cores(log.is_cube)
    starts, causes = _run(log.records, cycles, cores)
    start = np.array(starts, np.int64)
    is_critical = np.zeros(start.size, np.bool_)
    step = int((start + cycles).argmax()) if start.size else -1
    while step >= 0:
        is_critical[step] = True
        step = causes[step]
    core_of_block = np.zeros(max(cores.of_block, default=0) + 1, np.int64)
    core_of_block[list(cores.of_block)] = list(cores.of_block.values())
    return Schedule(
        log, start, cycles, core_of_block[log.steps["block"]], is_critical, cores.count, np.array(cores.types, np.bool_)
    )


class _Cores:
    """Once every core has had a block, the next block goes to the core of its type that is free first."""

    def __init__(self, is_cube: Callable[[int], bool]) -> None:
        self.is_cube = is_cube
        self.of_block: dict[int, int] = {}
        # For each core, whether it is a cube core. The free cores are kept apart in the same way.
        self.types: list[bool] = []
        self._free: list[list[tuple[_Moment, int]]] = [[], []]

    @property
    def count(self) -> int:
        return len(self.types)

    def take(self, block: int) -> _Moment:
        is_cube = self.is_cube(block)
        # Blocks that wait for each other must all have a core, however many they are.
        if self.types.count(is_cube) < (CUBE_CORES if is_cube else CORES) or not self._free[is_cube]:
            self.of_block[block] = self.count
            self.types.append(is_cube)
            return _START
        moment, self.of_block[block] = heapq.heappop(self._free[is_cube])
        return moment

    def release(self, block: int, moment: _Moment) -> None:
        heapq.heappush(self._free[self.is_cube(block)], (moment, self.of_block[block]))


def _run(records: Array, cycles: Array, cores: _Cores) -> tuple["array[int]", "array[int]"]:
    """Returns each step's start, and the step that it waited for.

    In the log every set comes before its wait, so one pass is enough.
    """
    starts, causes = array("q"), array("q")
    durations = iter(cycles.tolist())
    # For each running block: when its pipes are free, and the flags that are set.
    blocks: dict[int, tuple[list[_Moment], defaultdict[int, deque[_Moment]]]] = {}
    rounds: dict[int, _Moment] = {}
    for block, kind, pipe, token in _rows(records):
        if block not in blocks:
            blocks[block] = [cores.take(block)] * (ALL_PIPES + 1), defaultdict(deque)
        free, flags = blocks[block]
        # The scalar unit issues everything, so no pipe runs ahead of it.
        now = max(free[pipe], free[SCALAR_PIPE])
        if kind == STEP:
            free[pipe] = (now[0] + next(durations), len(starts))
            starts.append(now[0])
            causes.append(now[1])
        elif kind == SET:
            flags[token].append(now)
        elif kind == WAIT and flags[token]:
            raised = flags[token].popleft()
            # The engine clears a flag that nobody will wait for with a wait on a pipe that the core lacks.
            if pipe != (VECTOR_PIPE if cores.is_cube(block) else FIX_PIPE):
                free[pipe] = max(now, raised)
        elif kind == BARRIER and pipe == ALL_PIPES:
            free[SCALAR_PIPE] = max(free)
        elif kind == SIGNAL:
            rounds[token] = max(rounds.get(token, _START), max(free) if pipe == ALL_PIPES else now)
        elif kind == PASS:
            free[pipe] = max(now, rounds.get(token, _START))
        elif kind == END_OF_BLOCK:
            cores.release(block, max(blocks.pop(block)[0]))
    return starts, causes


def _rows(records: Array) -> Iterator[tuple[int, int, int, int]]:
    for first in range(0, records.size, _RECORDS_AT_A_TIME):
        part = records[first : first + _RECORDS_AT_A_TIME]
        yield from zip(*(part[name].tolist() for name in ("block", "kind", "pipe", "token")), strict=True)

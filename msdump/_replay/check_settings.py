"""The file that tells the simulated device what to check. sim/checks/settings.cpp reads it."""

from collections.abc import Iterator
from pathlib import Path

from msdump._replay.memory import ReplayMemory
from msdump._replay.plan import Checks

_FILE = "checks"


def write_settings(folder: Path, checks: Checks, timeout_ms: int, memory: ReplayMemory) -> None:
    lines = (" ".join(map(str, words)) + "\n" for words in _settings(checks, timeout_ms, memory))
    (folder / _FILE).write_bytes("".join(lines).encode(errors="replace"))


def _settings(checks: Checks, timeout_ms: int, memory: ReplayMemory) -> Iterator[tuple[object, ...]]:
    def moved(address: int) -> int:
        tensor = next(tensor for tensor in checks.tensors if 0 <= address - tensor.address < tensor.size)
        return memory.moved(address, tensor.region)

    yield "timeout", timeout_ms
    yield "debugger", checks.debugger_parent
    yield "stale", checks.stale_byte
    yield "stack", checks.stack_byte
    yield "reversed", int(checks.is_reversed)
    yield "sums-backwards", int(checks.sums_backwards)
    yield "auto-sync", int(checks.auto_sync)
    yield "follow", int(checks.follows_suspects)
    yield "log", int(checks.logs_instructions)
    if checks.watched is not None:
        yield "watched", moved(checks.watched)
    if question := checks.question:
        yield "why", moved(question.address), *question.tolerance, question.budget
    if polls := checks.polls:
        yield from (("polling-site", key) for key in polls.site_keys)
        yield from (("polled", *extent) for extent in polls.extents)
    yield from (("fence", *extent) for extent in memory.fences)
    for tensor in checks.tensors:
        start = memory.moved(tensor.address, tensor.region)
        reach = min(tensor.reach, memory.placements[tensor.region].fence_end - start)
        yield "tensor", start, tensor.size, reach, int(tensor.is_workspace), *tensor.name.split()

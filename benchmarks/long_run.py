"""A traced program of a million launches, with 10 µs of computing after each. Both times count from msdump's start."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.launch_loop import LaunchLoop

LAUNCHES = 1_000_000
WORK_NS = 10_000
# Each takes over twenty seconds.
MAX_ROUNDS = 3


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    loop = LaunchLoop(folder)
    samples = []
    for _ in range(min(rounds, MAX_ROUNDS)):
        bare = loop.bare(LAUNCHES, work_ns=WORK_NS)
        start = time.monotonic()
        traced = loop.recorded(("--mode", "trace"), LAUNCHES, work_ns=WORK_NS)
        samples.append((bare.seconds, int(traced.stdout.split()[2]) / 1e9 - start, traced.seconds))
    alone, until_exit, until_closed = map(statistics.median, zip(*samples, strict=True))
    work = "A million traced launches at 10 µs"
    yield Row(f"{work}, until the program exits", until_exit, "the bare program", alone, "s", "at most", 1.15)
    yield Row(f"{work}, until the capture is closed", until_closed, "the bare program", alone, "s", "at most", 1.5)

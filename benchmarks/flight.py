"""Flight mode, on the launches with three small tensors that `dumping` uses. The program times its own launches.

A queued copy is a `memcpy` here. The program ends with a failing status, so that the window can be checked.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import msdump
from benchmarks.dumping import PASSES, SMALL, build_tensor_loop
from benchmarks.harness import MSDUMP, Row, medians, require, run

LAUNCHES = 100_000
WINDOW = 64


def _microseconds_per_launch(stdout: str) -> float:
    return sum(map(float, stdout.split()[1:])) / (PASSES * LAUNCHES) * 1e6


def _in_flight(program: Path) -> float:
    folder = program.with_name("capture")
    command = ("sh", "-c", '"$@"; exit 1', "sh", program, "add", LAUNCHES, SMALL)
    output = run(*MSDUMP, "run", "--mode", "flight", "-o", folder, "--", *command, status=1).stdout
    launches = msdump.Capture(folder).launches
    require(len(launches) == PASSES * LAUNCHES, f"msdump listed {len(launches)} launches")
    require(all(launch.dumped for launch in launches[-WINDOW:]), "the window was not saved")
    shutil.rmtree(folder)
    return _microseconds_per_launch(output)


def _copying_by_itself(program: Path) -> float:
    return _microseconds_per_launch(run(program, "queue", LAUNCHES, SMALL).stdout)


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    program = build_tensor_loop(folder)
    flown, bare = medians(rounds, lambda: _in_flight(program), lambda: _copying_by_itself(program))
    work = "A launch with three 32 KiB tensors in flight mode"
    yield Row(work, flown, "the bare program plus the same copies", bare, "µs", "at most", 1.3)

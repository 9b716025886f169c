"""Tracing a program whose memory is many mappings that touch, as an expandable segment is, against few.

The program has 30,000 mappings of 2 MiB, or 30. It unmaps random ones and maps them again, or it launches on three
random addresses in them. Each time runs from the first such step until the whole command has ended.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msdump
from benchmarks.harness import MSDUMP, Row, medians, require, run_from_first_step
from benchmarks.operators import build_on_operator_runtime

MANY, FEW = 30_000, 30
STEPS = {"remap": 100_000, "launch": 10_000}
# As in mapping_loop.c.
BASE, PIECE = 0x1200_0000_0000, 2 << 20
MAX_ROUNDS = 3


def _microseconds_per_step(program: Path, work: str, mappings: int) -> float:
    folder = program.with_name("capture")
    command = (program, work, mappings, STEPS[work])
    seconds = run_from_first_step(*MSDUMP, "run", "--mode", "trace", "-o", folder, "--", *command)
    launches = msdump.Capture(folder).launches
    require(len(launches) == (STEPS[work] if work == "launch" else 1), f"msdump listed {len(launches)} launches")
    ends = {allocation.end for launch in launches for allocation in launch._stored.record.allocations}
    require(ends == {BASE + PIECE * mappings}, "a pointer does not reach the end of the mappings")
    shutil.rmtree(folder)
    return seconds / STEPS[work] * 1e6


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    program = build_on_operator_runtime(folder, "mapping_loop")
    for work, step in (("launch", "a launch"), ("remap", "unmapping and mapping")):
        measures = (partial(_microseconds_per_step, program, work, mappings) for mappings in (MANY, FEW))
        many, few = medians(min(rounds, MAX_ROUNDS), *measures)
        yield Row(f"Tracing {step} with {MANY:,} touching mappings", many, f"with {FEW}", few, "µs", "at most", 1.5)

"""Kernel time of a 1024-cubed fp16 Matmul on the simulated runtime: matmul.cpp, in 16 blocks of a mix kernel.

It is the time from launch to synchronise. It takes turns in one process with NumPy's float32 product, which writes
into an array that exists already. Both use all cores, and the first round of both is left out. The result must be
that of the plain path bit for bit.

The last row counts how often two replays of that launch from its source compile, starting with an empty cache.
"""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HERE, MSDUMP, Row, require, run
from benchmarks.kernels import kernel_and_numpy
from msdump._sim_environment import with_simulated_runtime

PROGRAM = (sys.executable, "-m", "benchmarks.square_product")
SOURCE = HERE / "matmul.cpp"


def _compilations_of_two_replays(folder: Path, capture: Path) -> list[int]:
    log, compiler = folder / "compilations", folder / "counting-compiler"
    log.touch()
    compiler.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\nexec {os.environ.get("CXX", "g++")} "$@"\n')
    compiler.chmod(0o700)
    counts = []
    for _ in range(2):
        log.write_text("")
        variables = {"CXX": str(compiler), "XDG_CACHE_HOME": str(folder / "cache")}
        [launch] = json.loads(run(*MSDUMP, "replay", capture, "--source", SOURCE, "--json", env=variables).stdout)[
            "results"
        ]
        require(launch["verdict"] == "identical", f"the replay gave {launch}")
        counts.append(
            sum(not {"-c", "-S", "-shared"}.isdisjoint(line.split()) for line in log.read_text().splitlines())
        )
    return counts


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    kernel, capture, fast, plain = (folder / name for name in ("matmul.o", "capture", "fast", "plain"))
    run(*MSDUMP, "sim", "cc", SOURCE, "-o", kernel)
    variables = with_simulated_runtime(os.environ) | {"OPENBLAS_NUM_THREADS": str(len(os.sched_getaffinity(0)))}
    simulated, numpy = kernel_and_numpy(*PROGRAM, kernel, fast, rounds + 1, env=variables)
    run(*PROGRAM, kernel, plain, 1, env=variables | {"MSDUMP_SIM_PLAIN": "1"})
    require(fast.read_bytes() == plain.read_bytes(), "the product differs from that of the plain path")
    yield Row("1024-cubed Matmul, fp16", simulated, "NumPy in fp32", numpy, "ms", "at most", 5)
    run(*MSDUMP, "run", "--sim", "-o", capture, "--", *PROGRAM, kernel, fast, 1)
    first, second = _compilations_of_two_replays(folder, capture)
    yield Row("A second replay of the Matmul's source", second, "the first", first, "compilations", "at most", 0)

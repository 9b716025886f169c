"""Kernel time of a 16M-element add on the simulated runtime: tiled_add.cpp, in 8 blocks with tiles of 8 KiB.

Without checks it is the time from launch to synchronise. It takes turns in one process with NumPy's add, which
writes into an array that exists already and uses one core. The first round of both is left out, and the sums must
be equal bit for bit.

With checks it is the kernel time that `msdump replay` reports for a capture of the float32 launch. Each replay is
a first launch, so that also includes starting the device process and mapping the tensors into it.
"""

import json
import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HERE, MSDUMP, Row, medians, require, run
from msdump._sim_environment import with_simulated_runtime

PROGRAM = (sys.executable, "-m", "benchmarks.tiled_add")


def kernel_and_numpy(*command: object, env: dict[str, str]) -> list[float]:
    """The medians of the rounds that the command prints, without the first."""
    lines = run(*command, env=env).stdout.splitlines()
    return [statistics.median(map(float, column)) for column in zip(*map(str.split, lines[1:]), strict=True)]


def _replayed(capture: Path) -> float:
    [launch] = json.loads(run(*MSDUMP, "replay", capture, "--json").stdout)["results"]
    require(launch["verdict"] == "identical" and not launch["findings"], f"the replay gave {launch}")
    return float(launch["device_ms"])


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    kernel, capture = folder / "add.o", folder / "capture"
    run(*MSDUMP, "sim", "cc", HERE / "tiled_add.cpp", "-o", kernel)
    variables = with_simulated_runtime(os.environ)
    half, numpy_half = kernel_and_numpy(*PROGRAM, kernel, "float16", rounds + 1, env=variables)
    yield Row("16M-element add, fp16", half, "NumPy", numpy_half, "ms", "at most", 1)
    single, numpy_single = kernel_and_numpy(*PROGRAM, kernel, "float32", rounds + 1, env=variables)
    yield Row("16M-element add, fp32", single, "NumPy", numpy_single, "ms", "at most", 2)
    run(*MSDUMP, "run", "--sim", "-o", capture, "--", *PROGRAM, kernel, "float32", 1)
    [checked] = medians(rounds, lambda: _replayed(capture))
    yield Row("The fp32 add in a replay, with checks", checked, "without", single, "ms", "at most", 3)

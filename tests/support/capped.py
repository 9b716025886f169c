"""Runs Python under a cap on memory and CPU time, so that a runaway parser fails its test and harms nothing else."""

import os
import resource
import subprocess
import sys

from support.workspace import REPOSITORY

MEMORY_BYTES = 1 << 30


def run_capped(*arguments, cpu_seconds, cwd=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))

    # OpenBLAS reserves memory for each core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(REPOSITORY / "tests")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace", preexec_fn=cap
    )

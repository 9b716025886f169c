"""How long commands take to start. Each runs once beforehand, so that its modules are compiled as after an install."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msdump
from benchmarks.dumping import PASSES, build_tensor_loop
from benchmarks.harness import HERE, MSDUMP, Row, medians, require, run
from benchmarks.reading import _cpu_seconds, write_capture

LAUNCHES_LISTED = 10


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    # Frida leaves its helper's files in TMPDIR.
    env = {"TMPDIR": str(folder), "PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    yield _capturing(folder, rounds, env)
    yield _listing(folder, rounds, env)


def _capturing(folder: Path, rounds: int, env: dict[str, str]) -> Row:
    """The wall time of `msdump run` with default settings, around a program that makes two launches on 64 bytes.

    The program links the runtime, so it is hooked and its launches are dumped. The baseline is spawn_and_attach.py,
    whose script hooks nothing.
    """
    command = (build_tensor_loop(folder), "read", 1, 64)

    def under_msdump() -> float:
        capture = tempfile.mkdtemp(dir=folder)
        seconds = run(*MSDUMP, "run", "-o", capture, "--", *command, env=env).seconds
        dumped = sum(launch.dumped for launch in msdump.Capture(capture).launches)
        require(dumped == PASSES, f"msdump dumped {dumped} of {PASSES} launches")
        return seconds

    def under_frida() -> float:
        finished = run(sys.executable, HERE / "spawn_and_attach.py", *command, env=env)
        require(len(finished.stdout.split()) == 2 + PASSES, "the program did not finish under Frida")
        return finished.seconds

    medians(1, under_msdump, under_frida)
    measured, baseline = medians(rounds, under_msdump, under_frida)
    work = "Start to exit around a trivial program"
    return Row(work, measured * 1e3, "Frida's spawn and attach", baseline * 1e3, "ms", "at most", 2.5)


def _listing(folder: Path, rounds: int, env: dict[str, str]) -> Row:
    """The CPU time of `msdump ls` on a small capture."""
    capture = write_capture(folder / "listed", LAUNCHES_LISTED)
    # More threads of NumPy's BLAS library would make the baseline slower.
    env = env | {"OPENBLAS_NUM_THREADS": "1"}

    def list_launches() -> None:
        lines = run(*MSDUMP, "ls", capture, env=env).stdout.splitlines()
        require(len(lines) == 1 + LAUNCHES_LISTED, "ls did not list every launch")

    import_numpy = partial(run, sys.executable, "-c", "import numpy", env=env)
    measures = (partial(_cpu_seconds, list_launches), partial(_cpu_seconds, import_numpy))
    medians(1, *measures)
    measured, baseline = medians(rounds, *measures)
    work = f"`ls` of {LAUNCHES_LISTED} launches"
    return Row(work, measured * 1e3, "importing NumPy", baseline * 1e3, "ms", "at most", 1.5)

"""The wall time of `msdump run` with default settings, around a program that makes two launches on 64 bytes.

The program links the runtime, so it is hooked and its launches are dumped. The baseline is spawn_and_attach.py,
whose script hooks nothing. Both run once beforehand, so that their modules are compiled as after an install.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msdump
from benchmarks.dumping import PASSES, build_tensor_loop
from benchmarks.harness import HERE, MSDUMP, Row, medians, require, run


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    command = (build_tensor_loop(folder), "read", 1, 64)
    # Frida leaves its helper's files in TMPDIR.
    env = {"TMPDIR": str(folder), "PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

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
    yield Row(work, measured * 1e3, "Frida's spawn and attach", baseline * 1e3, "ms", "at most", 2.5)

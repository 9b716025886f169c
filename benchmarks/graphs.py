"""A decode step of examples/framework in graph mode, with --graphs and no kernel selected. It times itself.

This group alone runs on the simulated runtime, whose kernels run in a process of their own. They take most of a
step, so this group cannot show a cost of a few microseconds.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import HERE, MSDUMP, Row, medians, require

STEPS = 3000


def _microseconds_per_step(folder: Path, mode: str, wrapper: tuple[str, ...]) -> float:
    command = [*wrapper, sys.executable, "decode.py", f"--mode={mode}", f"--steps={STEPS}", "--time"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    require(finished.returncode == 0, finished.stderr)
    return float(finished.stderr.split()[0])


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    shutil.copytree(HERE.parent / "examples" / "framework", folder, dirs_exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", folder / "build.sh"], env=os.environ | {"PATH": path}, check=True)
    msdump = (*MSDUMP, "run", "-o", "capture", "--overwrite", "--graphs", "--kernel", "none", "--")
    for mode, name in (("full", "one graph"), ("piecewise", "piecewise graphs")):
        hooked, bare = medians(rounds, *(partial(_microseconds_per_step, folder, mode, each) for each in (msdump, ())))
        work = f"A decode step as {name}, with `--graphs` and no kernel selected"
        yield Row(work, hooked, "the bare program", bare, "µs", "at most", 1.05)

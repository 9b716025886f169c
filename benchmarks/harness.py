"""What the benchmarks share: building and timing programs, and the rows that they report."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msdump._paths import sim_home

HERE = Path(__file__).parent
MSDUMP = (sys.executable, "-m", "msdump")


@dataclass(frozen=True)
class Row:
    work: str
    measured: float
    baseline_name: str
    baseline: float
    unit: str
    # "at most": measured over baseline. "at least": baseline over measured, so how many times better.
    bound: Literal["at most", "at least"]
    goal: float

    @property
    def ratio(self) -> float:
        return self.measured / self.baseline if self.bound == "at most" else self.baseline / self.measured

    @property
    def is_met(self) -> bool:
        return self.ratio <= self.goal if self.bound == "at most" else self.ratio >= self.goal


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    # Of the command or its largest child.
    peak_mebibytes: float


def run(*command: object, env: dict[str, str] | None = None, status: int = 0) -> Finished:
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | (env or {}),
        text=True,
    ) as child:
        assert child.stdout is not None
        stdout = child.stdout.read()
        _, ending, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(ending)
    require(child.returncode == status, f"{' '.join(map(str, command))} ended with status {child.returncode}")
    return Finished(stdout, time.perf_counter() - start, usage.ru_maxrss / 1024)


def run_from_first_step(*command: object, status: int = 0) -> float:
    """The seconds from the moment that the program prints, by the monotonic clock, until the whole command ends."""
    stdout = run(*command, status=status).stdout
    return time.monotonic() - int(stdout) / 1e9


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The measures take turns, so that a change in the machine's load reaches them all."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def rows_of(group: str, rounds: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return list(importlib.import_module(f"benchmarks.{group}").rows(Path(folder), rounds))


def compile_c(output: Path, *arguments: object) -> Path:
    command = ["gcc", "-O2", "-pthread", f"-I{sim_home() / 'include'}", *map(str, arguments), "-o", str(output)]
    subprocess.run(command, check=True)
    return output


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise SystemExit(f"the benchmark is void: {problem}")

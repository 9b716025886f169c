"""Peak resident memory with default settings, at one size and at ten times that.

A peak is the kernel's high-water mark, shared pages included, read every 10 ms. msdump's is the largest sum over
its processes. The program's is given less that of a bare run.

The goals allow a quarter of growth, within 300 MiB for msdump and 128 MiB in the program.
"""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.dumping import PASSES, build_tensor_loop
from benchmarks.harness import MSDUMP, Row, medians, require
from benchmarks.launch_loop import LaunchLoop

LAUNCHES = 100_000
DUMPS = 5000
TENSOR_MEBIBYTES = 32
MSDUMP_MEBIBYTES = 300
EXTRA_MEBIBYTES = 128
FLAT = 1.25
MAX_ROUNDS = 3


def _marks(pid: int) -> Iterator[tuple[Path, float]]:
    """The executable and the peak so far, of the process and of its descendants."""
    with suppress(OSError):
        folder = Path(f"/proc/{pid}")
        executable = (folder / "exe").readlink()
        if peak := re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text()):
            yield executable, int(peak[1]) / 1024
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                yield from _marks(int(child))


def _peaks(program: Path, *command: object) -> tuple[float, float]:
    """Returns the peak of the program, and the peak of all the other processes."""
    own = others = 0.0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdin=quiet, stdout=quiet, stderr=quiet) as child:
        while child.poll() is None:
            marks = list(_marks(child.pid))
            own = max([own, *(peak for executable, peak in marks if executable == program.resolve())])
            others = max(others, sum(peak for executable, peak in marks if executable != program.resolve()))
            time.sleep(0.01)
    require(child.returncode == 0, f"{program.name} ended with status {child.returncode}")
    require(own > 0, f"{program.name} ended before its memory was read")
    return own, others


def _measure(rounds: int, flags: tuple[str, ...], program: Path, *arguments: object) -> list[float]:
    """msdump's peak, and the extra memory in the program."""

    def figures() -> Iterator[float]:
        folder = program.with_name("capture")
        while True:
            bare, _ = _peaks(program, program, *arguments)
            hooked, recorder = _peaks(program, *MSDUMP, "run", *flags, "-o", folder, "--", program, *arguments)
            shutil.rmtree(folder)
            yield from (recorder, hooked - bare)

    each = figures()
    return medians(min(rounds, MAX_ROUNDS), each.__next__, each.__next__)


def _compare(work: str, smaller_name: str, smaller: list[float], larger: list[float]) -> Iterator[Row]:
    parts = (("msdump's peak memory", MSDUMP_MEBIBYTES), ("Extra memory in the program", EXTRA_MEBIBYTES))
    for (whose, limit), before, after in zip(parts, smaller, larger, strict=True):
        yield Row(
            f"{whose}, {work}", after, smaller_name, before, "MiB", "at most", min(FLAT, round(limit / before, 2))
        )


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    loop = LaunchLoop(folder).program
    few, many = (_measure(rounds, ("--mode", "trace"), loop, count, 1, 1000) for count in (LAUNCHES, 10 * LAUNCHES))
    yield from _compare("a million traced launches", f"{LAUNCHES:,}", few, many)

    loop = build_tensor_loop(folder)
    flight = ("--mode", "flight")
    few, many = (_measure(rounds, flight, loop, "add", count // PASSES, 64) for count in (LAUNCHES, 10 * LAUNCHES))
    yield from _compare("a million launches in flight mode", f"{LAUNCHES:,}", few, many)

    few, many = (_measure(rounds, (), loop, "add", count // PASSES, 64) for count in (DUMPS, 10 * DUMPS))
    yield from _compare(f"{10 * DUMPS:,} small dumps", f"{DUMPS:,}", few, many)

    sizes = (TENSOR_MEBIBYTES << 20, 10 * TENSOR_MEBIBYTES << 20)
    small, large = (_measure(rounds, (), loop, "update", 1, size) for size in sizes)
    yield from _compare(f"dumping {10 * TENSOR_MEBIBYTES} MiB tensors", f"{TENSOR_MEBIBYTES} MiB", small, large)

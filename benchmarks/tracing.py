"""The time that hooks add to a launch of eight calls, as the program's own clock sees it.

The calls are Init, five Appends, Finalize and the launch, and their scalars change. The first 100 launches are not
timed. The time of the bare program is subtracted, except in the rows on rejected launches.
"""

import subprocess
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import frida

from benchmarks.harness import HERE, Row, compile_c, medians, require
from benchmarks.launch_loop import LaunchLoop, nanoseconds_per_launch

LAUNCHES = 300_000
JAVASCRIPT_LAUNCHES = 1500
CALLS_PER_LAUNCH = 8
TRACE = ("--mode", "trace")


def _bare(loop: LaunchLoop, threads: int) -> float:
    return nanoseconds_per_launch(loop.bare(LAUNCHES // threads, threads).stdout)


def _recorded(loop: LaunchLoop, threads: int, flags: tuple[str, ...] = TRACE) -> float:
    return nanoseconds_per_launch(loop.recorded(flags, LAUNCHES // threads, threads).stdout)


def _shimmed(shim: Path, loop: LaunchLoop, threads: int) -> float:
    file = shim.with_name("journal")
    finished = loop.bare(LAUNCHES // threads, threads, env={"LD_PRELOAD": str(shim), "SHIM_FILE": str(file)})
    file.unlink()
    return nanoseconds_per_launch(finished.stdout)


def _javascript(loop: LaunchLoop, threads: int) -> float:
    received = threading.Semaphore(0)
    command = list(map(str, (loop.program, JAVASCRIPT_LAUNCHES, threads, 0)))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        ready = child.stdout.readline()
        script = frida.attach(child.pid).create_script((HERE / "send_hooks.js").read_text(encoding="utf-8"))
        script.on("message", lambda _message, _data: received.release())
        script.load()
        output, _ = child.communicate("\n")
    calls = JAVASCRIPT_LAUNCHES * threads * CALLS_PER_LAUNCH
    require(all(received.acquire(timeout=30) for _ in range(calls)), "the JavaScript hooks lost calls")
    return nanoseconds_per_launch(ready + output)


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    loop = LaunchLoop(folder)
    shim = compile_c(folder / "shim.so", "-shared", "-fPIC", HERE / "append_shim.c")
    for threads, name in ((1, "1 thread"), (2, "2 threads")):
        measures = (_bare, _recorded, partial(_shimmed, shim), _javascript)
        bare, *hooked = medians(rounds, *(partial(measure, loop, threads) for measure in measures))
        traced, shimmed, javascript = ((each - bare) / 1000 for each in hooked)
        work = f"Added to a traced launch, {name}"
        yield Row(work, traced, "JavaScript with `send()`", javascript, "µs", "at least", 500)
        yield Row(work, traced, "a shim that appends to a mapped file", shimmed, "µs", "at most", 2.5)

    rejections = {"a filter": ("--kernel", "another"), "a spent budget": ("--max-bytes", "1")}
    traced, *rejected = medians(
        rounds, *(partial(_recorded, loop, 1, flags) for flags in (TRACE, *rejections.values()))
    )
    for cause, each in zip(rejections, rejected, strict=True):
        yield Row(f"A launch that {cause} rejects", each / 1000, "a traced launch", traced / 1000, "µs", "at most", 1.1)

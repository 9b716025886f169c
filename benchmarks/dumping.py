"""Dumping over a runtime whose copies are a `memcpy` and whose kernels take no time.

The program times its own launches. A large one returns only when it is in the capture, since it does not fit the ring.
For the small ones, the time from the last launch until the capture is closed is added.

- New tensors: a launch's tensor is new before it and after it. In the baseline the program copies it to the host
  and writes it to a new file at both moments. Nobody waits for the disk.
- Unchanged tensors: a second pass over three tensors, beside the first. It must add no blob.
- Small tensors: two new inputs and an output. msdump and the JavaScript hooks both copy all three, before and after.
  The hooks' time ends when Python has received the last bytes, which it does not store.
- Disk: the same launches with tiny tensors. The blocks of every file and folder count.
"""

import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import frida

import msdump
from benchmarks.harness import HERE, MSDUMP, Row, compile_c, medians, require, run
from msdump._store.pack_reader import PackReader

LARGE = 64 << 20
SMALL = 32 << 10
# As in tensor_loop.c.
TENSORS = 3
PASSES = 2
# Of one pass.
LARGE_LAUNCHES = 3
SMALL_LAUNCHES = 2000
TINY = 1 << 10
TINY_LAUNCHES = 10_000
# The binary that the program loads is stored too.
BINARY_BYTES = len("none")


def _stored_bytes(folder: Path) -> int:
    packs = PackReader(folder)
    return sum(entry.size for index in packs.listing().indexes for entry in packs.entries(index))


def _dump(program: Path, work: str, launches: int, size: int, new_tensors: int) -> list[float]:
    """Seconds per launch, in each pass."""
    folder = program.with_name("capture")
    _, *passes, end = run(
        *MSDUMP, "run", "--max-bytes=1GiB", "-o", folder, "--", program, work, launches, size
    ).stdout.split()
    closing = time.monotonic() - float(end) if size == SMALL else 0
    whole = sum(launch.dumped and launch.reason is None for launch in msdump.Capture(folder).launches)
    require(whole == PASSES * launches, f"msdump dumped {whole} of {PASSES * launches} launches")
    stored = _stored_bytes(folder) - BINARY_BYTES
    require(stored == new_tensors * size, f"msdump stored {stored} bytes of {new_tensors * size}")
    shutil.rmtree(folder)
    return [(float(seconds) + closing / PASSES) / launches for seconds in passes]


def _dump_new(program: Path) -> float:
    return sum(_dump(program, "update", LARGE_LAUNCHES, LARGE, 2 * PASSES * LARGE_LAUNCHES)) / PASSES


def _copy_and_write(program: Path) -> float:
    folder = program.with_name("plain")
    folder.mkdir()
    output = run(program, "update", LARGE_LAUNCHES, LARGE, folder).stdout
    shutil.rmtree(folder)
    return sum(map(float, output.split()[1:-1])) / (PASSES * LARGE_LAUNCHES)


def _dump_small(program: Path) -> float:
    return sum(_dump(program, "add", SMALL_LAUNCHES, SMALL, TENSORS * PASSES * SMALL_LAUNCHES + 1)) / PASSES


def _send_small(program: Path) -> float:
    missing = 2 * TENSORS * SMALL * PASSES * SMALL_LAUNCHES
    complete = threading.Event()

    def receive(_message: object, data: bytes | None) -> None:
        nonlocal missing
        missing -= len(data or b"")
        if not missing:
            complete.set()

    command = [str(program), "add", str(SMALL_LAUNCHES), str(SMALL)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        child.stdout.readline()
        session = frida.attach(child.pid)
        script = session.create_script((HERE / "send_tensors.js").read_text(encoding="utf-8"))
        script.on("message", receive)
        script.load()
        child.stdin.write(b"\n")
        seconds = sum(map(float, child.stdout.readline().split()[:-1]))
        end_of_launches = time.perf_counter()
        received = complete.wait(60)
        seconds += time.perf_counter() - end_of_launches
        # Frida's agent can deadlock when a detach meets the program's exit.
        child.kill()
    require(received, "the JavaScript hooks lost bytes")
    return seconds / (PASSES * SMALL_LAUNCHES)


def _disk_rows(program: Path) -> Iterator[Row]:
    folder, launches = program.with_name("capture"), PASSES * TINY_LAUNCHES
    run(*MSDUMP, "run", "-o", folder, "--", program, "add", TINY_LAUNCHES, TINY)
    require(sum(launch.dumped for launch in msdump.Capture(folder).launches) == launches, "msdump left launches out")
    distinct = (TENSORS * launches + 1) * TINY + BINARY_BYTES
    require(_stored_bytes(folder) == distinct, f"msdump stored {_stored_bytes(folder)} bytes of {distinct}")
    paths = [folder, *folder.rglob("*")]
    used, files = sum(path.stat().st_blocks * 512 for path in paths), sum(map(Path.is_file, paths))
    shutil.rmtree(folder)
    work = f"Disk used by {launches:,} dumps of three 1 KiB tensors"
    yield Row(work, used / 2**20, "their distinct bytes", distinct / 2**20, "MiB", "at most", 1.3)
    yield Row("Files that hold them", files, "the most allowed", 99, "files", "at most", 1)


def build_tensor_loop(folder: Path) -> Path:
    runtime = compile_c(folder / "libmemory_runtime.so", "-shared", "-fPIC", HERE / "memory_runtime.c")
    return compile_c(folder / "tensor_loop", HERE / "tensor_loop.c", runtime)


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    program = build_tensor_loop(folder)

    dumped, plain = medians(rounds, lambda: _dump_new(program), lambda: _copy_and_write(program))
    work = "Dumping a launch with a new 64 MiB tensor"
    yield Row(work, dumped * 1e3, "a copy and a plain `write`", plain * 1e3, "ms", "at least", 0.9)

    passes = (seconds for _ in range(rounds) for seconds in _dump(program, "read", TENSORS, LARGE, TENSORS))
    first, again = medians(rounds, passes.__next__, passes.__next__)
    work = "Dumping it again unchanged, with no tensor bytes written"
    yield Row(work, again * 1e3, "the first time", first * 1e3, "ms", "at least", 1)

    dumped, sent = medians(rounds, lambda: _dump_small(program), lambda: _send_small(program))
    work = "Dumping a launch with three 32 KiB tensors, until the capture is closed"
    yield Row(work, dumped * 1e3, "JavaScript hooks with `send()`", sent * 1e3, "ms", "at least", 3)

    yield from _disk_rows(program)

"""How the commands that read a capture grow with its launches.

The captures come from msdump's writer. A launch has three tensors and a scalar, and is one of 50 kernels on two
streams, with a kernel time. One launch in 100 is dumped, with a blob of its own; of the others, one in 10 has a whole
record and the rest are rows. `diff` compares two captures that differ in their last launch alone.

A time is the CPU time of the whole command, start-up included. Growth is from 10,000 launches to 100,000, in half
as many rounds, and memory is the highest peak on the larger capture. MSDUMP_BENCH_LAUNCHES=1000000 makes both ten
times as large, so that start-up hardly counts, and takes some minutes.
"""

import json
import os
import resource
import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import MSDUMP, Finished, Row, medians, require, run
from msdump import _format as fmt
from msdump._arguments.allocations import Allocations
from msdump._store.rows import RowGroup
from msdump._store.writer import CaptureWriter

LAUNCHES = int(os.environ.get("MSDUMP_BENCH_LAUNCHES", "100000"))
KERNELS = 50
TENSOR_BYTES = 4096
_LAUNCHES_PER_WRITE = 10_000


def write_capture(root: Path, count: int, base: int = 1 << 40, last_scalar: int = 0) -> Path:
    writer = CaptureWriter(root, "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    weights = writer.blobs.put_content(bytes(TENSOR_BYTES))
    addresses = [base + 2 * TENSOR_BYTES * index for index in range(3)]
    args = [fmt.ArgRecord("pointer", 8 * n, 8, at, TENSOR_BYTES, "allocation") for n, at in enumerate(addresses)]
    args.append(fmt.ArgRecord("value", 24, 8, 24, 8, "launch"))
    models: dict[int, int] = {}
    allocations = Allocations(fmt.Allocation(address, TENSOR_BYTES) for address in addresses)

    def line(number: int) -> fmt.LaunchRecord | fmt.Row:
        kernel = number % KERNELS
        data = struct.pack("<4Q", *addresses, last_scalar if number == count - 1 else number)
        is_dumped = number % 100 == 0
        if not is_dumped and kernel in models and number // KERNELS % 10:
            return fmt.Row(models[kernel], 8, data, b"", b"")
        record = fmt.LaunchRecord(number, f"kernel{kernel}", "aclrtLaunchKernel", 8, number, 1, 0, kernel % 2)
        record.block, record.args = fmt.ArgBlock(data, [fmt.Param(0, len(data))]), args
        if is_dumped:
            output = writer.blobs.put_content(number.to_bytes(TENSOR_BYTES, "little"))
            record.dump = fmt.Dump([fmt.Region(at, weights, output) for at in addresses])
        else:
            record.reason = "not selected"
            if models.setdefault(kernel, number) == number:
                record.template = fmt.Template(len(data), record.block, [(0, 0, len(data))], max_guess=TENSOR_BYTES)
        return record

    for first in range(0, count, _LAUNCHES_PER_WRITE):
        numbers = range(first, min(count, first + _LAUNCHES_PER_WRITE))
        lines: list[fmt.LaunchRecord | RowGroup] = []
        for number in numbers:
            if isinstance(row := line(number), fmt.LaunchRecord):
                lines.append(row)
                continue
            if not (lines and isinstance(group := lines[-1], RowGroup)):
                lines.append(group := RowGroup(number))
            group.add(row, number, len(row.data))
        for each in lines:
            if isinstance(each, RowGroup):
                each.note_memory(allocations, {})
        process.append(lines)
        process.append_timings((number, number, 1000 + number % 997) for number in numbers)
    writer.write_run(fmt.RunRecord("0", "host", ["app"], "dump", 0, 0))
    return root


def _show(folder: Path, count: int) -> None:
    done = run(*MSDUMP, "show", folder / f"a{count}", count - 1, "--json")
    require(json.loads(done.stdout)["id"] == f"0:{count - 1}", "show gave another launch")


def _ls(folder: Path, count: int) -> Finished:
    # Counted outside this process, whose peak memory later children would inherit.
    done = run("sh", "-c", '"$@" | wc -l', "sh", *MSDUMP, "ls", folder / f"a{count}")
    require(int(done.stdout) == count + 1, "ls left launches out")
    return done


def _stats(folder: Path, count: int) -> Finished:
    done = run(*MSDUMP, "stats", folder / f"a{count}", "--json")
    require(sum(row["timed"] for row in json.loads(done.stdout)["kernels"]) == count, "stats left launches out")
    return done


def _diff(folder: Path, count: int) -> Finished:
    done = run(*MSDUMP, "diff", folder / f"a{count}", folder / f"b{count}", "--json", status=1)
    report = json.loads(done.stdout)
    require((report["pairs"], report["first"]["a"]) == (count, f"0:{count - 1}"), "diff did not reach the last launch")
    return done


def _check(folder: Path, count: int) -> Finished:
    done = run(*MSDUMP, "check", folder / f"a{count}", "--json")
    require(json.loads(done.stdout)["good"] == {"0": [[0, count - 1]]}, "check left launches out")
    return done


def _cpu_seconds(work: Callable[[], object]) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    work()
    return spent() - before


def _growth(name: str, command: Callable[[int], Finished], rounds: int) -> Iterator[Row]:
    peaks = []
    few, many = medians(
        rounds,
        lambda: _cpu_seconds(lambda: command(LAUNCHES // 10)),
        lambda: _cpu_seconds(lambda: peaks.append(command(LAUNCHES).peak_mebibytes)),
    )
    work = f"`{name}` of {LAUNCHES:,} launches"
    yield Row(work, many, f"of {LAUNCHES // 10:,}", few, "s", "at most", 11)
    yield Row(f"Peak memory of {work}", max(peaks), "the limit", 300, "MiB", "at most", 1)


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    for count in {1000, LAUNCHES // 10, LAUNCHES, 1_000_000}:
        write_capture(folder / f"a{count}", count)
    for count in (LAUNCHES // 10, LAUNCHES):
        write_capture(folder / f"b{count}", count, 1 << 41, 1)
    many, few = medians(rounds, *(partial(_cpu_seconds, partial(_show, folder, count)) for count in (1_000_000, 1000)))
    yield Row("`show` of the last launch among 1 million", many, "among 1000", few, "s", "at most", 2)
    for name, command in (("ls", _ls), ("stats", _stats), ("diff", _diff), ("check", _check)):
        yield from _growth(name, partial(command, folder), max(1, rounds // 2))

"""CPU time and memory of `msdump diff` on captures that differ only in their last launch."""

import json
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from msdump import _format as fmt
from msdump._store.writer import CaptureWriter

TENSOR_BYTES = 4096
KERNELS = 50
STREAMS = 2


def write_capture(root: Path, count: int, base: int, last_scalar: int) -> None:
    """Each launch has three tensors and a scalar."""
    writer = CaptureWriter(root, "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", base >> 32))
    contents = [writer.blobs.put_content(bytes([number]) * TENSOR_BYTES) for number in range(KERNELS + 1)]
    addresses = [base + 2 * TENSOR_BYTES * index for index in range(3)]
    args = [fmt.ArgRecord("pointer", 8 * n, 8, at, TENSOR_BYTES, "allocation") for n, at in enumerate(addresses)]
    args.append(fmt.ArgRecord("value", 24, 8, 24, 8, "launch"))
    for number in range(count):
        kernel = number % KERNELS
        data = struct.pack("<4Q", *addresses, last_scalar if number == count - 1 else number)
        record = fmt.LaunchRecord(number, f"kernel{kernel}", "aclrtLaunchKernel", 8, number, 1, 0, number % STREAMS)
        record.block, record.args = fmt.ArgBlock(data, [fmt.Param(0, len(data))]), args
        record.dump = fmt.Dump([fmt.Region(at, contents[kernel], contents[kernel + 1]) for at in addresses])
        process.append([record])


@click.command()
@click.argument("counts", nargs=-1, type=click.IntRange(1))
def main(counts: tuple[int, ...]) -> None:
    for count in counts or (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            a, b = Path(folder, "a"), Path(folder, "b")
            write_capture(a, count, 1 << 40, 0)
            write_capture(b, count, 1 << 41, 1)
            command = [sys.executable, "-m", "msdump", "diff", str(a), str(b), "--json"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
                assert child.stdout is not None
                report = json.load(child.stdout)
                usage = os.wait4(child.pid, 0)[2]
        assert (report["pairs"], report["first"]["a"]) == (count, f"0:{count - 1}")
        click.echo(f"{count} launches: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()

"""Time added to a launch by msdump's tracing, beside JavaScript hooks that send() each call."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import click
import frida

import msdump
from msdump._paths import sim_home

HERE = Path(__file__).parent
CALLS_PER_LAUNCH = 8


def build(folder: Path) -> Path:
    library, program = folder / "libnull_runtime.so", folder / "launch_loop"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", HERE / "null_runtime.c", "-o", library], check=True)
    include = f"-I{sim_home() / 'include'}"
    subprocess.run(["gcc", "-O2", include, HERE / "launch_loop.c", library, "-o", program], check=True)
    return program


def time_command(*command: object) -> float:
    result = subprocess.run(list(map(str, command)), input="\n", capture_output=True, text=True, check=True)
    return float(result.stdout.split()[-1])


def time_msdump(program: Path, launches: int) -> float:
    capture = program.with_name("capture")
    run = (sys.executable, "-m", "msdump", "run", "--mode", "trace", "--overwrite", "-o", capture)
    nanoseconds = time_command(*run, "--", program, launches)
    if (recorded := len(msdump.Capture(capture).launches)) != launches:
        raise SystemExit(f"msdump recorded {recorded} of {launches} launches")
    return nanoseconds


def time_javascript(program: Path, launches: int) -> float:
    received = threading.Semaphore(0)
    with subprocess.Popen([program, str(launches)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        child.stdout.readline()
        script = frida.attach(child.pid).create_script((HERE / "send_hooks.js").read_text(encoding="utf-8"))
        script.on("message", lambda _message, _data: received.release())
        script.load()
        output, _ = child.communicate("\n")
    if not all(received.acquire(timeout=30) for _ in range(launches * CALLS_PER_LAUNCH)):
        raise SystemExit("the JavaScript hooks lost calls")
    return float(output)


@click.command(help=__doc__)
@click.option("--launches", default=200_000, help="Per round; the JavaScript hooks get a hundredth of them.")
@click.option("--rounds", default=5)
def main(launches: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        samples = [
            (time_command(program, launches), time_msdump(program, launches), time_javascript(program, launches // 100))
            for _ in range(rounds)
        ]
    bare, traced, javascript = (statistics.median(column) / 1000 for column in zip(*samples, strict=True))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Frida {frida.__version__}; medians of {rounds} rounds")
    print(f"no hooks            {bare:9.3f} us per launch")
    print(f"msdump adds         {traced - bare:9.3f} us")
    print(f"JavaScript adds     {javascript - bare:9.3f} us")
    print(f"JavaScript / msdump {(javascript - bare) / (traced - bare):9.0f}")


if __name__ == "__main__":
    main()

"""Runs tests on an emulated aarch64 machine. Frida needs ptrace, which qemu's user mode lacks."""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

from guest_image import CACHE, KERNEL, build_initramfs

DEFAULT_TESTS = (
    "tests/aarch64/guest_checks.py",
    "tests/integration/test_profile.py::test_kernels_on_two_streams_rank_by_their_time",
    "tests/integration/test_triggers.py::test_stack_names_the_c_line",
    "tests/integration/test_attach.py::test_runtime_opened_and_children_forked_after_the_attach",
)
# Only nets under a hung test and a hung guest.
SECONDS_PER_TEST = 900
SECONDS_PER_BOOT = 3600

HOST_PACKAGES = {
    "aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu",
    "cpio": "cpio",
    "qemu-system-aarch64": "qemu-system-arm",
}


def require_host_tools() -> None:
    if not shutil.which("apt-get"):
        sys.exit("test-aarch64: apt-get was not found, and the guest is made of Debian packages; run this on Debian")
    if missing := [package for program, package in HOST_PACKAGES.items() if not shutil.which(program)]:
        sys.exit(f"test-aarch64: host packages are missing; run `apt-get install {' '.join(missing)}`")


def passes_in_guest(initramfs: Path, cpu: str, log: Path) -> bool:
    command = [
        *("timeout", "--foreground", "--verbose", str(SECONDS_PER_BOOT), "qemu-system-aarch64"),
        *("-M", "virt", "-cpu", cpu, "-smp", "1", "-m", "3072", "-nic", "none"),
        *("-display", "none", "-monitor", "none", "-serial", "stdio", "-no-reboot"),
        *("-kernel", str(KERNEL), "-initrd", str(initramfs), "-append", "console=ttyAMA0 quiet panic=-1"),
    ]
    passed = False
    with (
        log.open("w", buffering=1) as copy,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as qemu,
    ):
        for line in qemu.stdout or ():
            print(line, end="", flush=True)
            copy.write(line)
            passed |= line == "guest status: 0\n"
    return passed and qemu.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", default="neoverse-n1", help="a processor that qemu knows")
    parser.add_argument("tests", nargs="*", default=DEFAULT_TESTS, help="files or tests, as pytest names them")
    options = parser.parse_args()
    require_host_tools()
    started = time.monotonic()
    reporting = ["-v", "--color=no", "--tb=short", "--durations=0", "--durations-min=5"]
    try:
        initramfs = build_initramfs([*reporting, f"--timeout={SECONDS_PER_TEST}", *options.tests])
    except subprocess.CalledProcessError as error:
        sys.stderr.buffer.write((error.stdout or b"") + (error.stderr or b""))
        sys.exit(f"test-aarch64: cannot build the guest: `{' '.join(map(str, error.cmd[:4]))} ...` failed")
    print(f"Booting the guest, after {time.monotonic() - started:.0f} s", flush=True)
    log = CACHE / "console.log"
    if not passes_in_guest(initramfs, options.cpu, log):
        sys.exit(f"test-aarch64: failed; the guest's console is in {log}")
    print(f"test-aarch64: passed in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()

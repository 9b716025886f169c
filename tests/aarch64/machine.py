"""Runs a command on an emulated aarch64 machine. Frida needs ptrace, which qemu's user mode lacks."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.aarch64.guest_image import CACHE, KERNEL, build_initramfs

DEFAULT_CPU = "neoverse-n1"
# Only a net under a hung guest.
SECONDS_PER_BOOT = 3600

HOST_PACKAGES = {"cpio": "cpio", "qemu-system-aarch64": "qemu-system-arm"}


def require_host_tools() -> None:
    if not shutil.which("apt-get"):
        sys.exit("apt-get was not found. Run this on Debian, because the guest is made of its packages")
    if missing := [package for program, package in HOST_PACKAGES.items() if not shutil.which(program)]:
        sys.exit(f"Some programs are missing. Run `apt-get install {' '.join(missing)}`")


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


def run_in_guest(job: list[str], cpu: str = DEFAULT_CPU) -> None:
    """Exits if the job fails."""
    require_host_tools()
    started = time.monotonic()
    initramfs = build_initramfs(job)
    print(f"Booting the guest, after {time.monotonic() - started:.0f} s", flush=True)
    log = CACHE / "console.log"
    if not passes_in_guest(initramfs, cpu, log):
        sys.exit(f"The job failed in the guest. Its console is in {log}")
    print(f"The job passed in the guest, after {time.monotonic() - started:.0f} s")

"""Installs the wheels of dist/ in clean environments, and runs scenario.py in each."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.aarch64.machine import run_in_guest
from wheels.common import CACHE, PIP, REPOSITORY, conda_environment, install_for, run, sysroot_package, wheel_for

SCENARIO = Path(__file__).with_name("scenario.py")
WITHOUT_COMPILER = ("capture_and_show", "use_other_commands")
# Only a net under a hung command.
SECONDS_PER_SCENARIO = 1200
OLDEST_PYTHON = "3.10"
# As on openEuler 20.03, which has GCC 7.
OLDEST_GCC_LIBRARIES = ("libgcc-ng=7.5.0", "libstdcxx-ng=7.5.0")


def in_new_venv(folder: Path) -> None:
    python = _venv_with_wheel(folder)
    _play([python], folder, "use_compilers", "build_kernel", *WITHOUT_COMPILER)


def on_oldest_system(folder: Path) -> None:
    """In a file system that holds only the oldest glibc and Python that the wheel supports, and `cat`."""
    architecture = platform.machine()
    system = conda_environment(CACHE / "oldest-system", [sysroot_package(architecture), *OLDEST_GCC_LIBRARIES])
    programs = conda_environment(CACHE / "oldest-programs", [f"python={OLDEST_PYTHON}", "bubblewrap", "coreutils"])
    python, site = programs / "bin" / "python", folder / "site"
    install_for(architecture, site, wheel_for(architecture), python=python)
    _play([python], folder, "build_kernel", PYTHONPATH=str(site))

    (glibc,) = system.glob("*/sysroot/lib64")
    mounts = {glibc: "/lib64", system / "lib": "/gcc", programs / "bin" / "cat": "/bin/cat", programs: programs}
    sandbox: list[str | Path] = [programs / "bin" / "bwrap", "--unshare-net", "--die-with-parent"]
    for source, place in (mounts | {SCENARIO: SCENARIO}).items():
        sandbox += ["--ro-bind", source, place]
    sandbox += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", folder, folder]
    sandbox += ["--setenv", "LD_LIBRARY_PATH", "/gcc"]
    _play([*sandbox, python], folder, *WITHOUT_COMPILER, PYTHONPATH=str(site))


def on_emulated_arm(_folder: Path) -> None:
    """Each command is slow there, so this only builds a kernel, and captures, shows and replays its launch."""
    run_in_guest(["python3", str(SCENARIO.relative_to(REPOSITORY)), "/tmp/work", "build_kernel", "capture_and_show"])


def _venv_with_wheel(folder: Path) -> Path:
    python = folder / "venv" / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    run(*PIP, "--python", python, "install", "--only-binary=:all:", "--no-compile", wheel_for(platform.machine()))
    return python


def _play(python: list[str | Path], folder: Path, *steps: str, **variables: str) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", **variables}
    command = [*python, SCENARIO, folder / "work", *steps]
    if subprocess.run(command, env=environment, timeout=SECONDS_PER_SCENARIO, check=False).returncode:
        sys.exit("The installed wheel failed.")


def main() -> None:
    places = {"venv": in_new_venv, "oldest": on_oldest_system, "aarch64": on_emulated_arm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="+", choices=places)
    for name in parser.parse_args().places:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="msdump-wheel-") as folder:
            places[name](Path(folder))
        print(f"== {name}: passed", flush=True)


if __name__ == "__main__":
    main()

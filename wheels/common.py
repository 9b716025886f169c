"""What building and checking the wheels share: places, and ways to run other programs."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
CACHE = REPOSITORY / "build" / "wheels"
DIST = REPOSITORY / "dist"
ARCHITECTURES = ("x86_64", "aarch64")
# NumPy and ml_dtypes need about the same, and openEuler 20.03 has this one.
OLDEST_GLIBC = (2, 28)
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def wheels_for(architecture: str) -> list[Path]:
    return sorted(DIST.glob(f"msdump-*_{architecture}.whl"))


def wheel_for(architecture: str) -> Path:
    if len(wheels := wheels_for(architecture)) != 1:
        sys.exit(f"{DIST} must hold one wheel for {architecture}, but holds {len(wheels)}. Run `make wheels`")
    return wheels[0]


def install_for(architecture: str, target: Path, *requirements: str | Path, python: str | Path) -> None:
    """Takes only wheels that suit the oldest glibc. `python` is an interpreter, or the version of a foreign one."""
    tags = ["manylinux1", "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, OLDEST_GLIBC[1] + 1))]
    options = ["--no-compile", "--only-binary=:all:", *(f"--platform={tag}_{architecture}" for tag in tags)]
    choice = ("--python", python, "install") if isinstance(python, Path) else ("install", "--python-version", python)
    run(*PIP, *choice, *options, "--target", target, *requirements)


def sysroot_package(architecture: str) -> str:
    return f"sysroot_{conda_platform(architecture)}={'.'.join(map(str, OLDEST_GLIBC))}"


def conda_platform(architecture: str) -> str:
    return "linux-64" if architecture == "x86_64" else f"linux-{architecture}"


def conda_environment(folder: Path, packages: Sequence[str]) -> Path:
    """Installs packages from conda-forge in `folder`/env. The whole folder is kept until the packages change."""
    prefix, stamp, recipe = folder / "env", folder / "packages.txt", "\n".join(packages)
    if not (stamp.exists() and stamp.read_text() == recipe):
        if not shutil.which("micromamba"):
            sys.exit("micromamba was not found. Install it, because the compilers for the wheels come from conda-forge")
        emptied(folder)
        run("micromamba", "create", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", *packages)
        stamp.write_text(recipe)
    return prefix


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def run(*command: str | Path, **options: Any) -> bytes:
    """Returns the output. If the command fails, this prints all that it wrote and exits."""
    result = subprocess.run(command, capture_output=True, check=False, **options)
    if result.returncode:
        sys.stderr.buffer.write(result.stdout + result.stderr)
        sys.exit(f"`{shlex.join(map(str, command))}` ended with status {result.returncode}")
    output: bytes = result.stdout
    return output

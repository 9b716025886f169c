"""Builds the guest's files: Debian's arm64 packages, aarch64 wheels, and msdump's own wheel."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from wheels.common import REPOSITORY, emptied, install_for, run, wheel_for

CACHE = REPOSITORY / "build" / "emulation"
KERNEL = CACHE / "vmlinuz"

# Busybox is static and so never meets the gate. Wrappers need the real shells and coreutils.
_PACKAGES = ("bash", "busybox-static", "coreutils", "dash", "g++", "python3")
_KERNEL_PACKAGE = "linux-image-cloud-arm64"
_TEST_REQUIREMENTS = ("pytest", "pytest-timeout")
# The guest unpacks every byte at each boot.
_LEFT_OUT = ("./usr/share/doc", "./usr/share/info", "./usr/share/locale", "./usr/share/man", "*/lto1", "*lto-dump*")
_SITE_PACKAGES = "usr/lib/python3/dist-packages"


def build_initramfs(job: list[str]) -> Path:
    project = emptied(CACHE / "project")
    install_for("aarch64", project / _SITE_PACKAGES, "--no-deps", wheel_for("aarch64"), python="3.10")
    (installed,) = distributions(path=[str(project / _SITE_PACKAGES)])
    system = _system([line for line in installed.requires or () if "extra ==" not in line])

    checkout = project / "checkout"
    for folder in ("configs", "docs", "examples", "tests"):
        shutil.copytree(REPOSITORY / folder, checkout / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY / "pyproject.toml", checkout)
    shutil.copy(Path(__file__).with_name("init"), project)
    (project / "job").write_text(shlex.join(job))
    _precompile(project)

    initramfs = CACHE / "root.cpio"
    # The kernel unpacks one archive after the other.
    with initramfs.open("wb") as archive:
        for root in (system, project):
            names = run("find", ".", "-print0", cwd=root)
            options = ("--create", "--null", "--quiet", "--format=newc", "--owner=0:0")
            subprocess.run(["cpio", *options], input=names, stdout=archive, cwd=root, check=True)
    return initramfs


def _system(requirements: list[str]) -> Path:
    """Kept until msdump's requirements or this file change."""
    root, stamp = CACHE / "system", CACHE / "system.stamp"
    recipe = "\n".join([*requirements, Path(__file__).read_text()])
    if stamp.exists() and stamp.read_text() == recipe:
        return root
    print("Fetching the guest's packages and wheels", flush=True)
    stamp.unlink(missing_ok=True)
    _unpack_packages(emptied(root))
    version = (root / "usr/bin/python3").readlink().name.removeprefix("python")
    install_for("aarch64", root / _SITE_PACKAGES, *requirements, *_TEST_REQUIREMENTS, python=version)
    _precompile(root)
    stamp.write_text(recipe)
    return root


def _unpack_packages(root: Path) -> None:
    """From the host's apt sources, with private lists: it needs no root, and installs nothing on the host."""
    state = CACHE / "apt"
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = ("APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State={state}", f"Dir::Cache={state}")
    private = [f"-o{setting}" for setting in (*settings, f"Dir::State::status={state / 'status'}")]
    apt_get = ("apt-get", "-qq", *private)
    run(*apt_get, "update")
    # Drops versions that the sources have replaced, which would be unpacked too.
    run(*apt_get, "autoclean")
    run(*apt_get, "install", "--download-only", "--no-install-recommends", *_PACKAGES)
    for folder in ("bin", "lib", "sbin"):
        (root / "usr" / folder).mkdir(parents=True)
        (root / folder).symlink_to(f"usr/{folder}")
    for package in sorted((state / "archives").glob("*.deb")):
        _extract(package, root, "--keep-directory-symlink", *(f"--exclude={pattern}" for pattern in _LEFT_OUT))

    # Fetched alone, because the guest needs neither its dependencies nor its modules.
    dependencies = run("apt-cache", *private, "depends", _KERNEL_PACKAGE).decode()
    download = emptied(state / "kernel")
    run(*apt_get, "download", *re.findall(r"Depends: (linux-image-\S+)", dependencies), cwd=download)
    _extract(next(download.glob("*.deb")), download, "./boot")
    next(download.glob("boot/vmlinuz-*")).replace(KERNEL)


def _extract(package: Path, folder: Path, *options: str) -> None:
    run("tar", "--extract", *options, cwd=folder, input=run("dpkg-deb", "--fsys-tarfile", package))


def _precompile(root: Path) -> None:
    """Only saves time: a guest with another version of Python ignores these files, and compiles its own."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPYCACHEPREFIX"}
    folders = root.glob("usr/lib/python3*")
    run(sys.executable, "-m", "compileall", "-q", "-s", root, "-p", "/", *folders, env=environment)

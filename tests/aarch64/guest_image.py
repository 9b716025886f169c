"""Builds the guest's files: Debian's arm64 packages, aarch64 wheels, and msdump from this checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = REPOSITORY / "build" / "emulation"
KERNEL = CACHE / "vmlinuz"

# Busybox is static and so never meets the gate. Wrappers need the real shells and coreutils.
_PACKAGES = ("bash", "busybox-static", "coreutils", "dash", "g++", "python3")
_KERNEL_PACKAGE = "linux-image-cloud-arm64"
_TEST_REQUIREMENTS = ("pytest", "pytest-timeout")
# The guest unpacks every byte at each boot.
_LEFT_OUT = ("./usr/share/doc", "./usr/share/info", "./usr/share/locale", "./usr/share/man", "*/lto1", "*lto-dump*")
_PLATFORMS = ("manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in range(17, 32)))
_SITE_PACKAGES = "usr/lib/python3/dist-packages"
_PIP_INSTALL = (sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check")
_CROSS_SETTINGS = (
    "CMAKE_SYSTEM_NAME=Linux",
    "CMAKE_SYSTEM_PROCESSOR=aarch64",
    "CMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
    "CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
)


def build_initramfs(pytest_arguments: list[str]) -> Path:
    project = _emptied(CACHE / "project")
    _cross_build(project / _SITE_PACKAGES)
    (installed,) = distributions(path=[str(project / _SITE_PACKAGES)])
    system = _system([line for line in installed.requires or () if "extra ==" not in line])

    checkout = project / "checkout"
    for folder in ("configs", "docs", "examples", "tests"):
        shutil.copytree(REPOSITORY / folder, checkout / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY / "pyproject.toml", checkout)
    shutil.copy(Path(__file__).with_name("init"), project)
    (project / "job").write_text(shlex.join(["python3", "-m", "pytest", *pytest_arguments]))
    _precompile(project)

    initramfs = CACHE / "root.cpio"
    # The kernel unpacks one archive after the other.
    with initramfs.open("wb") as archive:
        for root in (system, project):
            names = _run("find", ".", "-print0", cwd=root)
            options = ("--create", "--null", "--quiet", "--format=newc", "--owner=0:0")
            subprocess.run(["cpio", *options], input=names, stdout=archive, cwd=root, check=True)
    return initramfs


def _cross_build(target: Path) -> None:
    print("Cross-building msdump", flush=True)
    settings = [f"--config-settings=cmake.define.{setting}" for setting in _CROSS_SETTINGS]
    settings.append(f"--config-settings=build-dir={CACHE / 'cmake'}")
    _run(*_PIP_INSTALL, "--no-deps", *settings, "--target", target, REPOSITORY)


def _system(requirements: list[str]) -> Path:
    """Kept until msdump's requirements or this file change."""
    root, stamp = CACHE / "system", CACHE / "system.stamp"
    recipe = "\n".join([*requirements, Path(__file__).read_text()])
    if stamp.exists() and stamp.read_text() == recipe:
        return root
    print("Fetching the guest's packages and wheels", flush=True)
    stamp.unlink(missing_ok=True)
    _unpack_packages(_emptied(root))
    version = (root / "usr/bin/python3").readlink().name.removeprefix("python")
    wanted = ["--only-binary=:all:", f"--python-version={version}", *(f"--platform={name}" for name in _PLATFORMS)]
    place = ("--cache-dir", CACHE / "pip", "--target", root / _SITE_PACKAGES)
    _run(*_PIP_INSTALL, *wanted, *place, *requirements, *_TEST_REQUIREMENTS)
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
    _run(*apt_get, "update")
    # Drops versions that the sources have replaced, which would be unpacked too.
    _run(*apt_get, "autoclean")
    _run(*apt_get, "install", "--download-only", "--no-install-recommends", *_PACKAGES)
    for folder in ("bin", "lib", "sbin"):
        (root / "usr" / folder).mkdir(parents=True)
        (root / folder).symlink_to(f"usr/{folder}")
    for package in sorted((state / "archives").glob("*.deb")):
        _extract(package, root, "--keep-directory-symlink", *(f"--exclude={pattern}" for pattern in _LEFT_OUT))

    # Fetched alone, because the guest needs neither its dependencies nor its modules.
    dependencies = _run("apt-cache", *private, "depends", _KERNEL_PACKAGE).decode()
    download = _emptied(state / "kernel")
    _run(*apt_get, "download", *re.findall(r"Depends: (linux-image-\S+)", dependencies), cwd=download)
    _extract(next(download.glob("*.deb")), download, "./boot")
    next(download.glob("boot/vmlinuz-*")).replace(KERNEL)


def _extract(package: Path, folder: Path, *options: str) -> None:
    _run("tar", "--extract", *options, cwd=folder, input=_run("dpkg-deb", "--fsys-tarfile", package))


def _precompile(root: Path) -> None:
    """Only saves time: a guest with another version of Python ignores these files, and compiles its own."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPYCACHEPREFIX"}
    folders = root.glob("usr/lib/python3*")
    _run(sys.executable, "-m", "compileall", "-q", "-s", root, "-p", "/", *folders, env=environment)


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _run(*command: str | Path, **options: Any) -> bytes:
    output: bytes = subprocess.run(command, capture_output=True, check=True, **options).stdout
    return output

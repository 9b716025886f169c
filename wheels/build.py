"""Builds manylinux wheels in dist/, with conda-forge's compilers and an old glibc."""

import argparse
import os
import sys
from pathlib import Path

from wheels.common import (
    ARCHITECTURES,
    CACHE,
    DIST,
    PIP,
    REPOSITORY,
    conda_environment,
    conda_platform,
    emptied,
    run,
    sysroot_package,
    wheels_for,
)
from wheels.contents import problems_in

_GCC = "14.3.0"
_COMPILE_FLAGS = f"-ffile-prefix-map={REPOSITORY}/="
# Old systems lack this compiler's libstdc++, so each part that is written in C++ holds a hidden copy of what it uses.
# libgcc_s stays the system's own, since an exception cannot pass between two unwinders.
_LINK_FLAGS = "-static-libstdc++ -Wl,--exclude-libs,ALL,--gc-sections,--as-needed"


def build(architecture: str) -> Path:
    folder = CACHE / architecture
    packages = [f"gxx_impl_{conda_platform(architecture)}={_GCC}", sysroot_package(architecture)]
    prefix = conda_environment(folder, packages)
    # conda-forge's specs would make every library search the toolchain's folder. GCC then uses its built-in ones.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        specs.unlink()

    tools = Path(sys.executable).parent
    # A user's CFLAGS, or the variables of an active conda environment, must not reach the wheel.
    environment = {
        "PATH": os.pathsep.join([str(tools), os.defpath]),
        "_PYTHON_HOST_PLATFORM": f"linux-{architecture}",
        **{name: os.environ[name] for name in ("HOME", "TMPDIR", "CMAKE_BUILD_PARALLEL_LEVEL") if name in os.environ},
    }
    settings = [f"cmake.define.{name}={value}" for name, value in _cmake_settings(architecture, prefix).items()]
    options = [f"--config-settings={setting}" for setting in (*settings, f"build-dir={folder / 'cmake'}")]
    built, audited = emptied(folder / "built"), emptied(folder / "audited")
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", *options, "-w", built, REPOSITORY, env=environment)
    # It reads the symbols that each library needs, and chooses the tag.
    run(tools / "auditwheel", "repair", "-w", audited, *built.iterdir(), env=environment)

    (wheel,) = audited.iterdir()
    if problems := list(problems_in(wheel)):
        sys.exit("\n  ".join([f"{wheel} must not be shipped:", *problems]))
    DIST.mkdir(exist_ok=True)
    return wheel.replace(DIST / wheel.name)


def _cmake_settings(architecture: str, prefix: Path) -> dict[str, object]:
    return {
        "MSDUMP_WERROR": "ON",
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": architecture,
        "CMAKE_C_COMPILER": prefix / "bin" / f"{architecture}-conda-linux-gnu-gcc",
        "CMAKE_CXX_COMPILER": prefix / "bin" / f"{architecture}-conda-linux-gnu-g++",
        **{f"CMAKE_{language}_FLAGS": _COMPILE_FLAGS for language in ("C", "CXX")},
        **{f"CMAKE_{kind}_LINKER_FLAGS": _LINK_FLAGS for kind in ("EXE", "MODULE", "SHARED")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="+", choices=ARCHITECTURES)
    for architecture in parser.parse_args().architectures:
        # After a failure, an earlier wheel must not pass for the new one.
        for earlier in wheels_for(architecture):
            earlier.unlink()
        wheel = build(architecture)
        print(f"{wheel.relative_to(REPOSITORY)}: {wheel.stat().st_size / (1 << 20):.1f} MiB", flush=True)


if __name__ == "__main__":
    main()

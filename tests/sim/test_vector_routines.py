"""The CPU's vector instructions give the bits of the plain loops."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from msdump._build.toolchain import LANGUAGE_FLAGS
from msdump._paths import sim_home
from support.workspace import PROGRAMS, REPOSITORY

CALLS = 30
ENGINE_PARTS = [f"engine/{name}.cpp" for name in ("casts", "elementwise", "faults", "fibre", "lanes", "memory")]


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")


def build(compiler, folder, engine_parts, link_flags):
    """The routines and the engine are optimised as they are in the product."""
    sim, program = REPOSITORY / "sim", folder / "vector_paths"
    common = [compiler, f"-I{sim}", f"-I{sim / 'include'}", *LANGUAGE_FLAGS]
    parts = [sim / part for part in ("device/vector_routines.cpp", *engine_parts)]
    subprocess.run([*common, "-O3", "-fno-math-errno", "-c", *parts], cwd=folder, check=True)
    objects = folder.glob("*.o")
    subprocess.run([*common, "-O1", PROGRAMS / "vector_paths.cpp", *objects, *link_flags, "-o", program], check=True)
    return program


def vector_repeats(*command):
    """For each call, all of which must equal the plain path."""
    lines = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    assert len(lines) == CALLS
    assert [name for name, differing, _ in lines if differing != "0"] == []
    return [int(repeats) for _, _, repeats in lines]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    engine = sim_home() / "lib64" / "libmsdump_engine.so"
    return build("g++", tmp_path_factory.mktemp("native"), [], [engine, f"-Wl,-rpath,{engine.parent}"])


def test_this_cpu(native):
    if platform.machine() == "x86_64" and not {"avx2", "f16c", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip("this CPU lacks AVX2, F16C or FMA")
    assert min(vector_repeats(native)) > 500


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is not for x86-64")
def test_cpu_without_avx2_takes_the_plain_loops(native):
    require("qemu-x86_64")
    assert max(vector_repeats("qemu-x86_64", "-cpu", "Nehalem", native)) == 0


def test_neon(tmp_path):
    require("aarch64-linux-gnu-g++", "qemu-aarch64")
    program = build("aarch64-linux-gnu-g++", tmp_path, ENGINE_PARTS, ["-static"])
    assert min(vector_repeats("qemu-aarch64", program)) > 500

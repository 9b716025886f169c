import os
import subprocess

import numpy as np
import pytest

from msdump._paths import sim_home
from support.workspace import KERNELS, PROGRAMS, warm_msdump

OPERATOR = KERNELS / "scale_rows"
KERNEL = OPERATOR / "op_kernel" / "scale_rows.cpp"
ECHOED = """\
tensors 3 2 1 1
second DT_BF16 FRACTAL_NZ 15 256
values 15360 1
attributes 1 -2 tanh 6 2 1
saved 7 0
unlisted 1
inferred 15 1
definition list 2 1
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`linked` has the operator's host code in it. `loader` has to load libtiling.so."""
    folder = tmp_path_factory.mktemp("tiling")
    compile_only = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fPIC", f"-I{sim_home() / 'include'}", "-c"]
    for command in (
        [*compile_only, OPERATOR / "op_host" / "scale_rows.cpp", "-o", "operator.o"],
        [*compile_only, PROGRAMS / "tiling_host.cpp", "-o", "host.o"],
        ["g++", "-shared", "operator.o", "-o", "libtiling.so"],
        warm_msdump("sim", "cc", "host.o", "-ldl", "-o", "loader"),
        warm_msdump("sim", "cc", "host.o", "operator.o", "-ldl", "-o", "linked"),
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder


def output_of(program, *arguments, **variables):
    return subprocess.run([program, *arguments], env=os.environ | variables, capture_output=True, text=True)


def test_an_operator_runs_with_the_results_of_its_own_tiling_function(built, work):
    keys = ("--tiling-key", "4", "--tiling-key", "7")
    work.msdump("sim", "cc", KERNEL, "-o", "kernel.o", "--operator", "ScaleRows", *keys)
    debug = {"ASCEND_GLOBAL_LOG_LEVEL": "0"}
    aligned, ragged = work.run(built / "linked", "launch", "kernel.o", flags=["--sim"], env=debug).launches
    assert "[DEBUG] x has 15953 elements" in work.stderr

    # A key has the flag in bit 0, and then the tile's place in the list 8, 9, 64, 256.
    assert [(each.tiling_key, each.block_dim) for each in (aligned, ragged)] == [(4, 48), (7, 27)]
    for launch, (rows, columns), bias in ((aligned, (96, 64), 0), (ragged, (53, 301), 100 + np.arange(53)[:, None])):
        expected = np.arange(rows * columns).reshape(rows, columns) * 0.5 + bias
        np.testing.assert_array_equal(launch.args[2].after().view(np.float32), expected.ravel())
    assert "identical" in work.msdump("replay", "capture", "0:1", "--strict")


def test_a_tiling_function_sees_the_call_that_was_described(built):
    linked = output_of(built / "linked", "echo")
    loaded = output_of(built / "loader", "echo", TILING_LIBRARY=str(built / "libtiling.so"))
    assert (linked.stdout, loaded.stdout) == (ECHOED, ECHOED)
    assert loaded.stderr == "msdump: kTile is 10, which its ASCENDC_TPL_UINT_DECL does not list\n"


@pytest.mark.parametrize(
    ("fault", "library", "message"),
    [
        ("index", "libtiling.so", "there is no input 3, because NodeIoNum and IrInstanceNum declare 3"),
        ("output", "libtiling.so", "output 0 is not described; call AddOutputTd"),
        ("size", "libtiling.so", "input 0 has no size"),
        ("file", "libtiling.so", "cannot read the 4 bytes of input 2 from values.bin"),
        ("chip", "libtiling.so", "tiling for the chip 'Ascend310P3' is not simulated"),
        ("type", "libtiling.so", "the operator 'Other' has no tiling function"),
        ("", "missing.so", "cannot load the tiling library"),
        ("", sim_home() / "lib64" / "libruntime.so", "registers no operator"),
    ],
)
def test_a_faulty_call_is_refused_with_its_cause(built, fault, library, message):
    result = output_of(built / "loader", "echo", fault, TILING_LIBRARY=str(built / library))
    assert (result.returncode, result.stdout) == (3, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("chip", "status", "answers"),
    [
        ("", 0, "24 48 3 196352 524032 131072 1024"),
        ("Ascend910B4", 0, "20 40 3 196352 524032 131072 1024"),
        ("Ascend910_9372", 0, "20 40 3 196352 524032 131072 1024"),
        ("Ascend950PR_9599", 3, ""),
    ],
)
def test_the_platform_is_the_simulated_runtimes_chip(built, chip, status, answers):
    result = output_of(built / "loader", "chip", MSDUMP_SIM_SOC=chip)
    assert (result.returncode, result.stdout) == (status, answers)


def test_sim_cc_builds_tiling_code_that_names_types_as_the_host_does(work):
    source = work.write(
        "tiling.cpp",
        """
        #include "register/op_def_registry.h"
        #include "tiling/tiling_api.h"
        using namespace ge;
        int main() { return AscendC::TensorShape({2, 3}).GetShapeSize() * GetSizeByDataType(DT_FLOAT16); }
        """,
    )
    work.msdump("sim", "cc", source, "-o", "program")
    assert output_of(work.folder / "program").returncode == 12

"""Programs that launch with <<<>>>: built by `msdump sim cc` or by CMake, then captured and replayed."""

import shutil
import subprocess

import pytest

import msdump
from msdump._paths import sim_home
from support.workspace import KERNELS

PROGRAM = KERNELS / "launching_program.asc"

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(sample CXX)
        include($ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
        ascendc_library(kernels STATIC fill.cpp)
        ascendc_include_directories(kernels PRIVATE "more headers")
        ascendc_compile_definitions(kernels PRIVATE -DBASE=100)
        ascendc_fatbin_library(loose loose.cpp)
        add_executable(main main.cpp)
        target_compile_options(main PRIVATE -Wall -Werror)
        target_link_libraries(main PRIVATE kernels)
        """,
    "more headers/step.h": "struct Step { int32_t by; };\n#define EXTRA 0\n",
    "loose.cpp": 'extern "C" __global__ __aicore__ void loose(GM_ADDR x) { *x = 1; }',
    "fill.cpp": """
        #include "kernel_operator.h"
        #include "step.h"
        extern "C" __global__ __aicore__ void fill(GM_ADDR out, uint32_t at, Step step) {
            reinterpret_cast<__gm__ int32_t*>(out)[at] = BASE + EXTRA + step.by;
        }
        __global__ __aicore__ void negate(__gm__ int32_t* out) { out[1] = -out[0]; }
        uint32_t negate_on(void* stream, int32_t* out) { return negate<<<1, nullptr, stream>>>(out); }
        """,
    "main.cpp": r"""
        #include <cstdio>
        #include <initializer_list>
        #include "acl/acl.h"
        #include "aclrtlaunch_fill.h"
        #include "more headers/step.h"
        uint32_t negate_on(void* stream, int32_t* out);
        int main() {
            aclInit(nullptr);
            // The kernels must outlive a reset.
            for (Step step : {Step{1}, Step{2}}) {
                void *stream, *out;
                int32_t host[8] = {};
                aclrtSetDevice(0);
                aclrtCreateStream(&stream);
                aclrtMalloc(&out, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
                if (ACLRT_LAUNCH_KERNEL(fill)(1, stream, out, 0, &step)) return 1;
                if (negate_on(stream, static_cast<int32_t*>(out))) return 2;
                aclrtSynchronizeStream(stream);
                aclrtMemcpy(host, sizeof host, out, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
                printf("%d %d\n", host[0], host[1]);
                aclrtResetDevice(0);
            }
        }
        """,
}


@pytest.fixture(scope="module")
def captured(shared_work):
    shared_work.msdump("sim", "cc", PROGRAM, "-o", "program")
    capture = shared_work.run("./program")
    return shared_work.stdout, [launch for launch in capture.launches if launch.block_dim]


def test_every_kind_of_launch_runs_and_yields_its_status(captured):
    *values, good, bad = map(int, captured[0].split())
    assert values == [11, 111, 25, 70, -9, 42]
    assert good == 0
    assert bad != 0


def test_launches_are_captured_under_their_names(captured):
    assert {launch.api for launch in captured[1]} == {"aclrtLaunchKernelWithHostArgs"}
    assert [launch.kernel for launch in captured[1]] == [
        "hypot",
        "_ZN6shapes6scaledIfLi10EEEvPiT_",
        "_ZN6shapes6scaledIlLi10EEEvPiT_",
        "_Z10from_tupleIJPisEEv5TupleIJDpT_EE",
        "mark",
    ]


def test_captured_kernels_replay(captured):
    assert [msdump.replay(launch).verdict for launch in captured[1]] == ["identical"] * 5


@pytest.mark.parametrize("number", [0, 1, 3])
def test_source_with_host_code_replays(captured, number):
    assert msdump.replay(captured[1][number], source=PROGRAM).verdict == "identical"


def test_program_without_main_points_at_the_other_kind_of_output(work):
    work.kernel_source("k.cpp", "k() {}")
    work.msdump("sim", "cc", "k.cpp", "-o", "k", status=2)
    assert "name the output .o" in " ".join(work.stderr.split())


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_cmake_project(work):
    def shell(command):
        script = f'source "$0/set_env.sh" && {command}'
        result = subprocess.run(["bash", "-c", script, sim_home()], cwd=work.folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    for name, text in PROJECT.items():
        work.write(name, text)
    shell("cmake -B build && cmake --build build && cmake --install build --prefix out")
    assert b"msdump_entry_loose" in (work.folder / "out/fatbin/loose/loose.o").read_bytes()

    launches = list(work.run("build/main").launches)
    assert work.stdout == "101 -101\n102 -102\n"
    assert [(each.kernel, each.api) for each in launches[:2]] == [
        ("fill_0", "rtKernelLaunchWithHandle"),
        ("negate_1", "rtKernelLaunchWithHandle"),
    ]
    assert work.msdump("replay", "capture").count("identical") >= 4
    flags = ("--source", "fill.cpp", "-I", "more headers", "-DBASE=100")
    assert work.msdump("replay", "capture", "0:0", "0:1", *flags).count("identical") >= 2

    work.write("more headers/step.h", PROJECT["more headers/step.h"].replace("EXTRA 0", "EXTRA 10"))
    assert shell("cmake --build build >&2 && build/main") == "111 -111\n112 -112\n"

"""Projects that were written for the vendor's compiler: its CMake language, its options and its dialect."""

import shutil
import subprocess

import pytest

import msdump
from msdump._paths import sim_home

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(sample LANGUAGES ASC)
        set(CMAKE_ASC_ARCHITECTURES dav-2201 CACHE STRING "")
        add_library(marking SHARED mark.asc)
        add_library(filling STATIC fill.cpp)
        set_source_files_properties(fill.cpp PROPERTIES LANGUAGE ASC)
        target_compile_definitions(filling PRIVATE HAVE_WORKSPACE)
        add_executable(demo main.asc)
        target_compile_options(demo PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${CMAKE_ASC_ARCHITECTURES}>)
        target_link_libraries(demo PRIVATE marking filling tiling_api register platform m dl)
        """,
    "mark.h": "constexpr int kMark = 7;\n",
    "mark.asc": """
        #include "mark.h"
        __aicore__ inline int Mark() {
        #if __NPU_ARCH__ == 2201
            const int only_on_the_device = kMark;
        #endif
            return only_on_the_device;
        }
        __global__ __vector__ void mark(__gm__ int32_t* out, __kfc_workspace__ GM_ADDR workspace) {
            out[0] = GetSysWorkSpacePtr() == workspace ? Mark() : -1;
        }
        void launch_mark(int32_t* out) { mark<<<1, nullptr, nullptr>>>(out, reinterpret_cast<uint8_t*>(out)); }
        """,
    "fill.cpp": """
        __global__ __aicore__ void fill(__gm__ int32_t* out, GM_ADDR scratch) {
            out[1] = (scratch - GetSysWorkSpacePtr()) >> 20;
        }
        void launch_fill(int32_t* out) { fill<<<1, nullptr, nullptr>>>(out, reinterpret_cast<uint8_t*>(out)); }
        """,
    "main.asc": r"""
        #include <cstdio>
        #include "acl/acl.h"
        void launch_mark(int32_t* out);
        void launch_fill(int32_t* out);
        struct Place { int64_t at; __gm__ int32_t* out; };
        __global__ __aicore__ void put(__gm__ int32_t* out, int32_t value) { out[2] = value; }
        __global__ __aicore__ void put(__gm__ int32_t* out, float scale) { out[3] = scale * 10; }
        template <int kAdded>
        __global__ __aicore__ void put(int16_t value, Place place) { place.out[place.at] = value + kAdded; }
        __global__ __aicore__ void keep(__gm__ float* unused, __gm__ int32_t* out) { out[5] = 1; }
        int main() {
            int32_t *out, host[8] = {};
            aclInit(nullptr);
            aclrtSetDevice(0);
            aclrtMalloc(reinterpret_cast<void**>(&out), sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(out, sizeof host, 0, sizeof host);
            put<<<1, nullptr, nullptr>>>(out, 2);
            put<<<1, nullptr, nullptr>>>(out, 0.5f);
            put<100><<<1, nullptr, nullptr>>>(4, Place{4, out});
            launch_mark(out);
            launch_fill(out);
            keep<<<1, nullptr, nullptr>>>(reinterpret_cast<float*>(0x1234), out);
            aclrtSynchronizeDevice();
            aclrtMemcpy(host, sizeof host, out, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
            for (int at = 0; at < 5; ++at) printf("%d ", host[at]);
        }
        """,
}


def shell(work, command):
    script = f'source "$0/set_env.sh" && {command}'
    return subprocess.run(["bash", "-c", script, sim_home()], cwd=work.folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def captured(shared_work):
    for name, text in PROJECT.items():
        shared_work.write(name, text)
    built = shell(shared_work, "cmake -B build && cmake --build build")
    assert built.returncode == 0, built.stdout + built.stderr
    launches = list(shared_work.run("build/demo").launches)
    return shared_work.stdout, launches


def test_libraries_overloads_and_workspaces_all_run(captured):
    assert captured[0].split() == ["7", "16", "2", "5", "104"]


def test_arguments_have_the_names_and_types_of_the_source(captured):
    described = [[(arg.name, arg.dtype) for arg in launch.args] for launch in captured[1][:3]]
    assert described[:2] == [[("out", "int32"), ("value", "int32")], [("out", "int32"), ("scale", "float32")]]
    assert [name for name, _ in described[2]] == ["value", None, "place"]
    assert [member.kind for member in captured[1][2].args[2].members] == ["pointer"]


def test_pointer_that_points_nowhere_does_not_keep_a_launch_from_being_dumped(captured):
    launch = captured[1][-1]
    assert [(arg.name, arg.kind) for arg in launch.args] == [("unused", "value"), ("out", "pointer")]
    assert msdump.replay(launch).verdict == "identical"


@pytest.mark.parametrize("number", [1, 2])
def test_replay_picks_the_overload_by_its_mangled_name(captured, shared_work, number):
    result = msdump.replay(captured[1][number], source=shared_work.folder / "main.asc")
    assert (result.verdict, result.findings) == ("identical", [])


@pytest.mark.usefixtures("captured")
def test_changed_header_rebuilds_only_what_includes_it(shared_work):
    shared_work.write("mark.h", "constexpr int kMark = 8;\n")
    output = shell(shared_work, "cmake --build build && build/demo").stdout
    assert output.count("Building") == 1
    assert output.split()[-5] == "8"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("k.asc --npu-arch=dav-3510", "dav-3510, the Ascend 950, is not simulated"),
        ("k.asc -E", "does not have the option -E"),
        ("k.asc -o", "-o needs a value"),
        ("-O2", "no input file"),
    ],
)
def test_command_that_cannot_be_followed_gets_one_line(work, options, message):
    result = shell(work, f"bisheng {options}")
    assert result.returncode == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1

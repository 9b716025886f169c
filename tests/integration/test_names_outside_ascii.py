"""Kernels with Chinese names are built, captured and replayed."""

import pytest

PROGRAM = r"""
    #include <cstdio>
    #include "acl/acl.h"
    extern "C" __global__ __aicore__ void 填充(GM_ADDR 输出) { *(__gm__ int32_t*)输出 = 初值; }
    namespace 算子 {
    template <typename 类型> __global__ __aicore__ void 加倍(GM_ADDR 输出) { *(__gm__ 类型*)输出 *= 2; }
    }
    int main() {
        void *stream, *out;
        int32_t result = 0;
        aclInit(nullptr);
        aclrtSetDevice(0);
        aclrtCreateStream(&stream);
        aclrtMalloc(&out, sizeof result, ACL_MEM_MALLOC_HUGE_FIRST);
        填充<<<1, nullptr, stream>>>((GM_ADDR)out);
        算子::加倍<int32_t><<<1, nullptr, stream>>>((GM_ADDR)out);
        aclrtSynchronizeStream(stream);
        aclrtMemcpy(&result, sizeof result, out, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST);
        printf("%d %s\n", result, R"(\U00004e2d)");
    }
"""


@pytest.fixture(scope="module")
def launched(shared_work):
    shared_work.write("程序.asc", PROGRAM)
    shared_work.msdump("sim", "cc", "程序.asc", "-D初值=21", "-o", "program")
    return shared_work.run("./program"), shared_work.stdout


def test_program_launches_them_and_its_literals_are_untouched(launched):
    capture, printed = launched
    assert printed == "42 \\U00004e2d\n"
    assert [launch.kernel for launch in capture.launches] == ["填充", "_ZN6算子6加倍IiEEvPh"]


@pytest.mark.parametrize("flags", [[], ["--source", "程序.asc", "-D初值=21"]], ids=["captured", "from-source"])
def test_they_replay(shared_work, launched, flags):
    assert "0:0  填充  identical" in shared_work.msdump("replay", "capture", *flags)
    assert "算子::加倍<int>  identical" in shared_work.stdout


def test_object_is_loaded_by_such_a_name(work):
    source = work.kernel_source("kernel.cpp", "置一(GM_ADDR x) { *(__gm__ float*)x = 1; }")
    work.msdump("sim", "cc", source, "--entry", "置一", "-o", "kernel.o")
    script = 'device, x = Device(), floats([0]); device.launch("置一", x); ok(device.sync()); print(read_floats(x, 1))'
    capture = work.capture(script, env={"TOOLBOX": "kernel.o"})
    assert (work.stdout, capture.launches[0].kernel) == ("[1.0]\n", "置一")
    assert "置一" in work.msdump("kernel", "kernel.o")


@pytest.mark.parametrize("flag", ["--entry=算子=置一", "--operator=算子"])
def test_flags_give_an_entry_such_a_name(work, flag):
    source = work.kernel_source("kernel.cpp", "置一(GM_ADDR x) {}")
    work.msdump("sim", "cc", source, flag, "-o", "kernel.o")
    assert "算子" in work.msdump("kernel", "kernel.o")

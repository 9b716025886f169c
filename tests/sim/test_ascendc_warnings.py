"""The headers give no warning on either architecture. Kernels are built with -w, so nothing else sees one."""

import shutil
import subprocess

import pytest

from msdump._paths import sim_home

SOURCE = r"""
#include "kernel_operator.h"
#include "ascendc/entry.h"
using namespace AscendC;

template <typename T>
void use_every_family(T* memory, T scalar) {
    GlobalTensor<T> global;
    global.SetGlobalBuffer(memory);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<> scratch;
    pipe.InitBuffer(queue, 2, 64);
    pipe.InitBuffer(scratch, 64);
    queue.EnQue(queue.AllocTensor<T>());
    LocalTensor<T> local = queue.DeQue<T>();
    DataCopy(local, global[GetBlockIdx()], 16);
    Duplicate(scratch.Get<T>(), scalar, 16);
    Max(local, local, scratch.Get<T>(), 16);
    Muls(local, local, 2, 16);
    Relu(local, local, 16);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(global, local, {1, 1, 0, 0});
    DataCopyPad(local, global, {1, 4, 0, 0, 0}, {true, 0, 1, 0});
    SetAtomicAdd<T>();
    DataCopyPad(global, local, {1, 4, 0, 0, 0});
    SyncAll();
    InitOutput(global, min(AlignUp(3, 8), 4U));
    ASSERT(GetTPipePtr()->FetchEventID(HardEvent::V_S) == 0);
    DumpTensor(LocalMemAllocator<>().Alloc<T>(8), 0, Std::get<1>(Std::make_tuple(1, 2U)));
    global.SetValue(0, local(1) + local.GetValue(0));
    queue.FreeTensor(local);
    AscendC::printf("done");
}
__global__ void no_parameters() { AscendC::printf("%f", bfloat16_t(GetBlockNum())); }

void run(const MsdumpKernelLaunch* launch) {
    msdump_sim::run_entry(&use_every_family<half>, *launch, {0, {-1, -1}});
    msdump_sim::run_entry(&use_every_family<int32_t>, *launch, {0, {-1, -1}});
    msdump_sim::run_entry(&no_parameters, *launch, {0, {-1, -1}});
}
"""


@pytest.mark.parametrize("compiler", ["g++", "aarch64-linux-gnu-g++"])
def test_headers_compile_cleanly(compiler, tmp_path):
    if shutil.which(compiler) is None:
        pytest.skip(f"{compiler} is not installed")
    flags = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{sim_home() / 'include'}"]
    command = [compiler, *flags, "-c", "-x", "c++", "-", "-o", tmp_path / "kernel.o"]
    result = subprocess.run(command, input=SOURCE, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent E>
__aicore__ inline void Order() {
    SetFlag<E>(1);
    WaitFlag<E>(1);
}

// Block 0 prepares a row of zeros in the workspace. Every block pads its own row of y with it.
extern "C" __global__ __aicore__ void kernel(GM_ADDR y, GM_ADDR workspace) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    GlobalTensor<float> to, zeros;
    to.SetGlobalBuffer((__gm__ float*)y, 256);
    zeros.SetGlobalBuffer((__gm__ float*)workspace, 64);
    LocalTensor<float> row(TPosition::VECCALC, 0, 64);
    if (GetBlockIdx() == 0) {
        Duplicate(row, 0.0f, 64);
        Order<HardEvent::V_MTE3>();
        DataCopy(zeros, row, 64);  // FAULT
    }
    PipeBarrier<PIPE_ALL>();  // orders this core only
#ifdef FIXED
    SyncAll();
#endif
    DataCopy(row, zeros, 64);  // FAULT: other blocks may get here before block 0 has written
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(to[GetBlockIdx() * 64], row, 64);
}

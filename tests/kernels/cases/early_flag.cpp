#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent E>
__aicore__ inline void Order() {
    SetFlag<E>(1);
    WaitFlag<E>(1);
}

// y = x * x + x, in four tiles that share one input buffer.
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x, 4096);
    to.SetGlobalBuffer((__gm__ float*)y, 4096);
    LocalTensor<float> in(TPosition::VECIN, 0, 1024), out(TPosition::VECOUT, 4096, 1024);
    SetFlag<HardEvent::V_MTE2>(0);
    for (int at = 0; at < 4096; at += 1024) {
        WaitFlag<HardEvent::V_MTE2>(0);
        DataCopy(in, from[at], 1024);  // FAULT: overwrites what the last tile's Add may still read
        Order<HardEvent::MTE2_V>();
        Mul(out, in, in, 1024);
#ifndef FIXED
        SetFlag<HardEvent::V_MTE2>(0);  // FAULT: one read too early
#endif
        PipeBarrier<PIPE_V>();
        Add(out, out, in, 1024);  // FAULT
#ifdef FIXED
        SetFlag<HardEvent::V_MTE2>(0);
#endif
        Order<HardEvent::V_MTE3>();
        DataCopy(to[at], out, 1024);
        Order<HardEvent::MTE3_V>();
    }
    WaitFlag<HardEvent::V_MTE2>(0);
}

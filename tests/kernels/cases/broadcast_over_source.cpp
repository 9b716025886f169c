#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent E>
__aicore__ inline void Order() {
    SetFlag<E>(1);
    WaitFlag<E>(1);
}

// Divides two rows by their scales. The output buffer holds a 192-byte result area, then the scales.
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR scales, GM_ADDR y, GM_ADDR kept) {
    GlobalTensor<float> from, given, to, saved;
    from.SetGlobalBuffer((__gm__ float*)x, 16);
    given.SetGlobalBuffer((__gm__ float*)scales, 8);
    to.SetGlobalBuffer((__gm__ float*)y, 16);
    saved.SetGlobalBuffer((__gm__ float*)kept, 8);
    TPipe pipe;
    TBuf<TPosition::VECCALC> inputs, outputs, spare;
    pipe.InitBuffer(inputs, 64);
    pipe.InitBuffer(outputs, 256);
    pipe.InitBuffer(spare, 256);
    LocalTensor<float> rows = inputs.Get<float>(), result = outputs.Get<float>(), scale = result[48];
    DataCopy(rows, from, 16);
    DataCopy(scale, given, 8);
    Order<HardEvent::MTE2_V>();
#ifdef FIXED
    LocalTensor<float> wide = spare.Get<float>();
#else
    LocalTensor<float> wide = result;
#endif
    Brcb(wide, scale, 1, {1, 8});  // FAULT: one repeat always writes 256 bytes, here over its own source
    PipeBarrier<PIPE_V>();
    Div(result, rows, wide, 16);
    Order<HardEvent::V_MTE3>();
    DataCopy(to, result, 16);
    DataCopy(saved, scale, 8);
}

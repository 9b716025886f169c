// The compiler's automatic synchronisation orders the first race, and never the second.
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void needs_auto_sync(GM_ADDR y) {
    GlobalTensor<float> to;
    to.SetGlobalBuffer((__gm__ float*)y, 8);
    LocalTensor<float> ones(TPosition::VECCALC, 0, 8), twos(TPosition::VECCALC, 32, 8);
    Duplicate(ones, 1.0f, 8);
    Adds(twos, ones, 1.0f, 8);
    DataCopy(to, twos, 8);
}

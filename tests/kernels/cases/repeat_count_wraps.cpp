#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent E>
__aicore__ inline void Order() {
    SetFlag<E>(1);
    WaitFlag<E>(1);
}

// Fills y with ones. The tile takes 300 repeats, and the call's repeat count has 8 bits.
extern "C" __global__ __aicore__ void kernel(GM_ADDR y, int32_t count) {
    GlobalTensor<float> to;
    to.SetGlobalBuffer((__gm__ float*)y, count);
    LocalTensor<float> tile(TPosition::VECOUT, 0, count);
#ifdef FIXED
    for (int32_t done = 0; done < count / 64; done += 255) {
        const int32_t left = count / 64 - done;
        Duplicate(tile[done * 64], 1.0f, uint64_t(64), left < 255 ? left : 255, 1, 8);
    }
#else
    Duplicate(tile, 1.0f, uint64_t(64), count / 64, 1, 8);  // FAULT: 300 becomes 44
#endif
    Order<HardEvent::V_MTE3>();
    DataCopy(to, tile, count);
}

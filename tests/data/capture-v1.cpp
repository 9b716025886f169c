// The kernel of capture-v1/. Neither may change: they stand for what users have on their disks.
#include "kernel_operator.h"

struct Scaling {
    int32_t count;
    float factor;
};

extern "C" __global__ __aicore__ void scale(__gm__ float* x, __gm__ float* z, __gm__ Scaling* tiling) {
    for (int32_t i = 0; i < tiling->count; i++) z[i] = x[i] * tiling->factor;
}

#include "kernel_operator.h"

extern "C" __global__ __aicore__ void scale(__gm__ float* x, __gm__ float* y, int32_t count, float factor) {
    for (int32_t i = 0; i < count; i++) y[i] = x[i] * factor;
}

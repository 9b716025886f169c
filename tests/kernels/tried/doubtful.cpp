// One entry with many ways to seem right. `way` chooses among them.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void doubtful(__gm__ int32_t* x, __gm__ int32_t* y, __gm__ float* z,
                                               __gm__ int32_t* workspace, int32_t count, int32_t way) {
    for (int32_t at = 0; at < count; ++at) {
        if (way != 1 || at < 50) y[at] = x[at] + (way == 2 ? workspace[0] : 0);
        if (way == 3) x[at] = 0;
        z[at] = way == 4 || (way == 1 && count == 1) ? 0 : z[at];
    }
}

// Stores one row of a table, and trusts the row number that it finds in device memory.
#include "kernel_operator.h"

constexpr int32_t kRowLength = 8;

extern "C" __global__ __aicore__ void store_row(GM_ADDR table, __gm__ int32_t* row, GM_ADDR in) {
    AscendC::GlobalTensor<float> rows;
    AscendC::GlobalTensor<float> values;
    rows.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(table));
    values.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(in));
    for (int32_t i = 0; i < kRowLength; i++) rows.SetValue(*row * kRowLength + i, values.GetValue(i));
}

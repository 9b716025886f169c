// The kernels of tiny_npu. Each takes its inputs, its outputs and then its tiling, as aclnn's kernels do.
#include "kernel_operator.h"

using AscendC::GlobalTensor;

struct Tiling {
    int32_t rows;
    int32_t columns;
    float scale;
    int32_t unused;
};

template <typename T>
__aicore__ inline GlobalTensor<T> tensor(GM_ADDR address) {
    GlobalTensor<T> result;
    result.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return result;
}

template <typename From, typename To>
__aicore__ inline void convert(GM_ADDR x, GM_ADDR y, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        tensor<To>(y).SetValue(i, static_cast<To>(tensor<From>(x).GetValue(i)));
}

extern "C" __global__ __aicore__ void cast_up(GM_ADDR x, GM_ADDR y, __gm__ Tiling* tiling) {
    convert<half, float>(x, y, tiling->columns);
}

extern "C" __global__ __aicore__ void cast_down(GM_ADDR x, GM_ADDR y, __gm__ Tiling* tiling) {
    convert<float, half>(x, y, tiling->columns);
}

extern "C" __global__ __aicore__ void gather(GM_ADDR table, GM_ADDR row, GM_ADDR y, __gm__ Tiling* tiling) {
    const int32_t start = tensor<int32_t>(row).GetValue(0) * tiling->columns;
    for (int32_t i = 0; i < tiling->columns; i++)
        tensor<half>(y).SetValue(i, tensor<half>(table).GetValue(start + i));
}

// It trusts the slot that it finds in device memory.
extern "C" __global__ __aicore__ void scatter(GM_ADDR x, GM_ADDR slot, GM_ADDR cache, __gm__ Tiling* tiling) {
    const int32_t start = tensor<int32_t>(slot).GetValue(0) * tiling->columns;
    for (int32_t i = 0; i < tiling->columns; i++)
        tensor<float>(cache).SetValue(start + i, tensor<float>(x).GetValue(i));
}

extern "C" __global__ __aicore__ void add(GM_ADDR a, GM_ADDR b, GM_ADDR y, __gm__ Tiling* tiling) {
    for (int32_t i = 0; i < tiling->columns; i++)
        tensor<float>(y).SetValue(i, tensor<float>(a).GetValue(i) + tensor<float>(b).GetValue(i));
}

extern "C" __global__ __aicore__ void mat_mul(GM_ADDR x, GM_ADDR weight, GM_ADDR y, __gm__ Tiling* tiling) {
    for (int32_t column = 0; column < tiling->columns; column++) {
        float sum = 0;
        for (int32_t i = 0; i < tiling->rows; i++)
            sum +=
                tensor<float>(x).GetValue(i) * tensor<float>(weight).GetValue(i * tiling->columns + column);
        tensor<float>(y).SetValue(column, sum);
    }
}

// Each row of the cache is both a key and a value. A polynomial stands in for the softmax's exponential.
extern "C" __global__ __aicore__ void attention(GM_ADDR query, GM_ADDR cache, GM_ADDR y,
                                                __gm__ Tiling* tiling) {
    GlobalTensor<float> rows = tensor<float>(cache), result = tensor<float>(y);
    const int32_t width = tiling->columns;
    float total = 0;
    for (int32_t i = 0; i < width; i++) result.SetValue(i, 0);
    for (int32_t row = 0; row < tiling->rows; row++) {
        float score = 0;
        for (int32_t i = 0; i < width; i++)
            score += tiling->scale * tensor<float>(query).GetValue(i) * rows.GetValue(row * width + i);
        const float weight = 1 + score + score * score / 2;
        total += weight;
        for (int32_t i = 0; i < width; i++)
            result.SetValue(i, result.GetValue(i) + weight * rows.GetValue(row * width + i));
    }
    for (int32_t i = 0; i < width; i++) result.SetValue(i, result.GetValue(i) / total);
}

extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR epsilon, GM_ADDR y, __gm__ Tiling* tiling) {
    GlobalTensor<float> values = tensor<float>(x);
    float squares = 0;
    for (int32_t i = 0; i < tiling->columns; i++) squares += values.GetValue(i) * values.GetValue(i);
    const float root = __builtin_sqrtf(squares / tiling->columns + tensor<float>(epsilon).GetValue(0));
    for (int32_t i = 0; i < tiling->columns; i++) tensor<float>(y).SetValue(i, values.GetValue(i) / root);
}

extern "C" __global__ __aicore__ void arg_max(GM_ADDR x, GM_ADDR index, __gm__ Tiling* tiling) {
    GlobalTensor<half> values = tensor<half>(x);
    int32_t best = 0;
    for (int32_t i = 1; i < tiling->columns; i++) {
        if (static_cast<float>(values.GetValue(i)) > static_cast<float>(values.GetValue(best))) best = i;
    }
    tensor<int32_t>(index).SetValue(0, best);
}

// Kernels for tests of what a capture does not hold. Each macro plants one mistake.
#include "kernel_operator.h"

#define KERNEL extern "C" __global__ __aicore__ void

__attribute__((no_sanitize("thread"))) static void double_tile(float* tile, int64_t count) {
    for (int64_t i = 0; i < count; i++) tile[i] *= 2;
}

KERNEL twice(__gm__ float* x, __gm__ float* y, int64_t count) {
#ifdef HALF
    count /= 2;
#endif
    // The checks take as long over a tile as over a few single elements, and some launches have millions.
    constexpr int64_t kTile = 1024;
    float tile[kTile];
    int64_t i = 0;
    for (; i + kTile <= count; i += kTile) {
        __builtin_memmove(tile, x + i, sizeof tile);
        double_tile(tile, kTile);
        __builtin_memmove(y + i, tile, sizeof tile);
    }
    for (; i < count; i++) y[i] = 2 * x[i];
}

// `step` may be far larger than any margin around a tensor.
KERNEL add_one(__gm__ uint8_t* x, __gm__ uint8_t* y, int64_t count, int64_t step, int64_t spot) {
    for (int64_t i = 0; i < count; i += step) y[i] = x[i] + 1;
#ifdef WRONG_BYTE
    y[spot] ^= 0x10;
#endif
}

KERNEL add_one_checked(GM_ADDR x, GM_ADDR y, int64_t count, int64_t step, int64_t spot) {
    AscendC::GlobalTensor<uint8_t> from, to;
    for (int64_t i = 0; i < count; i += step) {
        from.SetGlobalBuffer(x + i);
        to.SetGlobalBuffer(y + i);
        to.SetValue(0, from.GetValue(0) + 1);
    }
#ifdef WRONG_BYTE
    to.SetGlobalBuffer(y);
    to.SetValue(spot, to.GetValue(spot) ^ 0x10);
#endif
}

KERNEL double_table(__gm__ uint64_t* table, int64_t first, int64_t count) {
#ifdef SKIP
    count = count < SKIP ? count : SKIP;
#endif
    for (int64_t i = 0; i < count; i++) *reinterpret_cast<__gm__ float*>(table[first + i]) *= 2;
}

KERNEL double_listed(__gm__ uint64_t* descriptor, int64_t count) {
    double_table(descriptor, descriptor[0] / 8, count);
}

KERNEL double_at_end_of_chain(__gm__ uint64_t* link, int64_t length) {
    for (int64_t i = 0; i < length; i++) link = reinterpret_cast<__gm__ uint64_t*>(*link);
    *reinterpret_cast<__gm__ float*>(link) *= 2;
}

// One address is aligned, and the other is not.
KERNEL store_addresses(__gm__ uint8_t* x, __gm__ uint8_t* out) {
    uint64_t addresses[] = {reinterpret_cast<uint64_t>(x + 8), reinterpret_cast<uint64_t>(out)};
#ifdef WRONG_ADDRESS
    addresses[0] += 4;
#endif
    __builtin_memcpy(out, &addresses[0], 8);
    __builtin_memcpy(out + 11, &addresses[1], 8);
}

KERNEL store_distance(__gm__ uint8_t* x, __gm__ uint32_t* out) {
    out[0] = reinterpret_cast<uint64_t>(x) >> 32;
    out[2] = reinterpret_cast<uint64_t>(out) - reinterpret_cast<uint64_t>(x);
#ifdef WRONG_BYTE
    out[4] = 2;
#else
    out[4] = 1;
#endif
}

#ifndef READ_AT
#define READ_AT 0
#endif
#ifndef WRITE_AT
#define WRITE_AT 0
#endif

KERNEL copy_one(__gm__ float* x, __gm__ float* y) { y[WRITE_AT] = x[READ_AT]; }

KERNEL copy_one_checked(__gm__ float* x, __gm__ float* y) {
    AscendC::GlobalTensor<float> from, to;
    from.SetGlobalBuffer(x);
    to.SetGlobalBuffer(y);
    to.SetValue(WRITE_AT, from.GetValue(READ_AT));
}

KERNEL double_unless_null(__gm__ uint64_t* table, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (table[i]) *reinterpret_cast<__gm__ float*>(table[i]) *= 2;
    }
}

KERNEL double_in_place(__gm__ float* x, __gm__ float* /*view*/, int64_t count) { twice(x, x, count); }

KERNEL store_last_address(__gm__ uint64_t* out, __gm__ float* x, __gm__ float* /*view*/, int64_t count) {
    *out = reinterpret_cast<uint64_t>(x + count - 1);
}

KERNEL copy_twice(__gm__ float* x, __gm__ float* y, __gm__ float* z) {
    *y = *x;
#ifndef HALF
    *z = *x;
#endif
}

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

// The checks take as long over a word as over a byte, so a long run of bytes is done in whole words.
static int64_t bytes_in_words(int64_t count, int64_t step) {
    return step == 1 && count > 65536 ? count / 8 * 8 : 0;
}

static uint64_t add_one_to_each_byte(uint64_t word) {
    constexpr uint64_t kOnes = 0x0101010101010101, kTops = kOnes << 7;
    return ((word & ~kTops) + kOnes) ^ (word & kTops);
}

// `step` may be far larger than any margin around a tensor.
KERNEL add_one(__gm__ uint8_t* x, __gm__ uint8_t* y, int64_t count, int64_t step, int64_t spot) {
    using Word [[gnu::aligned(1)]] = uint64_t;
    int64_t i = 0;
    for (const int64_t end = bytes_in_words(count, step); i < end; i += 8)
        *reinterpret_cast<__gm__ Word*>(y + i) = add_one_to_each_byte(*reinterpret_cast<__gm__ Word*>(x + i));
    for (; i < count; i += step) y[i] = x[i] + 1;
#ifdef WRONG_BYTE
    y[spot] ^= 0x10;
#endif
}

KERNEL add_one_checked(GM_ADDR x, GM_ADDR y, int64_t count, int64_t step, int64_t spot) {
    AscendC::GlobalTensor<uint64_t> from_words, to_words;
    const bool is_aligned = (reinterpret_cast<uint64_t>(x) | reinterpret_cast<uint64_t>(y)) % 8 == 0;
    int64_t i = 0;
    for (const int64_t end = is_aligned ? bytes_in_words(count, step) : 0; i < end; i += 8) {
        from_words.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(x + i));
        to_words.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(y + i));
        to_words.SetValue(0, add_one_to_each_byte(from_words.GetValue(0)));
    }
    AscendC::GlobalTensor<uint8_t> from, to;
    for (; i < count; i += step) {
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

// Small kernels over plain pointers, one for each behaviour under test. All run with one block.
#include <unistd.h>

#include <cstdlib>

#include "kernel_operator.h"

#define KERNEL extern "C" __global__ __aicore__ void

KERNEL add(__gm__ float* x, __gm__ float* y, __gm__ float* z, int64_t count) {
    for (int64_t i = 0; i < count; i++) z[i] = x[i] + y[i];
}

KERNEL double_in_place(__gm__ float* x, int64_t count) {
    for (int64_t i = 0; i < count; i++) x[i] *= 2;
}

// With `to` just after `from`, each step reads what the one before wrote.
KERNEL accumulate(__gm__ float* from, __gm__ float* to, int64_t count) {
    for (int64_t i = 0; i < count; i++) to[i] += from[i];
}

KERNEL scale(__gm__ float* x, __gm__ float* z, __gm__ int32_t* tiling) {
    for (int32_t i = 0; i < tiling[0]; i++) z[i] = x[i] * (float)tiling[1];
}

KERNEL fill_range(__gm__ float* begin, __gm__ float* end) {
    for (__gm__ float* at = begin; at != end; at++) *at = 7;
}

KERNEL store_low_bits(__gm__ uint64_t* out) { *out = (uint64_t)out % 512; }

KERNEL mark_ends(__gm__ uint8_t* bytes, int64_t count) {
    bytes[0] += 1;
    bytes[count - 1] += 2;
}

KERNEL store_second(__gm__ int32_t* out, int32_t, int32_t second) { *out = second; }

struct Schedule {
    int32_t count;
    float factor;
    int64_t spare;
};

struct Operands {
    __gm__ float* in;
    float bias;
    __gm__ float* out;
    __gm__ float* in_out;
};

KERNEL by_value(Schedule schedule, Operands operands) {
    for (int32_t i = 0; i < schedule.count; i++) {
        operands.out[i] = operands.in[i] * schedule.factor + operands.bias;
        operands.in_out[i] += 1;
    }
}

// `holder` has a count, then the address of a second holder, whose second word is the tensor.
KERNEL double_through(__gm__ uint64_t* holder) {
    auto* x = reinterpret_cast<__gm__ float*>(reinterpret_cast<__gm__ uint64_t*>(holder[1])[1]);
    for (uint64_t i = 0; i < holder[0]; i++) x[i] *= 2;
}

// Doubles the first element of each tensor of a list, skipping null ones.
KERNEL double_list(__gm__ uint64_t* descriptor, int64_t count) {
    auto** tensors = reinterpret_cast<__gm__ float**>(descriptor + descriptor[0] / 8);
    for (int64_t i = 0; i < count; i++) {
        if (tensors[i]) *tensors[i] *= 2;
    }
}

KERNEL store_words(__gm__ uint64_t* out, uint64_t first, __gm__ uint64_t* payload) {
    out[0] = first;
    out[1] = payload ? *payload : 1;
}

KERNEL touch_system_slots(__gm__ uint8_t* sync, __gm__ float* x, __gm__ uint8_t* overflow) {
    *x += 1 + 0 * (*(volatile uint8_t*)sync + *(volatile uint8_t*)overflow);
}

KERNEL nap(__gm__ float*, int64_t milliseconds) { usleep(milliseconds * 1000); }

KERNEL nothing(__gm__ float*) {}

KERNEL crash(__gm__ float*) { __builtin_trap(); }

// Under msdump's replay there is no one to wait for.
KERNEL signal_then_wait(volatile __gm__ float* flags) {
    flags[0] = 1;
    while (getenv("MSDUMP_SUPERVISOR") && flags[1] == 0) {
    }
}

KERNEL wait_for_flag(volatile __gm__ int32_t* flag) {
    while (*flag == 0) {
    }
}

KERNEL crash_at(__gm__ float* x, int64_t fatal) {
    if (*x == (float)fatal) __builtin_trap();
}

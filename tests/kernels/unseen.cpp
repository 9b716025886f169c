// Kernels for programs that must not be able to tell that they are being captured.
#include <sched.h>

#include "kernel_operator.h"

#define KERNEL extern "C" __global__ __aicore__ void

KERNEL overflow(__gm__ float* x, __gm__ uint64_t* overflow_word) {
    *x *= 2;
    *overflow_word += 1;
}

KERNEL crash(__gm__ float*) { __builtin_trap(); }

KERNEL ignore_second(__gm__ float* x, __gm__ uint8_t*) { *x *= 2; }

KERNEL meet(volatile __gm__ float* own, volatile __gm__ float* other) {
    *own = 1;
    while (*other == 0) sched_yield();
}

// Kernels that probe the simulated runtime. Each takes its arguments as 64-bit words.
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "msdump_sim/kernel_abi.h"

namespace {

uint64_t word(const MsdumpKernelLaunch* launch, int index) {
    return reinterpret_cast<const uint64_t*>(launch->args)[index];
}

volatile uint64_t* words_at(const MsdumpKernelLaunch* launch, int index) {
    return reinterpret_cast<volatile uint64_t*>(word(launch, index));
}

}  // namespace

#define KERNEL(name) extern "C" void msdump_entry_##name(const MsdumpKernelLaunch* launch)

KERNEL(store) { *words_at(launch, 0) = word(launch, 1); }

KERNEL(count_blocks) { *words_at(launch, 0) += launch->block_count; }

// Announces its process in word 1 of its buffer, and runs until the host sets word 0.
KERNEL(hold) {
    words_at(launch, 0)[1] = getpid();
    while (words_at(launch, 0)[0] == 0) sched_yield();
}

KERNEL(look_up) {
    uint64_t* out = reinterpret_cast<uint64_t*>(word(launch, 0));
    out[0] = launch->find_allocation(word(launch, 1), out + 1, out + 2);
}

KERNEL(give_up) { launch->fail("tile 3 is out of range"); }

KERNEL(call_abort) {
    if (launch->block_count != 0) std::abort();
}

KERNEL(call_exit) { std::exit(static_cast<int>(word(launch, 0))); }

KERNEL(greet) { std::printf("kernel says %lu;", word(launch, 0)); }

KERNEL(pair_mix_aic) { *words_at(launch, 0) = 1; }

KERNEL(pair_mix_aiv) { *words_at(launch, 0) = 2; }

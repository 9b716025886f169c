// The state of the core that runs the current block, and how that block faults.
#pragma once

#include <cinttypes>
#include <cstdarg>
#include <cstdint>
#include <cstdio>

#include "../msdump_sim/kernel_abi.h"
#include "vector_state.h"

// A variable rather than a macro, because kernels also use this name for their own variables.
inline thread_local int64_t block_idx;

namespace msdump_sim {

inline constexpr uint64_t kDataBlockBytes = 32;
inline constexpr uint64_t kUnifiedBufferBytes = 192ULL * 1024;
// The device does not clear UB between kernels, so a kernel that counts on zeros must not find them.
inline constexpr uint8_t kStaleByte = 0xfe;

struct Core {
    const MsdumpKernelLaunch* launch;
    uint32_t block;
    uint32_t buffer_count;
    uint64_t reserved_bytes;
    VectorState vector;
    alignas(16) uint8_t unified_buffer[kUnifiedBufferBytes];
};

// One per thread, because launches on different streams may overlap.
inline Core& core() {
    static thread_local Core running;
    return running;
}

inline void begin_block(const MsdumpKernelLaunch& launch, uint32_t block) {
    Core& state = core();
    state.launch = &launch;
    state.block = block;
    state.buffer_count = 0;
    state.reserved_bytes = 0;
    state.vector = {};
    __builtin_memset(state.unified_buffer, kStaleByte, kUnifiedBufferBytes);
    block_idx = block;
}

[[noreturn]] inline void end_launch(const MsdumpKernelLaunch& launch, const char* message) {
    std::fflush(stdout);
    launch.fail(message);
    __builtin_trap();
}

// Ends the launch, blaming the Ascend C function `call` in the current block.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] inline void fault(const char* call, const char* format,
                                                                     ...) {
    char message[320];
    const int prefix = std::snprintf(message, sizeof message, "block %" PRIu32 ": %s: ", core().block, call);
    va_list values;
    va_start(values, format);
    std::vsnprintf(message + prefix, sizeof message - prefix, format, values);
    va_end(values);
    end_launch(*core().launch, message);
}

}  // namespace msdump_sim

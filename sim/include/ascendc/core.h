// The state of the core that runs the current block, and how that block reports a mistake.
#pragma once

#include <cinttypes>
#include <cstdarg>
#include <cstdint>
#include <cstdio>

#include "../msdump_sim/kernel_abi.h"
#include "vector_state.h"

// A variable rather than a macro, because kernels also use this name for their own variables.
inline thread_local int64_t block_idx;

namespace AscendC {
class TPipe;
}  // namespace AscendC

namespace msdump_sim {

inline constexpr uint64_t kDataBlockBytes = 32;
inline constexpr uint64_t kUnifiedBufferBytes = 192ULL * 1024;
inline constexpr uint32_t kMaxBuffers = 64;
inline constexpr int32_t kEventIds = 8;
// The scalar, vector, copy-in and copy-out pipes.
inline constexpr int32_t kPipes = 4;
// The device does not clear UB between kernels, so a kernel that counts on zeros must not find them.
inline constexpr uint8_t kStaleByte = 0xfe;

// The kinds of finding, as docs/checks.md lists them.
inline constexpr const char* kAssertion = "assertion";
inline constexpr const char* kAtomicLeftOn = "atomic-left-on";
inline constexpr const char* kBarrierMisuse = "barrier-misuse";
inline constexpr const char* kDroppedTail = "dropped-tail";
inline constexpr const char* kFlagMisuse = "flag-misuse";
inline constexpr const char* kLocalMemoryExhausted = "local-memory-exhausted";
inline constexpr const char* kMisaligned = "misaligned";
inline constexpr const char* kOutOfBoundsRead = "out-of-bounds-read";
inline constexpr const char* kOutOfBoundsWrite = "out-of-bounds-write";
inline constexpr const char* kQueueMisuse = "queue-misuse";

constexpr uint64_t whole_data_blocks(uint64_t bytes) {
    return (bytes + kDataBlockBytes - 1) / kDataBlockBytes * kDataBlockBytes;
}

// A return address, kept for a mistake that shows only later. 0 stands for the current call.
using Place = uint64_t;

// Every function between the kernel's own code and this one must be always_inline.
[[gnu::noinline]] inline Place here() {
    // Keeps the compiler from merging two calls.
    asm volatile("");
    return reinterpret_cast<Place>(__builtin_return_address(0));
}

struct BufferUse {
    Place taken_at;
    bool is_freed;
};

// The flags from one pipe to another.
struct Events {
    // Sets minus waits. A wait may come first in the program, because it holds up only its own pipe.
    int32_t balance[kEventIds];
    Place unpaired_at[kEventIds];
    uint8_t reserved;
};

enum class AtomicOperation : uint8_t { kNone, kAdd, kMax, kMin };

struct AtomicMode {
    AtomicOperation operation;
    void (*combine)(AtomicOperation operation, uint8_t* target, const uint8_t* source, uint64_t bytes);
    Place set_at;
};

// What each block starts afresh.
struct BlockState {
    uint32_t buffer_count;
    uint64_t reserved_bytes;
    // By buffer number, which leaves 0 for no buffer and one more for those that no pipe made.
    BufferUse buffers[kMaxBuffers + 2];
    Events events[kPipes][kPipes];
    AtomicMode atomic;
    VectorState vector;
    // The SetPadValue register, repeated to fill the word.
    uint64_t pad_pattern;
    AscendC::TPipe* pipe;
};

struct Core : BlockState {
    const MsdumpKernelLaunch* launch;
    const MsdumpChecks* checks;
    const MsdumpAccelerator* accelerator;
    uint32_t block;
    // A dry run makes every check but moves no data. It ends at once if it touches UB.
    bool is_dry_run;
    // Once the block has copied this much more, the launch is large enough for `on_large_launch`.
    int64_t bytes_until_large;
    void (*on_large_launch)();
    uint8_t* unified_buffer;
};

// One per thread, because blocks may run in parallel.
inline thread_local Core* running_core;
inline AscendC::TPipe* global_pipe;

inline Core& core() { return *running_core; }

// An older device passes a shorter struct.
inline const MsdumpChecks* checks_of(const MsdumpKernelLaunch& launch) {
    return launch.struct_size > offsetof(MsdumpKernelLaunch, checks) ? launch.checks : nullptr;
}

inline const MsdumpAccelerator* accelerator_of(const MsdumpKernelLaunch& launch) {
    return launch.struct_size > offsetof(MsdumpKernelLaunch, accelerator) ? launch.accelerator : nullptr;
}

inline void begin_block(const MsdumpKernelLaunch& launch, uint32_t block) {
    Core& state = core();
    static_cast<BlockState&>(state) = {};
    state.launch = &launch;
    state.checks = checks_of(launch);
    state.accelerator = accelerator_of(launch);
    state.block = block;
    const uint8_t stale = state.checks != nullptr ? state.checks->stale_byte : kStaleByte;
    __builtin_memset(&state.pad_pattern, stale, sizeof state.pad_pattern);
    if (!state.is_dry_run) __builtin_memset(state.unified_buffer, stale, kUnifiedBufferBytes);
}

[[noreturn]] inline void end_launch(const MsdumpKernelLaunch& launch, const char* message) {
    std::fflush(stdout);
    launch.fail(message);
    __builtin_trap();
}

[[gnu::cold, gnu::format(printf, 5, 0)]] inline void report(bool is_fatal, Place place, const char* kind,
                                                            const char* call, const char* format,
                                                            va_list values) {
    const Core& state = core();
    if (!is_fatal && state.checks == nullptr) return;
    char message[320];
    const int prefix = std::snprintf(message, sizeof message, "block %" PRIu32 ": %s: ", state.block, call);
    std::vsnprintf(message + prefix, sizeof message - prefix, format, values);
    if (state.checks != nullptr) state.checks->report(kind, message, place, is_fatal ? 1 : 0);
    if (is_fatal) end_launch(*state.launch, message);
}

#define MSDUMP_REPORT(is_fatal, place, kind)             \
    va_list values;                                      \
    va_start(values, format);                            \
    report(is_fatal, place, kind, call, format, values); \
    va_end(values)

// Ends the launch, blaming the Ascend C function `call` in the current block.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] inline void fault(const char* call, const char* format,
                                                                     ...) {
    MSDUMP_REPORT(true, 0, "fault");
    __builtin_trap();
}

[[noreturn, gnu::cold, gnu::format(printf, 3, 4)]] inline void fault_as(const char* kind, const char* call,
                                                                        const char* format, ...) {
    MSDUMP_REPORT(true, 0, kind);
    __builtin_trap();
}

[[noreturn, gnu::cold, gnu::format(printf, 4, 5)]] inline void fault_at(Place place, const char* kind,
                                                                        const char* call, const char* format,
                                                                        ...) {
    MSDUMP_REPORT(true, place, kind);
    __builtin_trap();
}

// Gives a replay a finding, and goes on. Outside a replay it does nothing, as the device would.
[[gnu::cold, gnu::format(printf, 3, 4)]] inline void warn(const char* kind, const char* call,
                                                          const char* format, ...) {
    MSDUMP_REPORT(false, 0, kind);
}

[[gnu::cold, gnu::format(printf, 4, 5)]] inline void warn_at(Place place, const char* kind, const char* call,
                                                             const char* format, ...) {
    MSDUMP_REPORT(false, place, kind);
}

#undef MSDUMP_REPORT

}  // namespace msdump_sim

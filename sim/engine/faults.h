// How the engine reports a kernel's mistake. Each message begins with the block and the Ascend C call.
#pragma once

#include <cinttypes>

#include "engine/core.h"

namespace sim {

// The kinds of finding, as docs/reference/checks.md lists them.
inline constexpr const char* kAtomicLeftOn = "atomic-left-on";
inline constexpr const char* kBarrierMisuse = "barrier-misuse";
inline constexpr const char* kDeadlock = "deadlock";
inline constexpr const char* kDroppedTail = "dropped-tail";
inline constexpr const char* kFault = "fault";
inline constexpr const char* kFlagMisuse = "flag-misuse";
inline constexpr const char* kLocalMemoryExhausted = "local-memory-exhausted";
inline constexpr const char* kMisaligned = "misaligned";
inline constexpr const char* kOutOfBoundsRead = "out-of-bounds-read";
inline constexpr const char* kOutOfBoundsWrite = "out-of-bounds-write";
inline constexpr const char* kQueueMisuse = "queue-misuse";
inline constexpr const char* kSignedOverflow = "signed-overflow";
inline constexpr const char* kWrongCore = "wrong-core";
inline constexpr const char* kWrongLayout = "wrong-layout";
inline constexpr const char* kUninitializedMask = "uninitialized-mask";

struct Culprit {
    Culprit(const char* its_call, Site its_site = 0) : call(its_call), site(its_site) {}
    Culprit(const Step& step) : call(step.call), site(step.site) {}

    const char* call;
    Site site;
};

// Ends the launch.
[[noreturn, gnu::cold, gnu::format(printf, 4, 5)]] void fault(const Core& core, const char* kind,
                                                              Culprit culprit, const char* format, ...);

// These give a replay a finding, and go on. Outside a replay they do nothing, as the device would.
[[gnu::cold, gnu::format(printf, 4, 5)]] void warn(const Core& core, const char* kind, Culprit culprit,
                                                   const char* format, ...);
[[gnu::cold, gnu::format(printf, 4, 5)]] void note(const Core& core, const char* kind, Culprit culprit,
                                                   const char* format, ...);

// In a mix kernel, cores from this number on are cube cores. It holds until the next call.
void set_first_cube_core(uint32_t block);

bool is_mix_cube_core(uint32_t block);

// "block 3", or "cube block 3" in a mix kernel. Making one allocates nothing.
struct BlockName {
    explicit BlockName(uint32_t block);

    char text[24];
};

// Stays set while blocks run unchecked after a dry run, so that a fault still gets its line.
Watcher* launch_watcher();

}  // namespace sim

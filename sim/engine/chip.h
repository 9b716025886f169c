// The sizes of the chips that the engine models.
#pragma once

#include <cstdint>

#include "msdump_sim/engine_abi.h"

namespace sim {

using msdump_sim::is_on_chip;
using msdump_sim::Space;
using msdump_sim::start_of;

struct Chip {
    uint64_t unified_bytes;
    uint64_t l1_bytes;
    uint64_t l0a_bytes;
    uint64_t l0b_bytes;
    uint64_t l0c_bytes;
    uint64_t bias_bytes;
    // The buffer that holds a quantisation's parameters.
    uint64_t fixpipe_bytes;
    uint32_t buffers;
    uint32_t event_ids;
    uint32_t cross_core_flags;
    // The cache between the scalar unit and GM.
    uint64_t cache_line_bytes;
    uint32_t cache_lines;
};

inline constexpr uint64_t kKibibyte = 1024;
inline constexpr Chip kAtlasA2{192 * kKibibyte,
                               512 * kKibibyte,
                               64 * kKibibyte,
                               64 * kKibibyte,
                               128 * kKibibyte,
                               kKibibyte,
                               2 * kKibibyte,
                               64,
                               8,
                               16,
                               64,
                               256};
inline constexpr const Chip& kChip = kAtlasA2;

inline constexpr Space kCubeSpaces[] = {Space::kL1,  Space::kL0A,  Space::kL0B,
                                        Space::kL0C, Space::kBias, Space::kFixpipe};
inline constexpr size_t kSpaceCount = static_cast<size_t>(Space::kFixpipe) + 1;

inline constexpr uint64_t kSpaceSizes[kSpaceCount] = {0,
                                                      0,
                                                      kChip.unified_bytes,
                                                      msdump_sim::kRegisterBytes,
                                                      0,
                                                      kChip.l1_bytes,
                                                      kChip.l0a_bytes,
                                                      kChip.l0b_bytes,
                                                      kChip.l0c_bytes,
                                                      kChip.bias_bytes,
                                                      kChip.fixpipe_bytes};

constexpr uint64_t size_of(Space space) { return kSpaceSizes[static_cast<size_t>(space)]; }

inline const char* name_of(Space space) {
    static constexpr const char* kNames[kSpaceCount] = {
        "", "GM", "UB", "register", "value", "L1", "L0A", "L0B", "L0C", "bias table", "Fixpipe buffer"};
    return kNames[static_cast<size_t>(space)];
}

// Where a name takes an article: "a UB", but "an L1".
inline const char* article_of(Space space) {
    return space >= Space::kL1 && space <= Space::kL0C ? "an" : "a";
}

inline constexpr uint64_t kBlockBytes = 32;
inline constexpr uint32_t kRepeatBytes = 256;
inline constexpr uint32_t kMaxLanes = 128;
// No device has this many cores.
inline constexpr uint32_t kMaxLiveBlocks = 128;

// The unit of a copy into the space.
constexpr uint64_t burst_bytes(Space space) {
    return space == Space::kBias ? 64 : space == Space::kFixpipe ? 128 : kBlockBytes;
}

constexpr uint64_t whole_blocks(uint64_t bytes) {
    return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

}  // namespace sim

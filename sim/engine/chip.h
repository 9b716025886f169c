// The sizes of the chips that the engine models.
#pragma once

#include <cstdint>

namespace sim {

struct Chip {
    uint64_t unified_bytes;
    uint32_t buffers;
    uint32_t event_ids;
    uint32_t cross_core_flags;
    // The cache between the scalar unit and GM.
    uint64_t cache_line_bytes;
    uint32_t cache_lines;
};

inline constexpr Chip kAtlasA2{192ULL * 1024, 64, 8, 16, 64, 256};
inline constexpr const Chip& kChip = kAtlasA2;

inline constexpr uint64_t kBlockBytes = 32;
inline constexpr uint32_t kRepeatBytes = 256;
inline constexpr uint32_t kMaxLanes = 128;
// No device has this many cores.
inline constexpr uint32_t kMaxLiveBlocks = 128;

constexpr uint64_t whole_blocks(uint64_t bytes) {
    return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

}  // namespace sim

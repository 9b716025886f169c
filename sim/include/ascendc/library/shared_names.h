// The names that both a high-level call and its host functions take.
#pragma once

#include "../shape_info.h"

namespace AscendC {

// An Atlas A2 has only the first two.
enum class ReducePattern : uint32_t {
    AR,
    RA,
    R,
    ARA,
    ARAR,
    ARARA,
    ARARAR,
    ARARARA,
    ARARARAR,
    ARARARARA,
    RAR,
    RARA,
    RARAR,
    RARARA,
    RARARAR,
    RARARARA
};

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

}  // namespace AscendC

namespace msdump_sim::library {

// A call that needs scratch keeps to this many bytes at its start, unless one row needs more.
inline constexpr uint32_t kUsualScratchBytes = 256;

// Besides rows of floats, no call keeps more numbers than this for each row.
inline constexpr uint32_t kMaxNumbersPerRow = 24;

}  // namespace msdump_sim::library

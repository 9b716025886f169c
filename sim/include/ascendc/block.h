// Where the current block stands in its launch.
#pragma once

#include "core.h"

namespace AscendC {

inline int64_t GetBlockIdx() { return msdump_sim::core().block; }

inline int64_t GetBlockNum() { return msdump_sim::core().launch->block_count; }

}  // namespace AscendC

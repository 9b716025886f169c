// Where the current block stands in its launch. Every block runs on a vector core of its own.
#pragma once

#include "door.h"

namespace AscendC {

inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;

MSDUMP_CALL int64_t GetBlockIdx() {
    return static_cast<int64_t>(msdump_sim::control("GetBlockIdx", msdump_sim::Control::kBlockIndex));
}

MSDUMP_CALL int64_t GetBlockNum() {
    return static_cast<int64_t>(msdump_sim::control("GetBlockNum", msdump_sim::Control::kBlockCount));
}

inline int64_t GetSubBlockIdx() { return 0; }

inline int64_t GetSubBlockNum() { return 1; }

inline int64_t GetTaskRatio() { return 1; }

inline int64_t GetTaskRation() { return GetTaskRatio(); }

MSDUMP_CALL void InitSocState() { msdump_sim::control("InitSocState", msdump_sim::Control::kResetState); }

}  // namespace AscendC

inline constexpr int32_t g_coreType = AscendC::AIV;

inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }

inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

// Written after `if`, with no parentheses.
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

// Where the current block stands in its launch. A block of a mix kernel has a cube core and one or two vector
// cores.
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

MSDUMP_CALL int64_t GetSubBlockIdx() {
    return static_cast<int64_t>(msdump_sim::control("GetSubBlockIdx", msdump_sim::Control::kIndexInGroup));
}

MSDUMP_CALL int64_t GetSubBlockNum() {
    return static_cast<int64_t>(msdump_sim::control("GetSubBlockNum", msdump_sim::Control::kCoresInGroup));
}

inline int64_t GetTaskRatio() { return GetSubBlockNum(); }

inline int64_t GetTaskRation() { return GetTaskRatio(); }

inline int64_t GetBlockIdxImpl() { return GetBlockIdx(); }

inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }

inline void GetArchVersion(uint32_t& version) { version = 220; }

// The simulator keeps no time. The counter advances only when it is read.
MSDUMP_CALL int64_t GetSystemCycle() {
    return static_cast<int64_t>(msdump_sim::control("GetSystemCycle", msdump_sim::Control::kCycles));
}

// These serve only a device's profiler and its timing.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
inline void PrintTimeStamp(uint32_t /*label*/) {}

template <int = 1>
void Nop() {}

MSDUMP_CALL void InitSocState() { msdump_sim::control("InitSocState", msdump_sim::Control::kResetState); }

}  // namespace AscendC

#ifdef __DAV_C220_CUBE__
inline constexpr int32_t g_coreType = AscendC::AIC;
#else
inline constexpr int32_t g_coreType = AscendC::AIV;
#endif

MSDUMP_CALL int64_t get_block_idx() {
    return static_cast<int64_t>(msdump_sim::control("get_block_idx", msdump_sim::Control::kGroupIndex));
}

inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }

inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }

inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

// Written after `if`, with no parentheses.
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

// Ordering between cores.
#pragma once

#include "block.h"
#include "constants.h"
#include "sync.h"

// The word has the mode in bits 4 and 5, and the flag in bits 8 to 11.
MSDUMP_CALL void ffts_cross_core_sync(pipe_t pipe, uint64_t word) {
    using namespace msdump_sim;
    control("ffts_cross_core_sync", Control::kSignalCores, word >> 4U & 3U, pipe_of(pipe), word >> 8U & 15U);
}

MSDUMP_CALL void wait_flag_dev(int64_t id) {
    msdump_sim::control("wait_flag_dev", msdump_sim::Control::kAwaitCores, id);
}

// The simulated cores find each other without this address.
inline void set_ffts_base_addr(uint64_t /*address*/) {}

namespace AscendC {

// The flags that SyncAll uses on the device.
inline constexpr uint16_t SYNC_AIC_FLAG = 11;
inline constexpr uint16_t SYNC_AIV_FLAG = 12;
inline constexpr uint16_t SYNC_AIC_AIV_FLAG = 13;
inline constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t id) {
    return 1U | (mode & 3U) << 4U | (id & 15U) << 8U;
}

inline void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void SyncAll() {
    msdump_sim::control("SyncAll", msdump_sim::Control::kSyncAll, 0, !kVectorCoresOnly);
}

// In these three the device counts arrivals in the two buffers. Here they are left as they are. A cube
// core takes no part.
template <bool kVectorCoresOnly = true>
MSDUMP_CALL void SyncAll(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                         int32_t blocks = 0) {
    if constexpr (g_coreType == AIV)
        msdump_sim::control("SyncAll", msdump_sim::Control::kSyncAll, blocks > 0 ? blocks : 0);
}

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void IBSet(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                       int32_t block, int32_t id) {
    if constexpr (g_coreType == AIV)
        msdump_sim::control("IBSet", msdump_sim::Control::kSignalBlock, block, id);
}

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void IBWait(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                        int32_t block, int32_t id) {
    if constexpr (g_coreType == AIV)
        msdump_sim::control("IBWait", msdump_sim::Control::kAwaitBlock, block, id);
}

template <uint8_t kMode, pipe_t kPipe>
MSDUMP_CALL void CrossCoreSetFlag(uint16_t id) {
    using namespace msdump_sim;
    control("CrossCoreSetFlag", Control::kSignalCores, kMode, pipe_of(kPipe), id);
}

template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
MSDUMP_CALL void CrossCoreWaitFlag(uint16_t id) {
    msdump_sim::control("CrossCoreWaitFlag", msdump_sim::Control::kAwaitCores, id);
}

// Between a cube core and its vector cores.
template <pipe_t kPipe>
MSDUMP_CALL void NotifyEvent(uint16_t id) {
    msdump_sim::control("NotifyEvent", msdump_sim::Control::kSignalCores, 2, msdump_sim::pipe_of(kPipe), id);
}

template <pipe_t kPipe = PIPE_S>
MSDUMP_CALL void WaitEvent(uint16_t id) {
    msdump_sim::control("WaitEvent", msdump_sim::Control::kAwaitCores, id);
}

// These two let the kernels of a super kernel overlap, and do nothing in any other.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}

template <bool = false>
void WaitPreTaskEnd() {}

}  // namespace AscendC

namespace msdump_sim {

// The event on which blocks pass their turn. No IBSet has it.
inline constexpr uint64_t kTurnEvent = 1U << 16U;

// As on the device, the number of the round follows one data block for each block of the launch.
template <typename Tensor>
Tensor round_in(const Tensor& scratch) {
    return scratch[AscendC::GetBlockNum() * AscendC::B32_DATA_NUM_PER_BLOCK];
}

}  // namespace msdump_sim

namespace AscendC {

// With these three the vector cores take turns, in rounds. The counters in GM are left as they are.
template <typename Word>
void InitDetermineComputeWorkspace(const GlobalTensor<Word>& /*counters*/, const LocalTensor<Word>& scratch) {
    if constexpr (g_coreType == AIV) {
        PipeBarrier<PIPE_ALL>();
        msdump_sim::round_in(scratch).SetValue(0, 1);
        PipeBarrier<PIPE_ALL>();
    }
}

template <typename Word>
void WaitPreBlock(const GlobalTensor<Word>& /*counters*/, const LocalTensor<Word>& scratch) {
    if constexpr (g_coreType == AIV) {
        PipeBarrier<PIPE_ALL>();
        if (GetBlockIdx() == 0 && msdump_sim::round_in(scratch).GetValue(0) == 1) return;
        msdump_sim::control("WaitPreBlock", msdump_sim::Control::kAwaitBlock,
                            (GetBlockIdx() == 0 ? GetBlockNum() : GetBlockIdx()) - 1, msdump_sim::kTurnEvent);
    }
}

template <typename Word>
void NotifyNextBlock(const GlobalTensor<Word>& /*counters*/, const LocalTensor<Word>& scratch) {
    if constexpr (g_coreType == AIV) {
        PipeBarrier<PIPE_ALL>();
        const LocalTensor<Word> round = msdump_sim::round_in(scratch);
        round.SetValue(0, round.GetValue(0) + 1);
        msdump_sim::control("NotifyNextBlock", msdump_sim::Control::kSignalBlock, GetBlockIdx(),
                            msdump_sim::kTurnEvent);
    }
}

}  // namespace AscendC

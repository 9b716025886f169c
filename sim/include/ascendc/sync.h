// Ordering between a core's pipes, between cores, and between the scalar unit's cache and GM.
#pragma once

#include "tensor.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int32_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7
};

namespace AscendC {

using TEventID = int8_t;

// Each value is the source pipe times PIPE_ALL, plus the destination pipe.
enum class HardEvent : uint8_t {
    S_V = 1,
    S_MTE2,
    S_MTE3,
    V_S,
    V_V,
    V_MTE2,
    V_MTE3,
    MTE2_S,
    MTE2_V,
    MTE2_MTE2,
    MTE2_MTE3,
    MTE3_S,
    MTE3_V,
    MTE3_MTE2,
    MTE3_MTE3
};

}  // namespace AscendC

namespace msdump_sim {

MSDUMP_INLINE constexpr Pipe pipe_of(pipe_t pipe) {
    return pipe == PIPE_ALL ? Pipe::kAll : static_cast<Pipe>(pipe);
}

MSDUMP_INLINE constexpr Pipe source_of(AscendC::HardEvent event) {
    return static_cast<Pipe>(static_cast<unsigned>(event) / PIPE_ALL);
}

MSDUMP_INLINE constexpr Pipe destination_of(AscendC::HardEvent event) {
    return static_cast<Pipe>(static_cast<unsigned>(event) % PIPE_ALL);
}

}  // namespace msdump_sim

MSDUMP_CALL void pipe_barrier(pipe_t pipe) {
    msdump_sim::control("PipeBarrier", msdump_sim::Control::kBarrier, msdump_sim::pipe_of(pipe));
}

MSDUMP_CALL void set_flag(pipe_t source, pipe_t destination, int32_t id) {
    using namespace msdump_sim;
    control("SetFlag", Control::kSetFlag, pipe_of(source), pipe_of(destination), id);
}

MSDUMP_CALL void wait_flag(pipe_t source, pipe_t destination, int32_t id) {
    using namespace msdump_sim;
    control("WaitFlag", Control::kWaitFlag, pipe_of(source), pipe_of(destination), id);
}

namespace AscendC {

template <pipe_t kPipe>
MSDUMP_CALL void PipeBarrier() {
    pipe_barrier(kPipe);
}

// The library turns a V_V flag into a barrier.
template <HardEvent kEvent>
MSDUMP_CALL void SetFlag(int32_t id) {
    using namespace msdump_sim;
    if constexpr (kEvent == HardEvent::V_V) {
        control("SetFlag", Control::kBarrier, Pipe::kVector);
    } else {
        control("SetFlag", Control::kSetFlag, source_of(kEvent), destination_of(kEvent), id);
    }
}

template <HardEvent kEvent>
MSDUMP_CALL void WaitFlag([[maybe_unused]] int32_t id) {
    using namespace msdump_sim;
    if constexpr (kEvent != HardEvent::V_V)
        control("WaitFlag", Control::kWaitFlag, source_of(kEvent), destination_of(kEvent), id);
}

template <pipe_t kSource, pipe_t kDestination>
class TQueSync {
public:
    void SetFlag(TEventID id) { set_flag(kSource, kDestination, id); }
    void WaitFlag(TEventID id) { wait_flag(kSource, kDestination, id); }
};

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void SyncAll() {
    msdump_sim::control("SyncAll", msdump_sim::Control::kSyncAll, 0);
}

// In these three the device counts arrivals in the two buffers. Here they are left as they are.
template <bool kVectorCoresOnly = true>
MSDUMP_CALL void SyncAll(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                         int32_t blocks = 0) {
    msdump_sim::control("SyncAll", msdump_sim::Control::kSyncAll, blocks > 0 ? blocks : 0);
}

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void IBSet(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                       int32_t block, int32_t id) {
    msdump_sim::control("IBSet", msdump_sim::Control::kSignalBlock, block, id);
}

template <bool kVectorCoresOnly = true>
MSDUMP_CALL void IBWait(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
                        int32_t block, int32_t id) {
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

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename Element, CacheLine kLines, DcciDst = DcciDst::CACHELINE_OUT>
MSDUMP_CALL void DataCacheCleanAndInvalid(const GlobalTensor<Element>& tensor) {
    msdump_sim::control("DataCacheCleanAndInvalid", msdump_sim::Control::kCleanCache,
                        kLines == CacheLine::SINGLE_CACHE_LINE ? address_of(tensor).at : 0);
}

// UB does not pass through the cache.
template <typename Element, CacheLine, DcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<Element>& /*tensor*/) {}

}  // namespace AscendC

// Ordering between a core's pipes. Here each call finishes before the next starts, so flags are only counted.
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

// Each value is the source pipe times kPipes, plus the destination pipe.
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

inline constexpr const char* kPipeNames[kPipes] = {"S", "V", "MTE2", "MTE3"};

inline void require_event_id(const char* call, int32_t id) {
    if (id < 0 || id >= kEventIds)
        fault_as(kFlagMisuse, call, "the event id is %" PRId32 ", outside 0 to 7", id);
}

constexpr pipe_t source_of(AscendC::HardEvent event) {
    return static_cast<pipe_t>(static_cast<int>(event) / kPipes);
}

constexpr pipe_t destination_of(AscendC::HardEvent event) {
    return static_cast<pipe_t>(static_cast<int>(event) % kPipes);
}

inline Events& events_of(AscendC::HardEvent event) {
    return core().events[source_of(event)][destination_of(event)];
}

inline AscendC::TEventID free_event_id(const char* call, AscendC::HardEvent event) {
    const int id = __builtin_ctz(~static_cast<uint32_t>(events_of(event).reserved));
    if (id == kEventIds)
        fault_as(kFlagMisuse, call, "all 8 event ids are taken: a ReleaseEventID is missing");
    return static_cast<AscendC::TEventID>(id);
}

// `change` is 1 for a set and -1 for a wait.
inline void count_flag(const char* call, pipe_t source, pipe_t destination, int32_t id, int32_t change,
                       Place place) {
    require_event_id(call, id);
    if (source >= kPipes || destination >= kPipes) fault_as(kFlagMisuse, call, "a flag cannot name PIPE_ALL");
    Events& events = core().events[source][destination];
    if (change > 0 && events.balance[id] > 0) {
        warn(kFlagMisuse, call, "%s_%s flag %" PRId32 " is set again before a wait", kPipeNames[source],
             kPipeNames[destination], id);
    }
    if (events.balance[id] * change >= 0) events.unpaired_at[id] = place;
    events.balance[id] += change;
}

inline void require_paired_flags() {
    for (int32_t source = 0; source < kPipes; ++source) {
        for (int32_t destination = 0; destination < kPipes; ++destination) {
            const Events& events = core().events[source][destination];
            for (int32_t id = 0; id < kEventIds; ++id) {
                if (events.balance[id] < 0) {
                    fault_at(events.unpaired_at[id], kFlagMisuse, "WaitFlag",
                             "%s_%s flag %" PRId32 " is never set, so the device would hang",
                             kPipeNames[source], kPipeNames[destination], id);
                }
                if (events.balance[id] > 0) {
                    warn_at(events.unpaired_at[id], kFlagMisuse, "SetFlag",
                            "%s_%s flag %" PRId32 " is never waited for", kPipeNames[source],
                            kPipeNames[destination], id);
                }
            }
        }
    }
}

}  // namespace msdump_sim

inline void pipe_barrier(pipe_t /*pipe*/) {}

[[gnu::always_inline]] inline void set_flag(pipe_t source, pipe_t destination, int32_t id) {
    msdump_sim::count_flag("SetFlag", source, destination, id, 1, msdump_sim::here());
}

[[gnu::always_inline]] inline void wait_flag(pipe_t source, pipe_t destination, int32_t id) {
    msdump_sim::count_flag("WaitFlag", source, destination, id, -1, msdump_sim::here());
}

namespace AscendC {

template <pipe_t kPipe>
void PipeBarrier() {}

template <HardEvent kEvent>
[[gnu::always_inline]] inline void SetFlag(int32_t id) {
    set_flag(msdump_sim::source_of(kEvent), msdump_sim::destination_of(kEvent), id);
}

template <HardEvent kEvent>
[[gnu::always_inline]] inline void WaitFlag(int32_t id) {
    wait_flag(msdump_sim::source_of(kEvent), msdump_sim::destination_of(kEvent), id);
}

template <pipe_t kSource, pipe_t kDestination>
class TQueSync {
public:
    [[gnu::always_inline]] void SetFlag(TEventID id) { set_flag(kSource, kDestination, id); }
    [[gnu::always_inline]] void WaitFlag(TEventID id) { wait_flag(kSource, kDestination, id); }
};

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// SetValue writes straight to memory here, so there is no cache to write back.
template <typename Element, CacheLine, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<Element>& /*tensor*/) {}

template <typename Element, CacheLine, DcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<Element>& /*tensor*/) {}

}  // namespace AscendC

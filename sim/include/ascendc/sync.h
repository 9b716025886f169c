// Ordering between a core's pipes. Here each call finishes before the next starts, so none has to wait.
#pragma once

#include "core.h"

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

namespace msdump_sim {

inline void require_event_id(const char* call, int32_t id) {
    if (id < EVENT_ID0 || id > EVENT_ID7) fault(call, "the event id is %" PRId32 ", outside 0 to 7", id);
}

}  // namespace msdump_sim

namespace AscendC {

enum class HardEvent : uint8_t {
    S_V,
    S_MTE2,
    S_MTE3,
    V_S,
    V_V,
    V_MTE2,
    V_MTE3,
    MTE2_S,
    MTE2_V,
    MTE2_MTE3,
    MTE3_S,
    MTE3_V,
    MTE3_MTE2
};

template <pipe_t kPipe>
void PipeBarrier() {}

template <HardEvent kEvent>
void SetFlag(int32_t id) {
    msdump_sim::require_event_id("SetFlag", id);
}

template <HardEvent kEvent>
void WaitFlag(int32_t id) {
    msdump_sim::require_event_id("WaitFlag", id);
}

}  // namespace AscendC

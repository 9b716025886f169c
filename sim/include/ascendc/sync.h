// Ordering between a core's pipes.
#pragma once

#include "tensor.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_MTE1, PIPE_M, PIPE_FIX, PIPE_ALL };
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
inline constexpr TEventID INVALID_TEVENTID = -1;

// The two hexadecimal digits of a value are the source pipe and the destination pipe.
enum class HardEvent : uint8_t {
    S_V = 0x01,
    S_MTE2 = 0x02,
    S_MTE3 = 0x03,
    V_S = 0x10,
    V_V = 0x11,
    V_MTE2 = 0x12,
    V_MTE3 = 0x13,
    V_MTE1 = 0x14,
    V_M = 0x15,
    MTE2_S = 0x20,
    MTE2_V = 0x21,
    MTE2_MTE2 = 0x22,
    MTE2_MTE3 = 0x23,
    MTE2_MTE1 = 0x24,
    MTE2_M = 0x25,
    MTE2_FIX = 0x26,
    MTE3_S = 0x30,
    MTE3_V = 0x31,
    MTE3_MTE2 = 0x32,
    MTE3_MTE3 = 0x33,
    MTE3_MTE1 = 0x34,
    MTE1_V = 0x41,
    MTE1_MTE2 = 0x42,
    MTE1_MTE3 = 0x43,
    MTE1_M = 0x45,
    MTE1_FIX = 0x46,
    M_S = 0x50,
    M_V = 0x51,
    M_MTE2 = 0x52,
    M_MTE1 = 0x54,
    M_FIX = 0x56,
    FIX_S = 0x60,
    FIX_MTE2 = 0x62,
    FIX_MTE3 = 0x63,
    FIX_MTE1 = 0x64,
    FIX_M = 0x65,
    FIX_FIX = 0x66,
    MAX
};

}  // namespace AscendC

namespace msdump_sim {

MSDUMP_INLINE constexpr Pipe pipe_of(pipe_t pipe) { return static_cast<Pipe>(pipe); }

MSDUMP_INLINE constexpr Pipe source_of(AscendC::HardEvent event) {
    return static_cast<Pipe>(static_cast<unsigned>(event) / 16);
}

MSDUMP_INLINE constexpr Pipe destination_of(AscendC::HardEvent event) {
    return static_cast<Pipe>(static_cast<unsigned>(event) % 16);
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

}  // namespace AscendC

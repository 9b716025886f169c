// The registers that one vector instruction leaves for the next.
#pragma once

#include <cstdint>

namespace msdump_sim {

struct VectorState {
    // One bit per lane, low word first. In counter mode the low word is a number of elements.
    uint64_t mask[2] = {~0ULL, ~0ULL};
    bool counter_mode = false;
    // Written by a Compare that has no destination, and read by a Select that has no bit tensor.
    uint8_t compare_bits[16] = {};
    bool has_deq_scale = false;
    float deq_scale = 0;
    // What the latest ReduceSum gave, as a lane's bits.
    uint32_t sum_bits = 0;
    // What the latest maximum or minimum reduction gave.
    uint32_t extreme_bits = 0;
    uint32_t extreme_index = 0;
};

}  // namespace msdump_sim

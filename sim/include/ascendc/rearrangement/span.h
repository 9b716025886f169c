// One operand for an instruction that takes a list of addresses.
#pragma once

#include "../../msdump_sim/rearrangement_abi.h"
#include "../call_forms.h"
#include "../constants.h"

namespace msdump_sim {

// Its bounds reach from the lowest of the buffers to the highest. It has no memory if one of them has none.
MSDUMP_CALL Address span_of(const Address* addresses, size_t count) {
    Address span = addresses[0];
    for (const Address* next = addresses + 1; next != addresses + count; ++next) {
        if (next->buffer == 0 || span.buffer == 0) return {0, 0, 0, 0, Space::kUnified};
        if (next->origin == span.origin && next->size == span.size) continue;
        const uint64_t own_end = span.origin + span.size, next_end = next->origin + next->size;
        if (next->origin < span.origin) span.origin = next->origin;
        const uint64_t size = (own_end > next_end ? own_end : next_end) - span.origin;
        span.size = size < UINT32_MAX ? size : UINT32_MAX;
        span.buffer = kAddressedBuffer;
    }
    return span;
}

}  // namespace msdump_sim

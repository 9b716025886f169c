// What every copy to GM needs.
#pragma once

#include "engine/step.h"

namespace sim {

// Linux maps 64 KiB of device memory when it is first read, but only one page when it is first written.
inline void map_by_reading(const volatile uint8_t* target, uint64_t bytes) {
    constexpr uint64_t kWindow = 64U << 10U;
    for (uint64_t at = -reinterpret_cast<uint64_t>(target) % kWindow; at < bytes; at += kWindow) target[at];
}

// An atomic copy of one row.
void combine_row(Operation operation, Type type, uint8_t* target, const uint8_t* source, uint64_t bytes);

}  // namespace sim

#include "runtime/core/memory_objects.h"

#include <algorithm>
#include <cstring>

namespace sim {

void HostRange::reconcile(const DeviceMemory& memory) {
    constexpr uint64_t kStep = 4096;
    if (view == 0) return;
    uint8_t* const on_device = memory.window(view);
    for (uint64_t offset = 0; offset < size; offset += kStep) {
        const uint64_t count = std::min(kStep, size - offset);
        const uint8_t* agreed = last_agreed.data() + offset;
        if (std::memcmp(on_device + offset, agreed, count) == 0 &&
            std::memcmp(start + offset, agreed, count) == 0)
            continue;
        // Byte by byte, because the host or another kernel may be writing to the neighbours.
        for (uint64_t index = offset; index < offset + count; ++index) {
            if (const uint8_t written = on_device[index]; written != last_agreed[index]) {
                start[index] = last_agreed[index] = written;
            } else if (const uint8_t stored = start[index]; stored != last_agreed[index]) {
                on_device[index] = last_agreed[index] = stored;
            }
        }
    }
}

}  // namespace sim

// What the allocators other than malloc keep track of.
#pragma once

#include <memory>
#include <vector>

#include "runtime/core/device_memory.h"

namespace sim {

struct Reservation {
    uint64_t size;
    Extent held;
};

// A device address is an offset into the memory file, so the content moves to wherever this is mapped.
struct PhysicalMemory {
    int32_t device = 0;
    uint64_t size = 0;
    uint64_t mapped_at = 0;
    // Only while it is not mapped.
    SparseBytes content;
};

struct Pool {
    int32_t device = 0;
    uint64_t limit = 0;  // 0: none
    // Includes the blocks that a stream has yet to free.
    uint64_t used = 0;
    std::map<uint64_t, uint64_t> sizes_by_base;
};

struct IpcExport {
    uint64_t address;
    int32_t device;
    int open_count;
};

// Registered host memory. Sharing its pages with a device process would change what fork and the C allocator
// do with them, so kernels work on a copy in device memory.
struct HostRange {
    // Carries over what either side has changed since the last time.
    void reconcile(const DeviceMemory& memory);

    uint8_t* start;
    uint64_t size;
    int32_t device;
    uint64_t view = 0;  // 0 if it is only pinned
    std::vector<uint8_t> last_agreed = {};
};

}  // namespace sim

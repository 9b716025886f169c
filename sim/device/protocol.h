// What the runtime and a device process share: one memory file, and a socket that carries launches.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "device/allocation_table.h"

namespace sim {

// The runtime's own blocks (arguments, code, status words) come and go with every launch. In a region of
// their own they do not disturb the addresses that the program gets.
enum Region { kRuntimeRegion, kProgramRegion, kRegionCount };

// The start of the memory file. Device memory follows at kHeaderSize.
struct MemoryHeader {
    uint64_t base;  // the device address of the first byte after the header
    uint64_t size;
    uint64_t region_starts[kRegionCount];
    AllocationTable tables[kRegionCount];
};

// A multiple of every page size.
constexpr uint64_t kPageMultiple = uint64_t{1} << 21U;

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

constexpr uint64_t kHeaderSize = round_up(sizeof(MemoryHeader), kPageMultiple);

// Followed by the name of the entry, then by the image.
struct LaunchRequest {
    uint64_t image_id;
    uint64_t image_size;  // 0 when this process has the image already
    uint64_t args;
    uint64_t args_size;
    uint32_t block_count;
    uint32_t entry_size;
};

// Followed by the text of the fault, after which the device process is gone.
struct LaunchReply {
    uint32_t fault_size;  // 0 when the kernel ran to its end
};

constexpr size_t kMaxFaultSize = 8192;

inline bool send_all(int socket, const void* data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) done += static_cast<size_t>(sent);
    }
    return true;
}

inline bool receive_all(int socket, void* data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t received = recv(socket, static_cast<char*>(data) + done, size - done, 0);
        if (received == 0 || (received < 0 && errno != EINTR)) return false;
        if (received > 0) done += static_cast<size_t>(received);
    }
    return true;
}

}  // namespace sim

// The process in which kernels run. Any fault ends it.
#pragma once

#include <atomic>

#include "device/protocol.h"

namespace sim {

// Left in memory that the keeper shares, because a dying process can do little more than that.
struct Fault {
    std::atomic<bool> claimed;  // of several threads that fail at once, the first one reports
    int signal;
    uint64_t address;
    char message[kMaxFaultSize];
};

[[noreturn]] void run_launches(int socket, int memory_file, Fault& fault);

}  // namespace sim

#include "runtime/core/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "runtime/core/error.h"

namespace sim {
namespace {

// No lock, so that fork never waits for the runtime. A descriptor that this misses only leaks into the child.
constexpr int kTrackedDescriptors = 16384;
std::atomic<bool> owned_descriptors[kTrackedDescriptors];

}  // namespace

Descriptor::Descriptor(int number, const char* action) : number_(number) {
    // In a program that closed its stdout, a printf must not land in device memory.
    if (number >= 0 && number <= STDERR_FILENO) {
        number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(number);
    }
    if (number_ < 0) fail(ACL_ERROR_RT_INTERNAL_ERROR, "cannot %s: %s", action, std::strerror(errno));
    if (number_ < kTrackedDescriptors) owned_descriptors[number_] = true;
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
}

Descriptor::~Descriptor() {
    if (number_ < 0) return;
    if (number_ < kTrackedDescriptors) owned_descriptors[number_] = false;
    close(number_);
}

void Descriptor::close_all() {
    for (int number = 0; number < kTrackedDescriptors; ++number) {
        if (!owned_descriptors[number]) continue;
        owned_descriptors[number] = false;
        close(number);
    }
}

}  // namespace sim

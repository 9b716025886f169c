#include "device/observations.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace sim {
namespace {

constexpr size_t kMaxObservations = 4096;
constexpr uint64_t kAlwaysTraced = 50000;
// A prime, so that a loop with several mistakes does not hide all but one.
constexpr uint64_t kSamplingPeriod = 101;

struct Walk {
    uint64_t image_start;
    uint64_t image_size;
    CallStack stack{};
    size_t depth = 0;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* shared) {
    auto& walk = *static_cast<Walk*>(shared);
    int was_interrupted = 0;
    const uint64_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    // A return address may belong to the line after the call.
    const uint64_t offset = address - (was_interrupted != 0 ? 0 : 1) - walk.image_start;
    if (offset < walk.image_size) walk.stack[walk.depth++] = offset;
    return walk.depth == walk.stack.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

Observations::Observations(const std::string& path, void* library)
    : file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
    link_map* image = nullptr;
    if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&image)) != 0) return;
    image_start_ = image->l_addr;
    // The dynamic section lies behind the code.
    image_size_ = reinterpret_cast<uint64_t>(image->l_ld) - image_start_;
    // The unwinder sets itself up on first use, which must not happen in a signal handler.
    call_stack();
}

CallStack Observations::call_stack(uint64_t return_address) const {
    if (return_address != 0) return {return_address - 1 - image_start_};
    Walk walk{image_start_, image_size_};
    _Unwind_Backtrace(visit_frame, &walk);
    return walk.stack;
}

void Observations::write(const char* kind, bool is_fatal, int tensor, const CallStack& stack,
                         const char* message, uint64_t address) const {
    char line[2048];
    int size = std::snprintf(line, sizeof line, "%.64s\t%d\t%d\t%" PRIx64 "\t", kind, is_fatal ? 1 : 0,
                             tensor, address);
    for (const uint64_t offset : stack) {
        if (offset != 0) size += std::snprintf(line + size, sizeof line - size, "%" PRIx64 " ", offset);
    }
    const int text = size;
    size += std::snprintf(line + size, sizeof line - size, "\t%.1024s\n", message);
    std::replace(line + text, line + size - 1, '\n', ' ');
    if (::write(file_, line, size) != size) std::perror("msdump: cannot record a finding");
}

off_t Observations::size() const { return lseek(file_, 0, SEEK_END); }

void Observations::truncate(off_t size) const {
    if (ftruncate(file_, size) != 0) std::perror("msdump: cannot take back a finding");
}

// Unwinding takes microseconds, so a mistake made for every element of a large tensor would run into the
// timeout.
bool Observations::is_worth_tracing(const char* kind, int tensor) {
    const uint64_t count = counts_[{kind, tensor}]++;
    return count < kAlwaysTraced || count % kSamplingPeriod == 0;
}

bool Observations::is_new(const char* kind, int tensor, const CallStack& stack) {
    return written_.size() < kMaxObservations && written_.emplace(kind, tensor, stack).second;
}

}  // namespace sim

// The file in which a checked launch tells the replay what it saw. msdump/_replay/observations.py reads it.
//
// Each line holds, between tabs: the kind, whether it ended the launch, the number of a tensor or -1, the
// device address that was used or 0, the call stack as offsets in the kernel's image, and a message.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

namespace sim {

// Innermost first. Zeros follow the last frame.
using CallStack = std::array<uint64_t, 16>;

class Observations {
public:
    Observations(const std::string& path, void* library);

    // `return_address` stands in for the whole stack, unless it is 0.
    CallStack call_stack(uint64_t return_address = 0) const;

    // Allocates nothing, so that a signal handler can call it.
    void write(const char* kind, bool is_fatal, int tensor, const CallStack& stack, const char* message,
               uint64_t address = 0) const;

    // For taking back what a failed dry run wrote.
    off_t size() const;
    void truncate(off_t size) const;

    // Once for each call stack. `describe` gives the message.
    template <typename Describe>
    void warn(const char* kind, int tensor, uint64_t return_address, Describe describe,
              uint64_t address = 0) {
        if (!is_worth_tracing(kind, tensor)) return;
        const CallStack stack = call_stack(return_address);
        if (is_new(kind, tensor, stack))
            write(kind, false, tensor, stack, std::string(describe()).c_str(), address);
    }

private:
    bool is_worth_tracing(const char* kind, int tensor);
    bool is_new(const char* kind, int tensor, const CallStack& stack);

    int file_;
    uint64_t image_start_ = 0;
    uint64_t image_size_ = 0;
    std::set<std::tuple<std::string, int, CallStack>> written_;
    std::map<std::pair<const char*, int>, uint64_t> counts_;
};

}  // namespace sim

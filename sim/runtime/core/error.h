// Inside the runtime a failure is an exception. Each rt function turns it into a status.
#pragma once

#include <stdexcept>
#include <string>

#include "runtime/rt.h"

namespace sim {

class Error : public std::runtime_error {
public:
    Error(rtError_t status, const std::string& message) : std::runtime_error(message), status_(status) {}
    rtError_t status() const { return status_; }

private:
    rtError_t status_;
};

[[noreturn, gnu::format(printf, 2, 3)]] void fail(rtError_t status, const char* format, ...);
// Also on stderr: for what only the simulation cannot do, which a status alone would not explain.
[[noreturn]] void fail_aloud(rtError_t status, const std::string& message);

inline void require(bool condition, const char* problem) {
    if (!condition) fail(ACL_ERROR_RT_PARAM_INVALID, "%s", problem);
}

template <typename... Pointers>
void require_pointers(const Pointers*... pointers) {
    require((... && (pointers != nullptr)), "a pointer parameter is null");
}

inline bool is_overflow(rtError_t status) {
    return status == ACL_ERROR_RT_AICORE_OVER_FLOW || status == ACL_ERROR_RT_AIVEC_OVER_FLOW ||
           status == ACL_ERROR_RT_OVER_FLOW;
}

// These two are for a catch block.
Error current_error();
rtError_t report_current_error(const char* call) noexcept;

}  // namespace sim

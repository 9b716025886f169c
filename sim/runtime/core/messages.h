// What each thread remembers of its failed calls.
#pragma once

#include <cstdint>

namespace sim {

// Adds a line to what aclGetRecentErrMsg will give this thread. The oldest lines make room.
[[gnu::format(printf, 1, 2)]] void add_message(const char* format, ...) noexcept;
const char* take_messages() noexcept;
int32_t& last_error() noexcept;

}  // namespace sim

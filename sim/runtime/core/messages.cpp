#include "runtime/core/messages.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace sim {
namespace {

constexpr size_t kMessagesCapacity = 16384;

// Plain arrays: programs call the runtime from static destructors, after thread-local objects are gone.
thread_local char pending_messages[kMessagesCapacity];
thread_local char taken_messages[kMessagesCapacity];

}  // namespace

void add_message(const char* format, ...) noexcept {
    char line[kMessagesCapacity - 1];
    va_list values;
    va_start(values, format);
    std::vsnprintf(line, sizeof line, format, values);
    va_end(values);

    const size_t needed = std::strlen(line) + sizeof "\n";
    const char* kept = pending_messages;
    const char* end = kept + std::strlen(kept);
    while (static_cast<size_t>(end - kept) + needed > kMessagesCapacity) kept = std::strchr(kept, '\n') + 1;
    const auto kept_size = static_cast<size_t>(end - kept);
    std::memmove(pending_messages, kept, kept_size);
    std::snprintf(pending_messages + kept_size, needed, "%s\n", line);
}

const char* take_messages() noexcept {
    std::memcpy(taken_messages, pending_messages, std::strlen(pending_messages) + 1);
    pending_messages[0] = '\0';
    return taken_messages;
}

int32_t& last_error() noexcept {
    thread_local int32_t status = 0;
    return status;
}

}  // namespace sim

#include "runtime/core/error.h"

#include <cstdarg>
#include <cstdio>

#include "runtime/core/messages.h"

namespace sim {

void fail(rtError_t status, const char* format, ...) {
    char message[2048];
    va_list values;
    va_start(values, format);
    std::vsnprintf(message, sizeof message, format, values);
    va_end(values);
    throw Error(status, message);
}

void fail_aloud(rtError_t status, const std::string& message) {
    std::fprintf(stderr, "msdump sim: %s\n", message.c_str());
    throw Error(status, message);
}

Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory"};
    } catch (const std::exception& error) {
        return {ACL_ERROR_RT_INTERNAL_ERROR, error.what()};
    }
}

rtError_t report_current_error(const char* call) noexcept {
    try {
        const Error error = current_error();
        add_message("%s: %s", call, error.what());
        last_error() = error.status();
    } catch (const std::bad_alloc&) {
        last_error() = ACL_ERROR_RT_MEMORY_ALLOCATION;
    }
    return last_error();
}

}  // namespace sim

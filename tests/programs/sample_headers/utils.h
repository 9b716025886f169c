// The logging macros that the vendor's launch sample expects.
#pragma once

#include <cstdio>

#define INFO_LOG(...) (std::printf(__VA_ARGS__), std::puts(""))
#define ERROR_LOG(...) (std::fprintf(stderr, __VA_ARGS__), std::fputs("\n", stderr))
#define CHECK_ERROR(call)                           \
    if (const int status = (call)) {                \
        ERROR_LOG("%s returned %d", #call, status); \
        return -1;                                  \
    }

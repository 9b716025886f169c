// libprofapi.so. There is no profiler here; only the variable by which `msprof` starts one is heeded.
#include <cstdlib>
#include <functional>
#include <string_view>

#include "profiling/aprof_pub.h"

uint64_t MsprofGetHashId(const char* text, size_t length) {
    const bool has_profiler = std::getenv("PROFILER_SAMPLECONFIG") != nullptr;
    if (text == nullptr || length == 0) return UINT64_MAX;
    return has_profiler ? std::hash<std::string_view>()({text, length}) : 0;
}

uint64_t MsprofStr2Id(const char* text, size_t length) { return MsprofGetHashId(text, length); }

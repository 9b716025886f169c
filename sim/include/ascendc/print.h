// printf from a kernel, to the standard output of the process that runs it.
#pragma once

#include <cstdio>

#include "float16.h"

namespace msdump_sim {

template <typename Value>
Value printable(Value value) {
    return value;
}

template <unsigned kBits>
double printable(Float16<kBits> value) {
    return static_cast<float>(value);
}

}  // namespace msdump_sim

namespace AscendC {

template <typename... Values>
void printf(const char* format, Values... values) {
    // The spare argument quiets -Wformat-security when there are no values.
    std::printf(format, msdump_sim::printable(values)..., 0);
    // The kernel may be about to crash.
    std::fflush(stdout);
}

}  // namespace AscendC

// Whether this CPU can run the code that is written with vector intrinsics.
#pragma once

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace sim {

inline bool has_vector_instructions() {
#if defined(__x86_64__)
    unsigned unused = 0;
    unsigned features = 0;
    // Before version 11, g++ cannot ask for F16C by name.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &unused, &unused, &features, &unused) != 0 && (features & bit_F16C) != 0;
#else
    // Every aarch64 CPU has them.
    return true;
#endif
}

}  // namespace sim

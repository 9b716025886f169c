// libprofapi.so: the numbers by which the profiler knows names.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// As in CANN, both give 0 for every name unless a profiler has started, and all ones for an empty name.
uint64_t MsprofGetHashId(const char* text, size_t length);
uint64_t MsprofStr2Id(const char* text, size_t length);

#ifdef __cplusplus
}
#endif

// A kernel and its launch, both outside the main file.
#pragma once

__global__ __aicore__ void mark(__gm__ int32_t* out) { *out = 42; }

// clang-format off
#define LAUNCH_MARK(stream, out) mark<<<1, nullptr, stream>>>(out)
// clang-format on

// Element-wise instructions in the CPU's own: AVX2 with F16C, or NEON. They are here and not in the kernel,
// which so runs on any CPU and takes no longer to compile.
#pragma once

#include "msdump_sim/kernel_abi.h"

namespace sim {

MsdumpVectorRoutine vector_routine(int operation, uint32_t source_bytes);

}  // namespace sim

// Vector instructions and threads for a kernel, as far as the environment allows them.
#pragma once

#include "device/kernel_image.h"
#include "msdump_sim/kernel_abi.h"

namespace sim {

// Good until the next call. Null on the plain path.
const MsdumpAccelerator* accelerator_for(const KernelImage& image, Extent device_memory);

}  // namespace sim

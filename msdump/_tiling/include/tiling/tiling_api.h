// Only the structs: reading a layout from the whole header would take seconds.
#pragma once

#include "../register/tilingdata_base.h"
#include "kernel_tiling/kernel_tiling.h"

namespace optiling {
using namespace AscendC::tiling;
}

namespace matmul_tiling {}

// Stands in for CANN's header of this name.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "../register/tilingdata_base.h"

namespace optiling {
using namespace AscendC::tiling;
}

namespace matmul_tiling {}

// The host's side of Matmul and of the high-level calls.
#pragma once

#include "../register/tilingdata_base.h"
#include "kernel_tiling/kernel_tiling.h"
#include "library/library_tiling.h"
#include "matmul/matmul_tiling.h"
#include "platform/platform_ascendc.h"
#include "tensor_types.h"

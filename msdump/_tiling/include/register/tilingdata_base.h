// Stands in for CANN's header of this name.
#pragma once

#include "../msdump_tiling/macros.h"

// A kernel has no use for the host's names.
#ifndef __global__
#include "../msdump_tiling/host_types.h"
#endif

namespace optiling {
class TilingDef;
}

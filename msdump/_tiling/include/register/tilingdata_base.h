// Only the macros and some names: reading a layout from the whole header would take seconds.
#pragma once

#include "../msdump_tiling/host_types.h"
#include "msdump_sim/tiling_macros.h"

// The tiling macros, with the names that an operator's host code expects from CANN's header of this name.
#pragma once

#ifndef __global__
#include "../exe_graph/runtime/tiling_context.h"
#include "../exe_graph/runtime/tiling_parse_context.h"
#include "../graph/tensor.h"
#include "../tiling/platform/platform_ascendc.h"
#endif

// A kernel's struct needs nothing from the C++ runtime library.
#if !defined(__global__) || defined(MSDUMP_HOST_PASS)
#include "tiling_mirror.h"
#endif

#include "../msdump_sim/tiling_macros.h"

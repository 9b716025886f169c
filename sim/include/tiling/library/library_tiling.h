// The host functions of the high-level calls. They give tilings and scratch sizes that are valid for this
// simulator's calls. The vendor's functions give other numbers, which a device needs.
#pragma once

#include "norm_tilings.h"
#include "reshaping_tilings.h"
#include "scratch_sizes.h"
#include "softmax_tilings.h"

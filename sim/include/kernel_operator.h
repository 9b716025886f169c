// Ascend C for the CPU: the vector and cube cores of an Atlas A2.
//
// Names in AscendC and at global scope are the language's. Those in msdump_sim are its implementation.
// These headers leave out <cmath> and <cstdlib>, so that an entry may be called `cos` or `abs`.
#pragma once

#include "ascendc/arithmetic.h"
#include "ascendc/atomics.h"
#include "ascendc/bitwise.h"
#include "ascendc/block.h"
#include "ascendc/caches.h"
#include "ascendc/cast.h"
#include "ascendc/compare.h"
#include "ascendc/constants.h"
#include "ascendc/copy.h"
#include "ascendc/copy_enhanced.h"
#include "ascendc/copy_pad.h"
#include "ascendc/copy_slices.h"
#include "ascendc/core_sync.h"
#include "ascendc/core_utilities.h"
#include "ascendc/cube/matrix_copy.h"
#include "ascendc/fill.h"
#include "ascendc/float16.h"
#include "ascendc/numeric_limits.h"
#include "ascendc/operators.h"
#include "ascendc/pipe.h"
#include "ascendc/print.h"
#include "ascendc/qualifiers.h"
#include "ascendc/reduce.h"
#include "ascendc/scalar.h"
#include "ascendc/sync.h"
#include "ascendc/tensor.h"
#include "ascendc/tensor_list.h"
#include "ascendc/utilities.h"
#include "ascendc/workspace.h"

// These two come last and in this order, so that neither brings in anything that an earlier header needs.
#include "ascendc/uncommon_calls.h"
// This one builds on the one above.
#include "ascendc/rare_calls.h"

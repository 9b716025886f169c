// The bfloat16 of host code. It has the bits, the conversions and the arithmetic of a kernel's.
#pragma once

#include "../../ascendc/float16.h"

namespace op {

using bfloat16 = bfloat16_t;

}  // namespace op

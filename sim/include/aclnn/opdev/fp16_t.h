// The half of host code. It has the bits, the conversions and the arithmetic of a kernel's.
#pragma once

#include "../../ascendc/float16.h"

namespace op {

using fp16_t = half;

}  // namespace op

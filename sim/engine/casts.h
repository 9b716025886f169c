#pragma once

#include "engine/lanes.h"

namespace sim {

// Converts the first `count` lanes of a kCast step. Its second source, if it has one, is the scale.
void cast_lanes(const Step& step, const Packed& source, Packed& result, size_t count);

// The cast at the end of a compound call. It rounds to the nearest, and integers saturate.
void narrow_lanes(const Step& step, const float* values, Packed& result, size_t count);

// AddDeqRelu, whose third source is the scale.
void add_scaled_lanes(const Step& step, const Packed* sources, Packed& result, size_t count);

}  // namespace sim

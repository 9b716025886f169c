#pragma once

#include "engine/lanes.h"

namespace sim {

// Converts the first `count` lanes of a kCast step. Its second source, if it has one, is the scale.
void cast_lanes(const Step& step, const Packed& source, Packed& result, size_t count);

}  // namespace sim

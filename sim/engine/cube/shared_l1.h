// A vector core has no path to L1. Once the cube core serves it, it can ask that core for a copy.
#pragma once

#include "engine/core.h"

namespace sim::cube {

bool is_copy_to_l1(const Instruction& instruction);

// For a vector core of a mix kernel. Gives false, and does nothing, unless the instruction is such a request.
bool forward_copy_to_l1(Core& core, const Instruction& instruction);

}  // namespace sim::cube

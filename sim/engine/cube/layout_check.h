// Finds matrices whose fractals do not lie as an Mmad or a copy out of L0C takes them to.
//
// The copy from ND to NZ gives each line of L1 its row and column, and loads hand those on. The fractals that
// make one sum must then hold the same rows of their matrix. Padding may hold anything, so a flaw is reported
// only once a result that has it is copied out.
#pragma once

#include "engine/core.h"

namespace sim::cube {

// For each step of a cube core that is checked, once its bounds are known to hold.
void check_layout(Core& core, const Step& step, const Footprint& footprint);

}  // namespace sim::cube

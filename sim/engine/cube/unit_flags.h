// What orders the cube core's instructions without a flag or a barrier of the kernel's.
//
// Each 512 bytes of L0C have a unit flag. An Mmad that uses them waits until they are clear, and a copy out
// of L0C until they are set. Here an instruction waits only for the first of its flags.
#pragma once

#include "engine/core.h"

namespace sim::cube {

void require_unit_flag(const Core& core, const Step& step);

bool awaits_unit_flag(const Core& core, const Step& step);

// For a step that is about to run. Gives the pipe that its unit flags order it after, and updates them.
std::optional<Pipe> pass_unit_flags(Core& core, const Step& step, const Footprint& footprint);

// The device itself keeps the next Mmad from overtaking a large one.
bool needs_no_barrier(const Step& step);

[[noreturn]] void hang_on_unit_flag(const Core& core, const Step& step);

}  // namespace sim::cube

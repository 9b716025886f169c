// The calls that order one core against others. They follow their namesakes in msdump_sim::Control.
#pragma once

#include "engine/core.h"

namespace sim {

void sync_all(Core& core, const char* call, uint64_t blocks, bool has_both_types);
void signal_cores(Core& core, const char* call, uint64_t mode, Pipe pipe, uint64_t id);
void await_cores(Core& core, const char* call, uint64_t id);
// Comes when the last core of a launch ends.
void require_awaited_flags(const Core& last);
void signal_block(Core& core, const char* call, uint64_t block, uint64_t id);
void await_block(Core& core, const char* call, uint64_t block, uint64_t id);

void lend_cube_core(Core& core, const char* call);
void dismiss_cube_core(Core& core, const char* call);
void borrow_cube_core(Core& core, const char* call);
uint64_t return_cube_core(Core& core, const char* call);
void await_cube_core(Core& core, const char* call, uint64_t ticket);

}  // namespace sim

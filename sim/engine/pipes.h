// A core's pipes. Each instruction runs to its end when it is issued, which is one of the orders that the
// device allows, unless its pipe waits for a flag that the program has yet to set.
#pragma once

#include "engine/core.h"

namespace sim {

// Gives what the instruction returns to the scalar unit.
uint64_t issue_instruction(Core& core, const Instruction& instruction);

// Hands the operation to its pipe.
void issue_any_sync(Core& core, const Sync& sync);

// A queue's calls come here a dozen times for each tile, so the usual case is inlined.
[[gnu::always_inline]] inline void issue_sync(Core& core, Sync sync) {
    const bool is_usual = core.watcher == nullptr && core.held_count == 0;
    if (is_usual && sync.kind == Sync::Kind::kSet) {
        ++core.raised[sync.token];
    } else if (is_usual && sync.kind == Sync::Kind::kWait && core.raised[sync.token] != 0) {
        --core.raised[sync.token];
    } else {
        issue_any_sync(core, sync);
    }
}

void set_flag(Core& core, const char* call, Pipe source, Pipe destination, int64_t id);
void wait_flag(Core& core, const char* call, Pipe source, Pipe destination, int64_t id);
void order_pipes(Core& core, const char* call, Pipe source, Pipe destination);
void set_barrier(Core& core, const char* call, Pipe pipe);

uint64_t take_event_id(Core& core, const char* call, Pipe source, Pipe destination, bool reserves);
void release_event_id(Core& core, const char* call, Pipe source, Pipe destination, int64_t id);

// For the end of a block.
void require_paired_flags(const Core& core);

}  // namespace sim

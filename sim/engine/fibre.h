// The memory of one live core: a stack of its own, so that it can wait for others, and its on-chip range.
#pragma once

#include <ucontext.h>

#include <unordered_set>

#include "engine/core.h"

namespace sim {

struct Fibre {
    // Null if there is no memory. A fibre is kept for later launches.
    static Fibre* take();
    void give_back();

    // The next switch to `context` calls `start`, which returns to `then`.
    void prepare(void (*start)(), ucontext_t* then);

    Core core{};
    ucontext_t context{};
    bool is_live = false;
    // The scheduler's progress when the block last found that it cannot go on.
    std::optional<uint64_t> stalled_at;
    // The states that the block has polled in since the progress was `polled_since`.
    std::unordered_set<uint64_t> polling_states;
    uint64_t polled_since = 0;
};

// What the compiler's hooks compare each of the kernel's own loads and stores with.
extern msdump_sim::Window windows[msdump_sim::kWindowCount];
enum WindowNumber : uint8_t { kProgramWindow, kLocalWindow, kStackWindow };

inline bool is_program_memory(uint64_t address) {
    return address - windows[kProgramWindow].start < windows[kProgramWindow].size;
}

inline bool is_local_memory(uint64_t address) {
    return address - windows[kLocalWindow].start < windows[kLocalWindow].size;
}

}  // namespace sim

// Happens-before, as vector clocks.
//
// A pipe's epoch moves on whenever the pipe tells another that its accesses so far are done. A clock holds,
// for each pipe, the latest epoch whose accesses are known to be done.
#pragma once

#include <array>
#include <map>

#include "engine/core.h"

namespace sim {

using Clock = std::array<uint32_t, kPipeCount>;

// By block.
using Knowledge = std::map<uint32_t, Clock>;

void join(Knowledge& into, const Knowledge& more);

// A cube core serves its two vector cores in any order, so one request learns nothing from the other core's.
// What it does in GM for each of them counts as the work of a core of its own, which has a number from here.
inline constexpr uint32_t kServiceStep = 1U << 30U;

// Which of its vector cores has borrowed the cube core.
uint32_t served_by(const Core& cube);

inline uint32_t actor_of(const Core& core) {
    return core.block + (core.borrower != nullptr ? (served_by(core) + 1) * kServiceStep : 0);
}

constexpr uint32_t block_of(uint32_t actor) { return actor % kServiceStep; }

class Clocks {
public:
    void begin_block(const Core& core);

    // Gives false if the round of a kPass has been forgotten.
    bool on_sync(const Core& core, const Sync& sync);

    // What the compiler's automatic synchronisation adds: a flag or, for one pipe, a barrier.
    void order(const Core& core, Pipe source, Pipe destination);

    uint32_t epoch(const Core& core, Pipe pipe) const { return blocks_[core.slot].epochs[index_of(pipe)]; }

    // The latest epoch of `other` in `block` that is done when the next instruction on `pipe` starts.
    uint32_t known(const Core& core, Pipe pipe, uint32_t block, Pipe other) const;

    // What a core learns when it sees the value that `pipe` is about to write, and how it learns that.
    Knowledge publish(const Core& core, Pipe pipe);
    void learn(const Core& core, const Knowledge& knowledge);

private:
    struct Block {
        Clock epochs;
        Clock known[kPipeCount];
        // Of the sets that no wait has taken yet.
        std::vector<Clock> flags[kFlagCount];
        // Only the scalar unit waits for other cores, so this holds for every later instruction.
        Knowledge others;
        // Of a cube core: what it knows besides while it serves each vector core.
        Knowledge in_service[2];
        // By token, for a signal that the block has yet to pass: the scalar epoch that its pipe had waited
        // for.
        std::map<uint64_t, uint32_t> signalled;
    };

    static Clock release(Block& block, Pipe pipe);

    // By slot.
    std::vector<Block> blocks_;
    // By token, with the order in which they began.
    std::map<uint64_t, Knowledge> rounds_;
    std::deque<uint64_t> round_order_;
};

}  // namespace sim

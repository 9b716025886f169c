// Runs the blocks of a launch in turn. A block keeps its turn until it ends, waits for others, or polls GM.
// A block of a mix kernel is a group of cores, which take turns among themselves until one needs another
// block.
//
// Once a launch proves large, the device gives it a dry run. If that shows the blocks to be independent,
// other threads take some of those that have not begun.
#pragma once

#include <atomic>

#include "engine/fibre.h"
#include "engine/meetings.h"

namespace sim {

// The core of the block that this thread runs.
extern thread_local Core* running_core [[gnu::tls_model("initial-exec")]];

class Scheduler {
public:
    enum class Pause : uint8_t {
        kReady,
        // The block cannot go on unless another one does.
        kStalled
    };

    Scheduler(const MsdumpKernelLaunch& launch, const msdump_sim::Kernel& kernel);

    void run();

    // Lets the other blocks run. Gives false if none of them can go on either.
    bool pause(Core& core, const char* call, Site site, Pause state);
    // The same for a core that cannot go on, and that may be waiting only for its own group.
    bool stall(Core& core, const char* call, Site site);
    // The code on the stack of `owner` goes on as `core`.
    void switch_to(Core& core, const Core& owner);
    void require_turns(const char* call);
    bool has_unstarted_blocks() const { return next_block_ < launch_.block_count; }

    bool is_mix() const { return cube_side_ != nullptr && vector_side_ != nullptr; }
    // In each block.
    uint32_t vector_cores() const { return vector_cores_; }

    // An address in the kernel's object.
    uint64_t kernel_code() const { return reinterpret_cast<uint64_t>(kernel_.run_block); }

    bool is_parallel() const { return leader_->pace_ == MSDUMP_RUN_PARALLEL; }

    Meetings& meetings() { return meetings_; }
    void deliver_signal(uint64_t token);
    void note_progress() { ++progress_; }

    // These two come before the access, and may pause the block.
    void note_global_read(Core& core, const char* call) {
        if (core.idleness.note_global_read()) poll(core, call);
    }

    void note_global_write(Core& core, const char* call, uint64_t address, uint64_t bytes) {
        if (core.watcher != nullptr && core.watcher->is_awaited(core, address, bytes))
            let_pollers_see(core, call);
        note_progress();
    }

    // Comes before a copy from or to GM, and may turn the process into a dry run.
    void count_copy(uint64_t bytes) {
        bytes_until_large_ -= static_cast<int64_t>(bytes);
        if (bytes_until_large_ < 0) try_threads();
    }

    // The same for arithmetic that takes as long as a copy of so many bytes.
    void count_work(const Core& core, uint64_t bytes) {
        count_copy(bytes);
        if (core.is_dry_run) launch_.accelerator->note_work(bytes);
    }

    uint8_t stack_byte() const { return options_.stack_byte; }
    bool sums_backwards() const { return leader_->options_.sums_backwards; }

    // All blocks share it, and it is forgotten when the launch ends.
    uint64_t system_workspace = 0;

private:
    static void run_block();
    static void help(void* leader);

    void start_blocks();
    // Gives false if there is no memory.
    bool reserve_fibres(uint32_t count);
    Fibre& start_core(uint32_t group, uint32_t block, bool is_cube);
    void run_group(Fibre* const* members, size_t count);
    bool yield(Core& core, Site site, Pause state);
    const msdump_sim::Kernel& side_of(const Core& core) const {
        return core.is_cube ? *cube_side_ : *vector_side_;
    }
    void resume(Fibre& fibre);
    void poll(Core& core, const char* call);
    void let_pollers_see(Core& core, const char* call);
    void try_threads();

    const MsdumpKernelLaunch& launch_;
    const msdump_sim::Kernel& kernel_;
    // One of the two is null unless this is a mix kernel.
    const msdump_sim::Kernel* cube_side_;
    const msdump_sim::Kernel* vector_side_;
    uint32_t vector_cores_;
    Watcher* watcher_;
    RunOptions options_;
    bool may_dry_run_;
    int pace_ = MSDUMP_RUN_IN_TURN;
    int64_t bytes_until_large_ = INT64_MAX;
    // The scheduler of the launch's first thread hands out the blocks.
    Scheduler* leader_ = this;
    std::atomic<uint32_t> next_block_ = 0;
    uint64_t workspace_at_dry_run_ = 0;
    ucontext_t context_{};
    // By slot.
    std::vector<Fibre*> fibres_;
    uint32_t live_count_ = 0;
    Meetings meetings_;
    // Counts what could let a stalled block go on.
    uint64_t progress_ = 0;
    // In each round every live block gets one turn.
    uint64_t round_ = 0;
    uint64_t round_of_awaited_write_ = 0;
    uint32_t awaited_writes_ = 0;
    bool has_crossed_blocks_ = false;
    bool is_deadlocked_ = false;
};

}  // namespace sim

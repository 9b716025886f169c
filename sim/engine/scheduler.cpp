#include "engine/scheduler.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "engine/buffers.h"
#include "engine/cross_core.h"
#include "engine/digest.h"
#include "engine/faults.h"
#include "engine/pipes.h"
#include "engine/scalars.h"

namespace sim {
namespace {

// Copying this much takes a few times as long as starting a dry run and the threads.
constexpr int64_t kLargeLaunchBytes = 16 << 20;
// A loop that goes through more states than this is left to the timeout.
constexpr size_t kMaxPollingStates = 1 << 12;
// Each costs two turns of every polling block.
constexpr uint32_t kMaxPacedWrites = 128;
// As much as the kernel's entry fills.
constexpr uint64_t kWatchedStackBytes = 64 << 10;

constexpr uint32_t kMaxVectorCores = 2;

std::function<uint64_t()> variables_digest;

bool is_for_cube_core(const msdump_sim::Kernel& kernel) {
    return kernel.struct_size > offsetof(msdump_sim::Kernel, is_for_cube_core) && kernel.is_for_cube_core;
}

void fill_local_memory(const Core& core, uint8_t byte) {
    std::memset(core.local_memory, byte, kChip.unified_bytes);
    if (!core.is_cube) return;
    for (const Space space : kCubeSpaces)
        std::memset(core.local_memory + start_of(space), byte, size_of(space));
}

// A block that is twice in the same state, with no change to GM in between, will never leave its loop.
uint64_t state_of(const Core& core) {
    uint64_t digest =
        digest_of(reinterpret_cast<const void*>(core.stack_low), core.stack_high - core.stack_low);
    digest = mixed(digest, digest_of(core.local_memory, kChip.unified_bytes));
    return mixed(digest, variables_digest ? variables_digest() : 0);
}

}  // namespace

thread_local Core* running_core;

void set_variables_digest(std::function<uint64_t()> digest) { variables_digest = std::move(digest); }

void require_data(const Core& core) {
    if (core.is_dry_run)
        core.launch->accelerator->end_dry_run("a block uses UB in a way that depends on its data");
}

Scheduler::Scheduler(const MsdumpKernelLaunch& launch, const msdump_sim::Kernel& kernel)
    : launch_(launch),
      kernel_(kernel),
      cube_side_(is_for_cube_core(kernel) ? &kernel : nullptr),
      vector_side_(cube_side_ != nullptr ? kernel.vector_side : &kernel),
      vector_cores_(is_mix()                  ? std::clamp(kernel.vector_cores, 1U, kMaxVectorCores)
                    : vector_side_ != nullptr ? 1
                                              : 0),
      watcher_(launch_watcher()),
      options_(watcher_ != nullptr ? watcher_->options() : RunOptions{}),
      may_dry_run_(options_.allows_dry_run && !kernel.has_thread_locals && launch.accelerator != nullptr &&
                   launch.accelerator->start_dry_run != nullptr) {}

void Scheduler::run() {
    if (leader_ == this) set_first_cube_core(is_mix() ? launch_.block_count * vector_cores_ : UINT32_MAX);
    start_blocks();
    if (pace_ == MSDUMP_RUN_DRY_RUN) launch_.accelerator->end_dry_run(nullptr);
    if (pace_ == MSDUMP_RUN_PARALLEL) launch_.accelerator->join_helpers();
    for (; live_count_ != 0; ++round_) {
        const auto can_go_on = [&](const Fibre* fibre) {
            return fibre->is_live && fibre->stalled_at != progress_;
        };
        is_deadlocked_ = std::none_of(fibres_.begin(), fibres_.end(), can_go_on);
        if (is_deadlocked_ && watcher_ != nullptr) watcher_->list_waiting_blocks();
        for (Fibre* fibre : fibres_) {
            if (fibre->is_live) resume(*fibre);
        }
        start_blocks();
    }
    for (Fibre* fibre : fibres_) fibre->give_back();
    running_core = nullptr;
    std::fflush(stdout);
}

bool Scheduler::reserve_fibres(uint32_t count) {
    // A core that has ended leaves its fibre to the next.
    while (fibres_.size() < live_count_ + count) {
        Fibre* const fibre = Fibre::take();
        if (fibre == nullptr) return false;
        fibres_.push_back(fibre);
    }
    return true;
}

Fibre& Scheduler::start_core(uint32_t group, uint32_t block, bool is_cube) {
    const auto slot =
        std::find_if(fibres_.begin(), fibres_.end(), [](const Fibre* fibre) { return !fibre->is_live; });
    Fibre& fibre = **slot;
    Core& core = fibre.core;
    static_cast<BlockState&>(core) = {};
    core.launch = &launch_;
    core.scheduler = this;
    core.watcher = watcher_;
    core.block = block;
    core.group = group;
    core.is_cube = is_cube;
    core.cube = nullptr;
    core.slot = slot - fibres_.begin();
    core.is_dry_run = pace_ == MSDUMP_RUN_DRY_RUN;
    std::memset(&core.pad_pattern, options_.stale_byte, sizeof core.pad_pattern);
    if (!core.is_dry_run) fill_local_memory(core, options_.stale_byte);
    fibre.is_live = true;
    fibre.polling_states.clear();
    ++live_count_;
    note_progress();
    fibre.prepare(run_block, &context_);
    if (watcher_ != nullptr) watcher_->begin_block(core);
    return fibre;
}

void Scheduler::start_blocks() {
    const uint32_t group_size = vector_cores_ + (cube_side_ != nullptr ? 1 : 0);
    while (live_count_ + group_size <= kMaxLiveBlocks && leader_->has_unstarted_blocks()) {
        if (!reserve_fibres(group_size)) {
            // The other threads take the blocks of one that has no memory.
            if (leader_ != this) return;
            return launch_.fail("there is no memory for a block's stack");
        }
        const uint32_t turn = leader_->next_block_++;
        if (turn >= launch_.block_count) return;
        const uint32_t blocks_left = launch_.block_count - turn;
        bytes_until_large_ = may_dry_run_ && blocks_left > 1 ? kLargeLaunchBytes / blocks_left : INT64_MAX;

        const uint32_t group = options_.is_reversed ? blocks_left - 1 : turn;
        Fibre* members[kMaxVectorCores + 1] = {};
        size_t count = 0;
        if (cube_side_ != nullptr)
            members[count++] = &start_core(group, launch_.block_count * vector_cores_ + group, true);
        for (uint32_t index = 0; index < vector_cores_; ++index) {
            Fibre& fibre = start_core(group, group * vector_cores_ + index, false);
            if (cube_side_ != nullptr) fibre.core.cube = &members[0]->core;
            members[count++] = &fibre;
        }
        if (options_.is_reversed) std::reverse(members, members + count);
        run_group(members, count);
        if (pace_ == MSDUMP_RUN_DRY_RUN && system_workspace != workspace_at_dry_run_)
            launch_.accelerator->end_dry_run("a block moves the system workspace");
    }
}

void Scheduler::run_group(Fibre* const* members, size_t count) {
    const auto is_live = [](const Fibre* fibre) { return fibre->is_live; };
    for (uint64_t before = ~progress_; before != progress_;) {
        before = progress_;
        for (size_t index = 0; index < count; ++index) {
            if (members[index]->is_live) resume(*members[index]);
        }
        if (has_crossed_blocks_ || std::none_of(members, members + count, is_live)) return;
    }
    require_turns("a mix kernel");
}

void Scheduler::switch_to(Core& core, const Core& owner) {
    running_core = &core;
    side_of(owner).enter_block(core.group, core.local_memory);
    if (Watcher* const watcher = launch_watcher()) watcher->resume_block(core);
}

void Scheduler::resume(Fibre& fibre) {
    Core& core = fibre.core;
    fibre.stalled_at.reset();
    switch_to(core, core);
    if (watcher_ != nullptr)
        windows[kStackWindow] = {core.stack_high - kWatchedStackBytes,
                                 options_.stack_byte != 0 ? kWatchedStackBytes : 0};
    swapcontext(&context_, &fibre.context);
}

void Scheduler::run_block() {
    Core& core = *running_core;
    Scheduler& self = *core.scheduler;
    const msdump_sim::Kernel& side = self.side_of(core);
    side.run_block(side.closure);
    settle(core);
    require_freed_buffers(core);
    if (core.atomic.operation) {
        warn(core, kAtomicLeftOn, {"SetAtomic", core.atomic.set_at},
             "the mode is still on when the block ends: a SetAtomicNone is missing");
    }
    require_paired_flags(core);
    if (self.live_count_ == 1 && !self.has_unstarted_blocks()) require_awaited_flags(core);
    if (core.watcher != nullptr) core.watcher->end_block(core);
    self.fibres_[core.slot]->is_live = false;
    --self.live_count_;
    self.note_progress();
}

void Scheduler::require_turns(const char* call) {
    if (pace_ == MSDUMP_RUN_DRY_RUN)
        launch_.accelerator->end_dry_run((std::string("a block waits for another in ") + call).c_str());
    may_dry_run_ = false;
    has_crossed_blocks_ = true;
}

bool Scheduler::pause(Core& core, const char* call, Site site, Pause state) {
    // The borrower's stack is in use, and the work that it hands over waits for nothing.
    if (core.borrower != nullptr) return true;
    require_turns(call);
    return yield(core, site, state);
}

bool Scheduler::stall(Core& core, const char* call, Site site) {
    if (!is_mix()) require_turns(call);
    return yield(core, site, Pause::kStalled);
}

bool Scheduler::yield(Core& core, Site site, Pause state) {
    Fibre& fibre = *fibres_[core.slot];
    if (state == Pause::kStalled) fibre.stalled_at = progress_;
    core.waits_at = site;
    swapcontext(&fibre.context, &context_);
    core.waits_at = 0;
    return !is_deadlocked_;
}

void Scheduler::deliver_signal(uint64_t token) {
    meetings_.deliver(token);
    note_progress();
}

// Outside a replay the host may be the one that writes, so only a replay ends a block that polls for ever.
void Scheduler::poll(Core& core, const char* call) {
    if (core.borrower != nullptr) return;
    Fibre& fibre = *fibres_[core.slot];
    Pause state = Pause::kReady;
    // A lone block can only be waiting for the host or another stream, which is no deadlock of its own.
    if (core.watcher != nullptr && !core.is_dry_run && (launch_.block_count > 1 || is_mix())) {
        if (fibre.polled_since != progress_ || fibre.polling_states.size() == kMaxPollingStates)
            fibre.polling_states.clear();
        fibre.polled_since = progress_;
        if (!fibre.polling_states.insert(state_of(core)).second) state = Pause::kStalled;
    }
    if (!pause(core, call, here(core, call), state))
        fault(core, kDeadlock, call,
              "the block waits for a value in GM, but no other block is still running to write it, so the "
              "device would hang "
              "unless the host or another stream writes it");
}

// A poll that is content too early shows its race only if it runs before the later writes. So between two
// writes that blocks wait for, every block gets a turn.
void Scheduler::let_pollers_see(Core& core, const char* call) {
    if (core.borrower != nullptr || ++awaited_writes_ > kMaxPacedWrites) return;
    while (round_ < round_of_awaited_write_ + 2) pause(core, call, here(core, call), Pause::kReady);
    round_of_awaited_write_ = round_;
}

void Scheduler::try_threads() {
    bytes_until_large_ = INT64_MAX;
    if (!may_dry_run_) return;
    may_dry_run_ = false;
    workspace_at_dry_run_ = system_workspace;
    const msdump_sim::Window& local = windows[kLocalWindow];
    pace_ = launch_.accelerator->start_dry_run(reinterpret_cast<void*>(local.start), local.size);
    // The dry run has made the checks.
    if (pace_ == MSDUMP_RUN_PARALLEL) watcher_ = nullptr;
    for (Fibre* fibre : fibres_) {
        fibre->core.is_dry_run = pace_ == MSDUMP_RUN_DRY_RUN;
        fibre->core.watcher = watcher_;
    }
    if (pace_ != MSDUMP_RUN_PARALLEL) return;
    launch_.accelerator->start_helpers(help, this, launch_.block_count - next_block_);
}

void Scheduler::help(void* leader) {
    auto* const first = static_cast<Scheduler*>(leader);
    Scheduler helper(first->launch_, first->kernel_);
    helper.leader_ = first;
    helper.watcher_ = nullptr;
    helper.may_dry_run_ = false;
    helper.system_workspace = first->workspace_at_dry_run_;
    helper.run();
}

}  // namespace sim

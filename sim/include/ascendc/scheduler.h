// Runs the blocks of a launch in turn. Each has a stack of its own, so that it can wait for the others in
// SyncAll.
//
// Once a launch proves large, the device gives it a dry run. If that shows the blocks to be independent,
// other threads take some of those that have not begun.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include "atomics.h"
#include "sync.h"
#include "workspace.h"

namespace msdump_sim {

class Scheduler {
public:
    using Body = void (*)(const void* closure);

    Scheduler(const MsdumpKernelLaunch& launch, Body body, const void* closure, bool may_dry_run)
        : launch_(launch),
          accelerator_(accelerator_of(launch)),
          body_(body),
          closure_(closure),
          may_dry_run_(may_dry_run && accelerator_ != nullptr && accelerator_->start_dry_run != nullptr) {}

    [[gnu::noinline]] void run() {
        active = this;
        // A block that runs to its end leaves its fibre to the next.
        for (uint32_t block = take_block(); block < launch_.block_count; block = take_block()) {
            if (fibre_count_ == waiting_ && !add_fibre())
                end_launch(launch_, "there is no memory for a block's stack");
            Fibre& fibre = *fibres_[fibre_count_ - 1];
            running_core = &fibre.core;
            begin_block(launch_, block);
            const uint32_t blocks_left = launch_.block_count - block;
            fibre.core.bytes_until_large =
                may_dry_run_ && blocks_left > 1 ? kLargeLaunchBytes / blocks_left : INT64_MAX;
            prepare(fibre);
            resume(fibre);
            if (pace_ == MSDUMP_RUN_DRY_RUN && system_workspace != workspace_)
                accelerator_->end_dry_run("a block moves the system workspace");
        }
        if (pace_ == MSDUMP_RUN_DRY_RUN) accelerator_->end_dry_run(nullptr);
        if (pace_ == MSDUMP_RUN_PARALLEL) accelerator_->join_helpers();
        while (waiting_ != 0) {
            arrived_ = waiting_;
            waiting_ = 0;
            ++phase_;
            for (uint32_t index = 0; index < fibre_count_; ++index) {
                if (fibres_[index]->is_waiting) resume(*fibres_[index]);
            }
        }
        for (uint32_t index = 0; index < fibre_count_; ++index) munmap(fibres_[index], sizeof(Fibre));
        running_core = nullptr;
        system_workspace = nullptr;
        std::fflush(stdout);
    }

    // Returns once every other block has ended or is waiting too.
    static void wait_for(uint32_t blocks) {
        Scheduler& self = *active;
        if (self.pace_ == MSDUMP_RUN_DRY_RUN) self.accelerator_->end_dry_run("the kernel calls SyncAll");
        self.may_dry_run_ = false;
        if (++self.waiting_ > kMaxWaitingBlocks) {
            fault_as(kBarrierMisuse, "SyncAll",
                     "%" PRIu32 " blocks cannot all wait at once, because no device has that many cores",
                     self.launch_.block_count);
        }
        self.current_->is_waiting = true;
        swapcontext(&self.current_->context, &self.context_);
        if (self.arrived_ < blocks) {
            fault_as(kBarrierMisuse, "SyncAll",
                     "only %" PRIu32 " of %" PRIu32 " blocks reach the barrier, so the device would hang",
                     self.arrived_, blocks);
        }
    }

private:
    static constexpr uint32_t kMaxWaitingBlocks = 128;
    // Copying this much takes a few times as long as starting a dry run and the threads.
    static constexpr int64_t kLargeLaunchBytes = 16 << 20;

    struct Fibre {
        // A multiple of every page size. A stack that overflows runs into it.
        uint8_t guard[1U << 20U];
        uint8_t stack[8U << 20U];
        // Whole pages, which a dry run closes.
        uint8_t unified_buffer[kUnifiedBufferBytes];
        // Keeps a raw pointer that runs past UB away from what follows.
        uint8_t margin[1U << 16U];
        ucontext_t context;
        bool is_waiting;
        Core core;
    };

    static void run_block() {
        active->body_(active->closure_);
        release_buffers();
        require_atomics_off();
        require_paired_flags();
    }

    static void on_large_launch() {
        Scheduler& self = *active;
        Core& state = core();
        state.bytes_until_large = INT64_MAX;
        if (!self.may_dry_run_) return;
        self.may_dry_run_ = false;
        self.workspace_ = system_workspace;
        self.pace_ = self.accelerator_->start_dry_run(state.unified_buffer, kUnifiedBufferBytes);
        state.is_dry_run = self.pace_ == MSDUMP_RUN_DRY_RUN;
        if (self.pace_ == MSDUMP_RUN_PARALLEL)
            self.accelerator_->start_helpers(help, &self, self.launch_.block_count - state.block - 1);
    }

    static void help(void* context) {
        Scheduler& leader = *static_cast<Scheduler*>(context);
        Scheduler helper(leader.launch_, leader.body_, leader.closure_, false);
        helper.leader_ = &leader;
        system_workspace = leader.workspace_;
        if (helper.add_fibre()) helper.run();
    }

    uint32_t take_block() { return __atomic_fetch_add(&leader_->next_block_, 1, __ATOMIC_RELAXED); }

    [[gnu::noinline]] bool add_fibre() {
        void* memory = mmap(nullptr, sizeof(Fibre), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) return false;
        mprotect(memory, sizeof Fibre::guard, PROT_NONE);
        Fibre* fibre = fibres_[fibre_count_++] = static_cast<Fibre*>(memory);
        fibre->core.unified_buffer = fibre->unified_buffer;
        fibre->core.on_large_launch = on_large_launch;
        return true;
    }

    void prepare(Fibre& fibre) {
        getcontext(&fibre.context);
        fibre.context.uc_stack.ss_sp = fibre.stack;
        fibre.context.uc_stack.ss_size = sizeof fibre.stack;
        fibre.context.uc_link = &context_;
        makecontext(&fibre.context, run_block, 0);
    }

    void resume(Fibre& fibre) {
        current_ = &fibre;
        fibre.is_waiting = false;
        running_core = &fibre.core;
        block_idx = fibre.core.block;
        if (fibre.core.checks != nullptr) fibre.core.checks->enter_block(fibre.core.block, phase_);
        swapcontext(&context_, &fibre.context);
    }

    static inline thread_local Scheduler* active;

    const MsdumpKernelLaunch& launch_;
    const MsdumpAccelerator* accelerator_;
    Body body_;
    const void* closure_;
    bool may_dry_run_;
    int pace_ = MSDUMP_RUN_IN_TURN;
    // The scheduler of the launch's first thread hands out the blocks.
    Scheduler* leader_ = this;
    uint32_t next_block_ = 0;
    // The system workspace when the dry run began.
    uint8_t* workspace_ = nullptr;
    ucontext_t context_{};
    Fibre* fibres_[kMaxWaitingBlocks + 1] = {};
    Fibre* current_ = nullptr;
    uint32_t fibre_count_ = 0;
    uint32_t waiting_ = 0;
    // How many blocks reached the barrier that they are now leaving.
    uint32_t arrived_ = 0;
    uint32_t phase_ = 0;
};

// Calls `body()` once for each block.
template <typename Body>
void run_blocks(const MsdumpKernelLaunch& launch, bool may_dry_run, Body body) {
    Scheduler(
        launch, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body, may_dry_run)
        .run();
}

}  // namespace msdump_sim

namespace AscendC {

template <bool kVectorCoresOnly = true>
void SyncAll() {
    msdump_sim::Scheduler::wait_for(msdump_sim::core().launch->block_count);
}

// The device counts arrivals in the two buffers. Here they are left as they are.
template <bool kVectorCoresOnly = true>
void SyncAll(const GlobalTensor<int32_t>& /*counters*/, const LocalTensor<int32_t>& /*scratch*/,
             int32_t blocks = 0) {
    msdump_sim::Scheduler::wait_for(blocks > 0 ? blocks : msdump_sim::core().launch->block_count);
}

}  // namespace AscendC

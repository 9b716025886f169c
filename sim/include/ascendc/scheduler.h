// Runs the blocks of a launch in turn. Each has a stack of its own, so that it can wait for the others in
// SyncAll.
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

    Scheduler(const MsdumpKernelLaunch& launch, Body body, const void* closure)
        : launch_(launch), body_(body), closure_(closure) {}

    [[gnu::noinline]] void run() {
        active = this;
        // A block that runs to its end leaves its fibre to the next.
        for (uint32_t block = 0; block < launch_.block_count; ++block) {
            Fibre& fibre = idle_fibre();
            running_core = &fibre.core;
            begin_block(launch_, block);
            prepare(fibre);
            resume(fibre);
        }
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

    struct Fibre {
        // A multiple of every page size. A stack that overflows runs into it.
        uint8_t guard[1U << 20U];
        uint8_t stack[8U << 20U];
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

    Fibre& idle_fibre() {
        if (fibre_count_ == waiting_) {
            void* memory = mmap(nullptr, sizeof(Fibre), PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            if (memory == MAP_FAILED) end_launch(launch_, "there is no memory for a block's stack");
            mprotect(memory, sizeof Fibre::guard, PROT_NONE);
            fibres_[fibre_count_++] = static_cast<Fibre*>(memory);
        }
        return *fibres_[fibre_count_ - 1];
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
    Body body_;
    const void* closure_;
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
void run_blocks(const MsdumpKernelLaunch& launch, Body body) {
    Scheduler(launch, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body).run();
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

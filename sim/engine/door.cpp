// The engine's side of the door. Everything that a kernel does to its core or to GM comes through here.
#include "ascendc/float16.h"
#include "engine/buffers.h"
#include "engine/cross_core.h"
#include "engine/dry_steps.h"
#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/pipes.h"
#include "engine/scalars.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

uint64_t control_core(Core& core, const char* call, Control control, const uint64_t* given) {
    const auto pipe = [&](size_t number) { return static_cast<Pipe>(given[number]); };
    const auto whole = [&](size_t number) { return static_cast<int64_t>(given[number]); };
    const auto space = [&](size_t number) {
        return given[number] != 0 ? static_cast<Space>(given[number]) : Space::kUnified;
    };
    const auto packed = [&](uint64_t number) {
        return msdump_sim::packed_buffer(number, core.buffers[number].start, core.buffers[number].size);
    };
    switch (control) {
        case Control::kBlockIndex:
            return core.is_cube ? core.group : core.block;
        case Control::kBlockCount:
            return core.launch->block_count;
        case Control::kSetSystemWorkspace:
            if (given[1] != 0 || core.scheduler->system_workspace == 0)
                core.scheduler->system_workspace = given[0];
            break;
        case Control::kSystemWorkspace:
            return core.scheduler->system_workspace;
        case Control::kSetPipe:
            core.pipe_object = given[0];
            break;
        case Control::kPipe:
            return core.pipe_object;
        case Control::kResetState:
            core.atomic = {};
            core.vector.counter_mode = false;
            set_mask(core, ~0ULL, ~0ULL);
            break;
        case Control::kSetMask:
            set_mask(core, given[0], given[1]);
            break;
        case Control::kSetMaskLength:
            set_mask_length(core, given[0]);
            break;
        case Control::kSetMaskMode:
            core.vector.counter_mode = given[0] != 0;
            break;
        case Control::kSetDeqScale:
            core.vector.deq_scale = msdump_sim::bits_as<float>(static_cast<uint32_t>(given[0]));
            break;
        case Control::kSetPadValue:
            core.pad_pattern = given[0];
            break;
        case Control::kSetAtomic:
            core.atomic = {static_cast<Operation>(given[0]), static_cast<Type>(given[1]), here(core, call)};
            break;
        case Control::kSetAtomicType:
            core.atomic.type = static_cast<Type>(given[0]);
            break;
        case Control::kClearAtomic:
            core.atomic = {};
            break;
        case Control::kReserve:
            return packed(reserve_buffers(core, call, given[0], given[1], space(2)));
        case Control::kReleaseBuffers:
            release_buffers(core, call);
            break;
        case Control::kPlaceBuffer:
            return place_buffer(core, call, given[0], given[1], space(2));
        case Control::kRequireAligned:
            require_aligned(core, call, given[0]);
            break;
        case Control::kAllocate:
            return packed(allocate_buffer(core, call, given[0]));
        case Control::kEnqueue:
            enqueue_buffer(core, call, given[0], given[1], given[2], pipe(3));
            break;
        case Control::kDequeue:
            return packed(dequeue_buffer(core, call, given[0], given[1], pipe(2)));
        case Control::kFree:
            free_buffer(core, call, given[0], given[1], pipe(2), pipe(3));
            break;
        case Control::kAwaitFreed:
            await_freed_buffers(core, call, given[0]);
            break;
        case Control::kCountQueued:
            return count_buffers(core, given[0], Buffer::State::kQueued);
        case Control::kCountFree:
            return count_buffers(core, given[0], Buffer::State::kFree);
        case Control::kSetFlag:
            set_flag(core, call, pipe(0), pipe(1), whole(2));
            break;
        case Control::kWaitFlag:
            wait_flag(core, call, pipe(0), pipe(1), whole(2));
            break;
        case Control::kOrder:
            order_pipes(core, call, pipe(0), pipe(1));
            break;
        case Control::kBarrier:
            set_barrier(core, call, pipe(0));
            break;
        case Control::kTakeEventId:
            return take_event_id(core, call, pipe(0), pipe(1), given[2] != 0);
        case Control::kReleaseEventId:
            release_event_id(core, call, pipe(0), pipe(1), whole(2));
            break;
        case Control::kSyncAll:
            sync_all(core, call, given[0], given[1] != 0);
            break;
        case Control::kSignalCores:
            signal_cores(core, call, given[0], pipe(1), given[2]);
            break;
        case Control::kAwaitCores:
            await_cores(core, call, given[0]);
            break;
        case Control::kSignalBlock:
            signal_block(core, call, given[0], given[1]);
            break;
        case Control::kAwaitBlock:
            await_block(core, call, given[0], given[1]);
            break;
        case Control::kCleanCache:
            if (core.watcher != nullptr) core.watcher->on_clean_cache(core, given[0]);
            break;
        case Control::kNoteNarrowed:
            if (core.watcher != nullptr) core.watcher->on_narrowed(core, whole(0), whole(1), given[2]);
            break;
        case Control::kNoteOverflow:
            if (core.watcher == nullptr) break;
            warn(core, kSignedOverflow, call,
                 "%" PRId64 " %c %" PRId64 " does not fit a signed integer of %" PRIu64
                 " bits: compute it in a wider type",
                 whole(0), static_cast<char>(given[2]), whole(1), given[3]);
            break;
        case Control::kArgumentBlock:
            return reinterpret_cast<uint64_t>(core.launch->args);
        case Control::kStackByte:
            return core.scheduler->stack_byte();
        case Control::kGroupIndex:
            return core.group;
        case Control::kIndexInGroup:
            return core.cube != nullptr ? core.block % core.scheduler->vector_cores() : 0;
        case Control::kCoresInGroup:
            return core.is_cube ? 1 : core.scheduler->vector_cores();
        case Control::kSetCubeRegister:
            core.cube_registers[given[0] % kCubeRegisterCount] = given[1];
            break;
        case Control::kCubeRegister:
            return core.cube_registers[given[0] % kCubeRegisterCount];
        case Control::kLendCubeCore:
            lend_cube_core(core, call);
            break;
        case Control::kDismissCubeCore:
            dismiss_cube_core(core, call);
            break;
        case Control::kBorrowCubeCore:
            borrow_cube_core(core, call);
            break;
        case Control::kReturnCubeCore:
            return return_cube_core(core, call);
        case Control::kAwaitCubeCore:
            await_cube_core(core, call, given[0]);
            break;
        case Control::kReserveBytes:
            return reserve_bytes(core, call, given[0], space(1));
        case Control::kIsMaskCount:
            return core.vector.counter_mode ? 1 : 0;
        case Control::kNumberBuffers:
            return number_buffers(core, call, given[0], space(1));
        case Control::kMoveBuffer:
            move_buffer(core, call, given[0], given[1], given[2], given[3]);
            return packed(given[0]);
        case Control::kResetPool:
            reset_pool(core, call, given[0]);
            break;
        case Control::kSetTag:
            buffer_at(core, call, given[0]).tag = static_cast<int32_t>(given[1]);
            break;
        case Control::kTag:
            return buffer_at(core, call, given[0]).tag;
        case Control::kCycles:
            // One microsecond for each reading, so that a loop that waits for some time ends.
            return core.cycles += 50;
        default:
            fault(core, kFault, call,
                  "a newer version of msdump built the kernel: build it again with this version");
    }
    return 0;
}

[[gnu::noinline]] Core& enter() {
    Core& core = *running_core;
    // The caller's stack pointer.
    core.stack_low = reinterpret_cast<uint64_t>(__builtin_dwarf_cfa());
    settle(core);
    return core;
}

// The three doors at which a block can poll put the kernel's registers on the stack, which then holds all
// that the block's next step depends on. The empty statement keeps that frame alive during the call.
#define MSDUMP_WITH_SAVED_REGISTERS(...) \
    __builtin_unwind_init();             \
    __VA_ARGS__;                         \
    asm volatile("")

uint64_t issue(const Instruction* instruction) {
    if (pass_dry_step(*running_core, *instruction)) return 0;
    MSDUMP_WITH_SAVED_REGISTERS(const uint64_t result = issue_instruction(enter(), *instruction));
    return result;
}

void* access(const char* call, Access how, const Operand* element, uint64_t bytes, void* value) {
    MSDUMP_WITH_SAVED_REGISTERS(void* const memory =
                                    access_element(enter(), call, how, *element, bytes, value));
    return memory;
}

void touch(uint64_t address, uint64_t bytes, bool is_store) {
    // A thread that the kernel started itself has no core.
    if (running_core == nullptr) return;
    MSDUMP_WITH_SAVED_REGISTERS(touch_raw(enter(), address, bytes, is_store));
}

#undef MSDUMP_WITH_SAVED_REGISTERS

uint64_t control(const char* call, Control what, const uint64_t* arguments) {
    if (running_core == nullptr) return 0;
    settle(*running_core);
    running_core->read_ahead.advance();
    return control_core(*running_core, call, what, arguments);
}

void report(const char* kind, const char* call, const char* message, bool is_fatal) {
    if (is_fatal) fault(enter(), kind, call, "%s", message);
    warn(enter(), kind, call, "%s", message);
}

void run(const MsdumpKernelLaunch* launch, const msdump_sim::Kernel* kernel) {
    Scheduler(*launch, *kernel).run();
}

const MsdumpEngine kEngine{sizeof kEngine, windows, run, issue, access, touch, control, report};

}  // namespace
}  // namespace sim

const MsdumpEngine* msdump_engine() { return &sim::kEngine; }

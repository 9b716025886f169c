// The state of the core that runs one block.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <variant>

#include "engine/deferred_copies.h"
#include "engine/idleness.h"
#include "engine/read_ahead.h"
#include "engine/watcher.h"

namespace sim {

class Scheduler;

namespace cube {
class Layouts;
}

// A TBuf, or one buffer of a queue.
struct Buffer {
    enum class State : uint8_t { kFree, kHeld, kQueued };

    uint64_t start;
    uint32_t size;
    Space space;
    Site reserved_at;
    Site taken_at;
    State state;
    // Between FreeTensor and the next AllocTensor.
    bool is_freed;
    // The pipe that has yet to wait for the flag of that FreeTensor.
    std::optional<Pipe> awaited_on;
    // The TBufPool that the buffer came from, or 0.
    uint64_t pool = 0;
    int32_t tag = -1;
};

struct Queue {
    uint8_t count;
    uint8_t next;
    uint8_t waiting;
    // The numbers of the buffers that wait, the oldest first.
    std::array<uint8_t, kChip.buffers> order;
};

// The flags from one pipe to another, as the program counts them.
struct Events {
    // Sets minus waits. A wait may come first in the program, because it holds up only its own pipe.
    int32_t balance[kChip.event_ids];
    Site unpaired_at[kChip.event_ids];
    uint8_t reserved;
};

// Each pair of pipes has the kernel's flags and one for library calls. Each buffer has two.
inline constexpr size_t kPipeFlags = kPipeCount * kPipeCount * (kChip.event_ids + 1);
inline constexpr size_t kFlagCount = kPipeFlags + size_t{2} * (kChip.buffers + 1);

struct VectorState {
    // One bit per lane, low word first. In counter mode the low word is a number of elements.
    uint64_t mask[2] = {~0ULL, ~0ULL};
    bool counter_mode = false;
    // Until the kernel sets it, the mask on a device is what the previous kernel left.
    bool is_mask_set = false;
    std::optional<float> deq_scale;
};

struct Allocation {
    uint64_t base = 0;
    uint64_t size = 0;

    bool holds(uint64_t address, uint64_t bytes) const {
        return address - base <= size && bytes <= size - (address - base);
    }
};

// The last few of something. The oldest makes room.
template <typename Item, size_t kCount>
struct Recent {
    void add(const Item& item) { items[added++ % kCount] = item; }

    // The latest first.
    template <typename Predicate>
    Item* find(Predicate matches) {
        for (size_t back = 1; back <= std::min(added, kCount); ++back) {
            if (Item& item = items[(added - back) % kCount]; matches(item)) return &item;
        }
        return nullptr;
    }

    std::array<Item, kCount> items;
    size_t added = 0;
};

// What `tensor(index)` has handed to the kernel.
struct Reference {
    Operand element;
    uint64_t pointer;
    uint64_t bytes;
};

inline constexpr uint64_t kUnitFlagBytes = 512;

// A flag that is just cleared has yet to order an Mmad after the copy that cleared it.
enum class UnitState : uint8_t { kClear, kSet, kJustCleared };

// What each block starts afresh.
struct BlockState {
    uint32_t buffer_count;
    // By space.
    uint64_t reserved_bytes[kSpaceCount];
    // The end of the highest buffer in UB so far, whoever placed it.
    uint64_t peak_bytes;
    // By buffer number.
    Buffer buffers[kChip.buffers + 1];
    Queue queues[kChip.buffers + 1];
    Events events[kPipeCount][kPipeCount];
    // The sets that have fired, and that no wait has taken yet.
    uint32_t raised[kFlagCount];
    uint64_t held_count;
    AtomicMode atomic;
    VectorState vector;
    uint8_t registers[msdump_sim::kRegisterBytes];
    uint64_t cube_registers[kCubeRegisterCount];
    UnitState unit_flags[kChip.l0c_bytes / kUnitFlagBytes];
    // Null unless this is a cube core that is checked.
    std::shared_ptr<cube::Layouts> layouts;
    // What GetSystemCycle gave last.
    uint64_t cycles;
    // The SetPadValue register, repeated to fill the word.
    uint64_t pad_pattern;
    // The kernel's TPipe.
    uint64_t pipe_object;
    Recent<Allocation, 8> allocations;
    Recent<Reference, 8> references;
    Recent<Address, 16> exposed_buffers;
    Idleness idleness;
    ReadAhead read_ahead;
    DeferredCopies deferred;
    // Set while the block waits for another.
    Site waits_at;
    // How often a cube core has lent itself, or a vector core has dismissed it.
    uint32_t loans;
    // The vector core whose code runs on this cube core.
    Core* borrower;
    // A raw access is announced before it happens, so the watcher hears of its end at the next call.
    bool has_unsettled_step;
};

struct Core : BlockState {
    const MsdumpKernelLaunch* launch;
    Scheduler* scheduler;
    // Null unless this run of the block is checked.
    Watcher* watcher;
    // Tells the launch's cores apart. In a mix kernel the vector cores come first, and then the cube cores.
    uint32_t block;
    // The block as the launch counts it.
    uint32_t group;
    bool is_cube;
    // The cube core of the group, for a vector core of a mix kernel.
    Core* cube;
    // Blocks that are alive at the same time have different slots, below kMaxLiveBlocks.
    uint32_t slot;
    // A dry run makes every check but moves no data.
    bool is_dry_run;
    // The on-chip range, which starts with UB.
    uint8_t* local_memory;
    // The kernel's part of the stack, at its latest call.
    uint64_t stack_low;
    uint64_t stack_high;
    // What each pipe has yet to do, behind a wait whose flag is set later in the program.
    std::deque<std::variant<Step, Sync>> held[kPipeCount];
    Step scalar_step;
    Footprint footprint;
};

inline Site here(const Core& core, const char* call) {
    return core.watcher != nullptr ? core.watcher->here(call) : 0;
}

// The vendor's library compiles a call away on a core that lacks the pipe.
inline bool has_pipe(const Core& core, Pipe pipe) {
    return pipe == Pipe::kAll || (core.is_cube ? pipe != Pipe::kVector : pipe < Pipe::kMte1);
}

// Ends a dry run, which has no data to give.
void require_data(const Core& core);

}  // namespace sim

#include "engine/buffers.h"

#include <algorithm>

#include "engine/faults.h"
#include "engine/pipes.h"
#include "engine/scheduler.h"

namespace sim {
namespace {

using State = Buffer::State;

uint64_t filled_flag(uint64_t number) { return kPipeFlags + 2 * number; }

uint64_t freed_flag(uint64_t number) { return filled_flag(number) + 1; }

// A queue that the kernel never gave to InitBuffer may hold any number.
Queue& queue_at(Core& core, const char* call, uint64_t queue) {
    if (queue > kChip.buffers || core.queues[queue].count == 0)
        fault(core, kQueueMisuse, call, "the queue has no buffers: InitBuffer was not called");
    return core.queues[queue];
}

[[gnu::always_inline]] inline Buffer& held_buffer(Core& core, const char* call, uint64_t queue,
                                                  uint64_t number) {
    if (number - queue >= queue_at(core, call, queue).count)
        fault(core, kQueueMisuse, call, "the tensor is not from this queue");
    Buffer& buffer = core.buffers[number];
    if (buffer.state == State::kFree) fault(core, kQueueMisuse, call, "the tensor was already freed");
    if (buffer.state == State::kQueued)
        fault(core, kQueueMisuse, call, "the tensor is still in the queue: a DeQue is missing");
    return buffer;
}

// 0 unless the kernel has the buffer from AllocTensor or DeQue.
uint64_t queue_holding(const Core& core, uint64_t number) {
    if (number > core.buffer_count || core.buffers[number].state != State::kHeld) return 0;
    while (core.queues[number].count == 0) --number;
    return number;
}

[[gnu::always_inline]] inline void await_freed(Core& core, const char* call, uint64_t number, Site site = 0) {
    std::optional<Pipe>& pipe = core.buffers[number].awaited_on;
    if (!pipe) return;
    issue_sync(core, {Sync::Kind::kWait, *pipe, freed_flag(number), site != 0 ? site : here(core, call)});
    pipe.reset();
}

// The device lets a kernel reserve more than there is, and fails only when that part is used.
void note_extent(Core& core, Culprit culprit, Space space, uint64_t end) {
    // Template libraries reserve the Fixpipe buffer together with its parts for other parameters.
    constexpr uint64_t kAllFixpipeBytes = 7 * kKibibyte;
    if (end > (space == Space::kFixpipe ? kAllFixpipeBytes : size_of(space)) &&
        core.is_cube == (space != Space::kUnified)) {
        note(core, kLocalMemoryExhausted, culprit,
             "the buffer ends at byte %" PRIu64 " of %s %s of %" PRIu64
             " bytes, so the kernel must not use the part that does not fit",
             end, article_of(space), name_of(space), size_of(space));
    }
    if (space == Space::kUnified && !core.is_cube) core.peak_bytes = std::max(core.peak_bytes, end);
}

// The first of `count` numbers in a row that no buffer has. A pool's Reset leaves gaps.
uint64_t unused_numbers(const Core& core, uint64_t count) {
    uint64_t first = 1;
    for (uint64_t number = 1; number <= core.buffer_count && number - first < count; ++number) {
        if (core.buffers[number].space != Space::kNone) first = number + 1;
    }
    return first;
}

void require_freed(Core& core, const Buffer& buffer) {
    if (buffer.state != State::kFree)
        warn(core, kQueueMisuse, {"AllocTensor", buffer.taken_at},
             "the tensor is never freed: a FreeTensor is missing");
}

void release(Core& core, const char* call, uint64_t number) {
    await_freed(core, call, number);
    core.buffers[number].is_freed = false;
    // The next buffer with this number must not find the flag of a tensor that was left in the queue. A
    // pipe that the core lacks takes it, so that it orders nothing.
    if (core.buffers[number].state == State::kQueued && core.raised[filled_flag(number)] != 0) {
        issue_sync(core, {Sync::Kind::kWait, core.is_cube ? Pipe::kVector : Pipe::kFix, filled_flag(number),
                          here(core, call)});
    }
}

}  // namespace

uint64_t number_buffers(Core& core, const char* call, uint64_t count, Space space) {
    if (count == 0) fault(core, kQueueMisuse, call, "a queue needs at least one buffer");
    const uint64_t first = unused_numbers(core, count);
    if (count > kChip.buffers + 1 - first) {
        fault(core, kLocalMemoryExhausted, call,
              "a kernel may have at most %" PRIu32 " buffers, but with this call it has %" PRIu64,
              kChip.buffers, first - 1 + count);
    }
    const Site site = here(core, call);
    for (uint64_t number = first; number < first + count; ++number) {
        core.buffers[number] = {start_of(space), 0, space, site, 0, State::kFree, false, {}, 0, -1};
        core.queues[number] = {};
    }
    core.queues[first].count = count;
    core.buffer_count = std::max<uint64_t>(core.buffer_count, first - 1 + count);
    return first;
}

uint64_t reserve_buffers(Core& core, const char* call, uint64_t count, uint64_t bytes, Space space) {
    const uint64_t first = number_buffers(core, call, count, space);
    const uint64_t size = whole_blocks(bytes);
    uint64_t& reserved = core.reserved_bytes[static_cast<size_t>(space)];
    if (start_of(space) + reserved + count * size > UINT32_MAX) {
        fault(core, kLocalMemoryExhausted, call,
              "%s is exhausted: %" PRIu64 " x %" PRIu64 " bytes are requested, but its total size is %" PRIu64
              " bytes",
              name_of(space), count, size, size_of(space));
    }
    // The vector cores of a group share their cube core's L1, so each gets a part of its own.
    const uint64_t sharers = core.cube != nullptr && space == Space::kL1 ? core.scheduler->vector_cores() : 1;
    for (uint64_t index = 0; index < count; ++index) {
        core.buffers[first + index].start += reserved + (core.block % sharers * count + index) * size;
        core.buffers[first + index].size = static_cast<uint32_t>(size);
    }
    reserved += sharers * count * size;
    note_extent(core, {call, core.buffers[first].reserved_at}, space, reserved);
    return first;
}

Buffer& buffer_at(Core& core, const char* call, uint64_t number) {
    if (number - 1 >= core.buffer_count || core.buffers[number].space == Space::kNone)
        fault(core, kQueueMisuse, call, "the buffer does not come from a queue or a TBuf");
    return core.buffers[number];
}

void move_buffer(Core& core, const char* call, uint64_t number, uint64_t address, uint64_t bytes,
                 uint64_t pool) {
    Buffer& buffer = buffer_at(core, call, number);
    buffer.start = place_buffer(core, call, address, bytes, buffer.space);
    buffer.size = static_cast<uint32_t>(whole_blocks(bytes));
    buffer.pool = pool;
}

void reset_pool(Core& core, const char* call, uint64_t pool) {
    for (uint32_t number = 1; number <= core.buffer_count; ++number) {
        if (core.buffers[number].pool != pool) continue;
        require_freed(core, core.buffers[number]);
        release(core, call, number);
        core.buffers[number] = {};
        core.queues[number] = {};
    }
}

uint64_t reserve_bytes(Core& core, const char* call, uint64_t bytes, Space space) {
    uint64_t& reserved = core.reserved_bytes[static_cast<size_t>(space)];
    const uint64_t start = reserved;
    reserved += whole_blocks(bytes);
    if (bytes != 0) note_extent(core, call, space, reserved);
    return start;
}

void require_freed_buffers(Core& core) {
    for (uint32_t number = 1; number <= core.buffer_count; ++number)
        require_freed(core, core.buffers[number]);
}

void release_buffers(Core& core, const char* call) {
    require_freed_buffers(core);
    for (uint32_t number = 1; number <= core.buffer_count; ++number) release(core, call, number);
    core.buffer_count = 0;
    std::fill(std::begin(core.reserved_bytes), std::end(core.reserved_bytes), 0);
    core.exposed_buffers.added = 0;
    for (auto& destinations : core.events) {
        for (Events& events : destinations) events.reserved = 0;
    }
}

uint64_t place_buffer(Core& core, const char* call, uint64_t address, uint64_t bytes, Space space) {
    // GetPhyAddr gives a pointer of this process, of which a 32-bit parameter keeps the low half.
    const uint32_t from_pointer = address - reinterpret_cast<uint64_t>(core.local_memory) - start_of(space);
    if (address > size_of(space) && from_pointer < size_of(space)) address = from_pointer;
    if (address % kBlockBytes != 0)
        fault(core, kMisaligned, call, "the %s address %" PRIu64 " is not a multiple of 32 bytes",
              name_of(space), address);
    note_extent(core, call, space, address + bytes);
    return start_of(space) + address;
}

// Buffers are handed out in turn, which is what makes two of them a double buffer.
uint64_t allocate_buffer(Core& core, const char* call, uint64_t queue) {
    Queue& state = queue_at(core, call, queue);
    for (uint32_t tried = 0; tried < state.count; ++tried) {
        const uint32_t turn = state.next + tried;
        const uint32_t index = turn < state.count ? turn : turn - state.count;
        Buffer& buffer = core.buffers[queue + index];
        if (buffer.state != State::kFree) continue;
        state.next = index + 1;
        buffer.state = State::kHeld;
        buffer.is_freed = false;
        buffer.taken_at = here(core, call);
        await_freed(core, call, queue + index, buffer.taken_at);
        return queue + index;
    }
    fault(core, kQueueMisuse, call, "all %d buffers of the queue are in use: a FreeTensor is missing",
          state.count);
}

void enqueue_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, uint64_t depth,
                    Pipe filler) {
    Buffer& buffer = held_buffer(core, call, queue, number);
    Queue& state = core.queues[queue];
    if (depth != 0 && state.waiting >= depth)
        fault(core, kQueueMisuse, call, "the queue is full at its depth of %" PRIu64 ": a DeQue is missing",
              depth);
    buffer.state = State::kQueued;
    state.order[state.waiting++] = number;
    issue_sync(core, {Sync::Kind::kSet, filler, filled_flag(number), here(core, call)});
}

uint64_t dequeue_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, Pipe user) {
    Queue& state = queue_at(core, call, queue);
    auto* const end = state.order.begin() + state.waiting;
    auto* const found = number == 0 ? state.order.begin() : std::find(state.order.begin(), end, number);
    if (found == end) {
        fault(core, kQueueMisuse, call, "%s: an EnQue is missing",
              number == 0 ? "the queue is empty" : "the tensor is not in the queue");
    }
    number = *found;
    if (found + 1 != end) std::copy(found + 1, end, found);
    --state.waiting;
    core.buffers[number].state = State::kHeld;
    issue_sync(core, {Sync::Kind::kWait, user, filled_flag(number), here(core, call)});
    return number;
}

void free_buffer(Core& core, const char* call, uint64_t queue, uint64_t number, Pipe user, Pipe filler) {
    // The library keeps a buffer's state with the buffer, so another queue can free it, with that queue's
    // flag.
    const bool is_own = queue <= kChip.buffers && number - queue < core.queues[queue].count;
    if (const uint64_t owner = is_own ? 0 : queue_holding(core, number); owner != 0) {
        warn(core, kQueueMisuse, call, "the tensor is from another queue");
        queue = owner;
    }
    Buffer& buffer = held_buffer(core, call, queue, number);
    buffer.state = State::kFree;
    buffer.is_freed = true;
    buffer.awaited_on = filler;
    issue_sync(core, {Sync::Kind::kSet, user, freed_flag(number), here(core, call)});
}

void await_freed_buffers(Core& core, const char* call, uint64_t queue) {
    for (uint64_t index = 0; queue <= kChip.buffers && index < core.queues[queue].count; ++index)
        await_freed(core, call, queue + index);
}

uint64_t count_buffers(const Core& core, uint64_t queue, Buffer::State state) {
    if (queue > kChip.buffers) return 0;
    const Buffer* const first = &core.buffers[queue];
    return std::count_if(first, first + core.queues[queue].count,
                         [&](const Buffer& buffer) { return buffer.state == state; });
}

}  // namespace sim

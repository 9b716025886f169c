// The life of a queue's buffers: free, held by the kernel, or waiting in the queue.
#pragma once

#include "local_memory.h"

namespace msdump_sim {

// Apart from TQue's template parameters, so that it is compiled once.
class QueueBuffers {
public:
    void reserve(uint32_t count, uint32_t bytes) {
        *this = {};
        first_ = reserve_buffers("InitBuffer", count, bytes);
        count_ = count;
    }

    // Buffers are handed out in turn, which is what makes two of them a double buffer.
    LocalBuffer allocate(Place place) {
        require_buffers("AllocTensor");
        for (uint32_t tried = 0; tried < count_; ++tried) {
            const uint32_t index = (next_ + tried) % count_;
            if (states_[index] == State::kFree) {
                next_ = index + 1;
                core().buffers[first_.number + index] = {place, false};
                return hold(index);
            }
        }
        fault_as(kQueueMisuse, "AllocTensor",
                 "all %" PRIu32 " buffers of the queue are in use: a FreeTensor is missing", count_);
    }

    void enqueue(const LocalBuffer& buffer, uint32_t depth) {
        const uint32_t index = held_index("EnQue", buffer);
        if (depth != 0 && waiting_ >= depth) {
            fault_as(kQueueMisuse, "EnQue",
                     "the queue is full at its depth of %" PRIu32 ": a DeQue is missing", depth);
        }
        states_[index] = State::kQueued;
        order_[(head_ + waiting_++) % count_] = index;
    }

    LocalBuffer dequeue() {
        require_buffers("DeQue");
        if (waiting_ == 0) fault_as(kQueueMisuse, "DeQue", "the queue is empty: an EnQue is missing");
        const uint32_t index = order_[head_];
        head_ = (head_ + 1) % count_;
        --waiting_;
        return hold(index);
    }

    // A queue of depth 0 keeps no order: the caller names the tensor that it wants back.
    void dequeue(const LocalBuffer& buffer) {
        for (uint32_t turn = 0; turn < waiting_; ++turn) {
            uint8_t& index = order_[(head_ + turn) % count_];
            if (index != buffer.number - first_.number) continue;
            const uint8_t wanted = index;
            index = order_[head_];
            order_[head_] = wanted;
            dequeue();
            return;
        }
        fault_as(kQueueMisuse, "DeQue", "the tensor is not in the queue: an EnQue is missing");
    }

    void release(const LocalBuffer& buffer) {
        states_[held_index("FreeTensor", buffer)] = State::kFree;
        core().buffers[buffer.number] = {0, true};
    }

    uint32_t waiting() const { return waiting_; }

    bool has_free_buffer() const {
        for (uint32_t index = 0; index < count_; ++index) {
            if (states_[index] == State::kFree) return true;
        }
        return false;
    }

private:
    enum class State : uint8_t { kFree, kHeld, kQueued };

    void require_buffers(const char* call) const {
        if (count_ == 0) fault_as(kQueueMisuse, call, "the queue has no buffers: InitBuffer was not called");
    }

    LocalBuffer hold(uint32_t index) {
        states_[index] = State::kHeld;
        return {first_.number + index, first_.start + index * first_.size, first_.size};
    }

    uint32_t held_index(const char* call, const LocalBuffer& buffer) const {
        require_buffers(call);
        const uint32_t index = buffer.number - first_.number;
        if (index >= count_) fault_as(kQueueMisuse, call, "the tensor is not from this queue");
        if (states_[index] == State::kFree) fault_as(kQueueMisuse, call, "the tensor was already freed");
        if (states_[index] == State::kQueued)
            fault_as(kQueueMisuse, call, "the tensor is still in the queue: a DeQue is missing");
        return index;
    }

    LocalBuffer first_;
    uint32_t count_ = 0;
    uint32_t next_ = 0;
    uint32_t head_ = 0;
    uint32_t waiting_ = 0;
    State states_[kMaxBuffers] = {};
    uint8_t order_[kMaxBuffers] = {};
};

}  // namespace msdump_sim

// The life of a queue's buffers: free, held by the kernel, or waiting in the queue.
#pragma once

#include "local_memory.h"

namespace msdump_sim {

// Apart from TQue's template parameters, so that it is compiled once.
class QueueSlots {
public:
    void reserve(uint32_t count, uint32_t bytes) {
        *this = {};
        first_ = reserve_buffers("InitBuffer", count, bytes);
        count_ = count;
    }

    // Slots are handed out in turn, which is what makes two of them a double buffer.
    LocalBuffer allocate(Place place) {
        require_slots("AllocTensor");
        for (uint32_t tried = 0; tried < count_; ++tried) {
            const uint32_t slot = (next_ + tried) % count_;
            if (states_[slot] == State::kFree) {
                next_ = slot + 1;
                core().buffers[first_.number + slot] = {place, false};
                return hold(slot);
            }
        }
        fault_as(kQueueMisuse, "AllocTensor",
                 "all %" PRIu32 " buffers of the queue are in use: a FreeTensor is missing", count_);
    }

    void enqueue(const LocalBuffer& buffer, uint32_t depth) {
        const uint32_t slot = held_slot("EnQue", buffer);
        if (depth != 0 && waiting_ >= depth) {
            fault_as(kQueueMisuse, "EnQue",
                     "the queue is full at its depth of %" PRIu32 ": a DeQue is missing", depth);
        }
        states_[slot] = State::kQueued;
        order_[(head_ + waiting_++) % count_] = slot;
    }

    LocalBuffer dequeue() {
        require_slots("DeQue");
        if (waiting_ == 0) fault_as(kQueueMisuse, "DeQue", "the queue is empty: an EnQue is missing");
        const uint32_t slot = order_[head_];
        head_ = (head_ + 1) % count_;
        --waiting_;
        return hold(slot);
    }

    // A queue of depth 0 keeps no order: the caller names the tensor that it wants back.
    void dequeue(const LocalBuffer& buffer) {
        for (uint32_t index = 0; index < waiting_; ++index) {
            uint8_t& slot = order_[(head_ + index) % count_];
            if (slot != buffer.number - first_.number) continue;
            const uint8_t wanted = slot;
            slot = order_[head_];
            order_[head_] = wanted;
            dequeue();
            return;
        }
        fault_as(kQueueMisuse, "DeQue", "the tensor is not in the queue: an EnQue is missing");
    }

    void release(const LocalBuffer& buffer) {
        states_[held_slot("FreeTensor", buffer)] = State::kFree;
        core().buffers[buffer.number] = {0, true};
    }

    uint32_t waiting() const { return waiting_; }

    bool has_free_slot() const {
        for (uint32_t slot = 0; slot < count_; ++slot) {
            if (states_[slot] == State::kFree) return true;
        }
        return false;
    }

private:
    enum class State : uint8_t { kFree, kHeld, kQueued };

    void require_slots(const char* call) const {
        if (count_ == 0) fault_as(kQueueMisuse, call, "the queue has no buffers: InitBuffer was not called");
    }

    LocalBuffer hold(uint32_t slot) {
        states_[slot] = State::kHeld;
        return {first_.number + slot, first_.start + slot * first_.size, first_.size};
    }

    uint32_t held_slot(const char* call, const LocalBuffer& buffer) const {
        require_slots(call);
        const uint32_t slot = buffer.number - first_.number;
        if (slot >= count_) fault_as(kQueueMisuse, call, "the tensor is not from this queue");
        if (states_[slot] == State::kFree) fault_as(kQueueMisuse, call, "the tensor was already freed");
        if (states_[slot] == State::kQueued)
            fault_as(kQueueMisuse, call, "the tensor is still in the queue: a DeQue is missing");
        return slot;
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

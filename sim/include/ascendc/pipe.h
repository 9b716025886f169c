// TPipe, and the queues and scratch buffers among which it divides UB.
#pragma once

#include "queue_slots.h"
#include "tensor.h"

namespace AscendC {

// The cube unit's positions are left out, so that the compiler refuses them by name.
enum class TPosition { GM, VECIN, VECOUT, VECCALC };
using QuePosition = TPosition;

template <TPosition kSource, TPosition kDestination, int32_t kDepth>
class TQueBind {
public:
    template <typename Element>
    LocalTensor<Element> AllocTensor() {
        return whole<Element>(slots_.allocate());
    }

    template <typename Element>
    bool EnQue(const LocalTensor<Element>& tensor) {
        slots_.enqueue(address_of(tensor).buffer, kDepth);
        return true;
    }

    template <typename Element>
    LocalTensor<Element> DeQue() {
        return whole<Element>(slots_.dequeue());
    }

    template <typename Element>
    void FreeTensor(const LocalTensor<Element>& tensor) {
        slots_.release(address_of(tensor).buffer);
    }

private:
    friend class TPipe;

    static_assert(kDepth > 0, "msdump does not simulate queues of depth 0");

    template <typename Element>
    static LocalTensor<Element> whole(const msdump_sim::LocalBuffer& buffer) {
        return {{buffer}, buffer.size};
    }

    msdump_sim::QueueSlots slots_;
};

// A position only says which units synchronise, and here they all run in program order.
template <TPosition kPosition, int32_t kDepth>
class TQue : public TQueBind<kPosition, kPosition, kDepth> {};

template <TPosition kPosition = TPosition::VECCALC>
class TBuf {
public:
    template <typename Element>
    LocalTensor<Element> Get() const {
        return part<Element>("Get", buffer_.size, 0);
    }

    template <typename Element>
    LocalTensor<Element> Get(uint32_t count) const {
        return part<Element>("Get", count * sizeof(Element), 0);
    }

    template <typename Element>
    LocalTensor<Element> GetWithOffset(uint32_t count, uint32_t byte_offset) const {
        return part<Element>("GetWithOffset", count * sizeof(Element), byte_offset);
    }

private:
    friend class TPipe;

    template <typename Element>
    LocalTensor<Element> part(const char* call, uint64_t bytes, uint64_t offset) const {
        if (buffer_.number == 0) msdump_sim::fault(call, "the TBuf has no memory: InitBuffer was not called");
        if (offset + bytes > buffer_.size) {
            msdump_sim::fault(call,
                              "wants %" PRIu64 " bytes at offset %" PRIu64 " of a TBuf of %" PRIu32 " bytes",
                              bytes, offset, buffer_.size);
        }
        return {msdump_sim::LocalAddress{buffer_, offset}.aligned(call), bytes};
    }

    msdump_sim::LocalBuffer buffer_;
};

class TPipe {
public:
    TPipe() = default;
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Reset(); }

    template <TPosition kSource, TPosition kDestination, int32_t kDepth>
    bool InitBuffer(TQueBind<kSource, kDestination, kDepth>& queue, uint8_t count, uint32_t bytes) {
        queue.slots_.reserve(count, bytes);
        return true;
    }

    template <TPosition kPosition>
    bool InitBuffer(TBuf<kPosition>& scratch, uint32_t bytes) {
        scratch.buffer_ = msdump_sim::reserve_buffers("InitBuffer", 1, bytes);
        return true;
    }

    void Reset() { msdump_sim::release_buffers(); }
};

}  // namespace AscendC

// TPipe, and the queues and scratch buffers among which it divides UB.
#pragma once

#include "queue_buffers.h"
#include "sync.h"
#include "tensor.h"

namespace AscendC {

template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kConfig = 0>
class TQueBind {
public:
    template <typename Element>
    [[gnu::always_inline]] LocalTensor<Element> AllocTensor() {
        return whole<Element>(buffers_.allocate(msdump_sim::here()));
    }

    template <typename Element>
    [[gnu::always_inline]] void AllocTensor(LocalTensor<Element>& tensor) {
        tensor = AllocTensor<Element>();
    }

    template <TPosition, TPosition, typename Element>
    bool EnQue(const LocalTensor<Element>& tensor) {
        return EnQue(tensor);
    }

    template <TPosition, TPosition, typename Element>
    LocalTensor<Element> DeQue() {
        return DeQue<Element>();
    }

    template <typename Element>
    void DeQue(LocalTensor<Element>& tensor) {
        if constexpr (kDepth == 0) {
            buffers_.dequeue(address_of(tensor).buffer);
        } else {
            tensor = DeQue<Element>();
        }
    }

    template <typename Element>
    bool EnQue(const LocalTensor<Element>& tensor) {
        buffers_.enqueue(address_of(tensor).buffer, kDepth);
        return true;
    }

    template <typename Element>
    LocalTensor<Element> DeQue() {
        return whole<Element>(buffers_.dequeue());
    }

    template <typename Element>
    void FreeTensor(const LocalTensor<Element>& tensor) {
        buffers_.release(address_of(tensor).buffer);
    }

    bool HasTensorInQue() const { return buffers_.waiting() != 0; }
    int32_t GetTensorCountInQue() const { return static_cast<int32_t>(buffers_.waiting()); }
    bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
    bool HasIdleBuffer() const { return buffers_.has_free_buffer(); }
    // A simulated queue holds no events.
    void FreeAllEvent() {}

private:
    friend class TPipe;

    template <typename Element>
    static LocalTensor<Element> whole(const msdump_sim::LocalBuffer& buffer) {
        return {{buffer}, buffer.size};
    }

    msdump_sim::QueueBuffers buffers_;
};

// A position only says which units synchronise, and here they all run in program order.
template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue : public TQueBind<kPosition, kPosition, kDepth, kConfig> {};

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

    // A TBuf also answers to a queue's calls, and always gives its one buffer.
    template <typename Element>
    LocalTensor<Element> AllocTensor() const {
        return part<Element>("AllocTensor", buffer_.size, 0);
    }

    template <typename Element>
    bool EnQue(const LocalTensor<Element>& /*tensor*/) const {
        return true;
    }

    template <typename Element>
    LocalTensor<Element> DeQue() const {
        return part<Element>("DeQue", buffer_.size, 0);
    }

    template <typename Element>
    void FreeTensor(const LocalTensor<Element>& /*tensor*/) const {}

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
    TPipe() { Init(); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(); }

    template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kConfig>
    bool InitBuffer(TQueBind<kSource, kDestination, kDepth, kConfig>& queue, uint8_t count, uint32_t bytes) {
        queue.buffers_.reserve(count, bytes);
        return true;
    }

    template <TPosition kPosition>
    bool InitBuffer(TBuf<kPosition>& scratch, uint32_t bytes) {
        scratch.buffer_ = msdump_sim::reserve_buffers("InitBuffer", 1, bytes);
        return true;
    }

    // A pipe that is a global variable is made and destroyed while no block runs.
    void Init() {
        (msdump_sim::running_core != nullptr ? msdump_sim::core().pipe : msdump_sim::global_pipe) = this;
    }

    void Destroy() {
        if (msdump_sim::running_core != nullptr && msdump_sim::core().pipe == this) Reset();
    }

    void Reset() {
        msdump_sim::release_buffers();
        for (auto& destinations : msdump_sim::core().events) {
            for (msdump_sim::Events& events : destinations) events.reserved = 0;
        }
    }

    TEventID FetchEventID(HardEvent event) { return msdump_sim::free_event_id("FetchEventID", event); }

    template <HardEvent kEvent>
    TEventID FetchEventID() {
        return FetchEventID(kEvent);
    }

    template <HardEvent kEvent>
    TEventID AllocEventID() {
        const TEventID id = msdump_sim::free_event_id("AllocEventID", kEvent);
        msdump_sim::events_of(kEvent).reserved |= 1U << static_cast<uint8_t>(id);
        return id;
    }

    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id) {
        msdump_sim::require_event_id("ReleaseEventID", id);
        msdump_sim::events_of(kEvent).reserved &= ~(1U << static_cast<uint8_t>(id));
    }
};

// Hands out UB in order, for kernels that have no pipe.
template <Hardware kHardware = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return next_; }

    template <typename Element>
    LocalTensor<Element> Alloc(uint32_t count) {
        const uint64_t bytes = count * sizeof(Element);
        const msdump_sim::LocalBuffer buffer = msdump_sim::addressed_buffer("Alloc", next_, bytes);
        next_ += buffer.size;
        return {{buffer}, bytes};
    }

    template <typename Element, uint32_t kCount>
    LocalTensor<Element> Alloc() {
        return Alloc<Element>(kCount);
    }

    template <TPosition, typename Element>
    LocalTensor<Element> Alloc(uint32_t count) {
        return Alloc<Element>(count);
    }

    template <TPosition, typename Element, uint32_t kCount>
    LocalTensor<Element> Alloc() {
        return Alloc<Element>(kCount);
    }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    AscendC::TPipe* pipe = msdump_sim::core().pipe;
    return pipe != nullptr ? pipe : msdump_sim::global_pipe;
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC

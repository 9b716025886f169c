// TPipe, which divides on-chip memory among queues and scratch buffers.
#pragma once

#include "block.h"
#include "buffer_pool.h"
#include "constants.h"
#include "spill.h"
#include "sync.h"

namespace AscendC {
class TPipe;
}  // namespace AscendC

namespace msdump_sim {

// A pipe that is a global variable is made and destroyed while no block runs.
inline AscendC::TPipe* global_pipe;

}  // namespace msdump_sim

namespace AscendC {

class TPipe : public msdump_sim::SpillBuffer {
public:
    TPipe() { Init(); }
    // A copy goes on handing out the same memory.
    TPipe(const TPipe&) = default;
    TPipe& operator=(const TPipe&) = default;
    ~TPipe() { Destroy(); }

    template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kConfig>
    bool InitBuffer(TQueBind<kSource, kDestination, kDepth, kConfig>& queue, uint8_t count, uint32_t bytes) {
        queue.first_ = reserve<msdump_sim::route<kSource, kDestination>.space>(count, bytes) % 1024;
        return true;
    }

    template <TPosition kPosition>
    bool InitBuffer(TBuf<kPosition>& scratch, uint32_t bytes) {
        scratch.buffer_ = msdump_sim::whole_buffer(reserve<TBuf<kPosition>::kSpace>(1, bytes),
                                                   TBuf<kPosition>::kSpace, kPosition);
        return true;
    }

    // Each tuple is the address and the bytes of one buffer.
    template <typename Queue, typename Address, typename Bytes, typename... More>
    bool InitBuffer(Queue& queue, const Std::tuple<Address, Bytes>& first, const More&... more) {
        queue.InitStartBufHandle(nullptr, 1 + sizeof...(more), 0);
        uint32_t index = 0;
        const auto place = [&](const auto& buffer) {
            queue.template InitBufHandle<void>(nullptr, index++, nullptr, Std::get<0>(buffer),
                                               Std::get<1>(buffer));
        };
        place(first);
        (place(more), ...);
        return true;
    }

    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes) {
        const uint64_t start = msdump_sim::control("InitBufPool", Control::kReserveBytes, bytes,
                                                   msdump_sim::space_of(Pool::poolPos));
        pool.tBufPoolImpl.cover(start, AlignUp(bytes, ONE_BLK_SIZE));
        return true;
    }

    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared) {
        return TBufPool<Pool::poolPos>::InitBufPool(pool, bytes, shared);
    }

    void Init() {
        if (msdump_sim::engine == nullptr) {
            msdump_sim::global_pipe = this;
            return;
        }
        msdump_sim::control("TPipe", Control::kSetPipe, this);
        InitSocState();
    }

    void Destroy() {
        if (!is_in_use()) return;
        DestroyWithoutPipeAll();
        msdump_sim::control("TPipe", Control::kBarrier, msdump_sim::Pipe::kAll);
    }

    void DestroyWithoutPipeAll() {
        if (is_in_use()) msdump_sim::control("TPipe", Control::kReleaseBuffers);
        has_reserved_ = false;
    }

    template <TPosition kPosition>
    TBuffAddr GetAbsAddr(int32_t address, int32_t bytes) const {
        return GetAbsAddr<kPosition, uint8_t>(address, bytes).address_;
    }

    template <TPosition kPosition, typename Element>
    LocalTensor<Element> GetAbsAddr(int32_t address, int32_t count) const {
        return LocalTensor<Element>(kPosition, address, count);
    }

    void Reset() {
        msdump_sim::control("Reset", Control::kReleaseBuffers);
        InitSocState();
    }

    TEventID FetchEventID(HardEvent event) { return take_event_id("FetchEventID", event, false); }

    template <HardEvent kEvent>
    TEventID FetchEventID() {
        return FetchEventID(kEvent);
    }

    template <HardEvent kEvent>
    TEventID AllocEventID() {
        return take_event_id("AllocEventID", kEvent, true);
    }

    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id) {
        msdump_sim::control("ReleaseEventID", Control::kReleaseEventId, msdump_sim::source_of(kEvent),
                            msdump_sim::destination_of(kEvent), id);
    }

private:
    using Control = msdump_sim::Control;

    // A kernel may make all its pipes first, and then use and destroy them in turn.
    bool is_in_use() const {
        return msdump_sim::engine != nullptr &&
               (has_reserved_ ||
                msdump_sim::control("TPipe", Control::kPipe) == reinterpret_cast<uint64_t>(this));
    }

    template <msdump_sim::Space kSpace>
    MSDUMP_CALL uint64_t reserve(uint8_t count, uint32_t bytes) {
        // Writing to a global pipe would keep the blocks from running on threads.
        if (this != msdump_sim::global_pipe) has_reserved_ = true;
        msdump_sim::mark_unit_of<kSpace>();
        return msdump_sim::control("InitBuffer", Control::kReserve, count, bytes, kSpace);
    }

    MSDUMP_CALL static TEventID take_event_id(const char* call, HardEvent event, bool reserves) {
        return static_cast<TEventID>(msdump_sim::control(call, Control::kTakeEventId,
                                                         msdump_sim::source_of(event),
                                                         msdump_sim::destination_of(event), reserves));
    }

    bool has_reserved_ = false;
};

// Gives all of UB that the pipe has not handed out, up to the library's last 128 bytes. It reserves nothing,
// so a second call gives the same bytes.
template <typename Element, TPosition kPosition>
MSDUMP_CALL bool PopStackBuffer(LocalTensor<Element>& tensor) {
    using namespace msdump_sim;
    static_assert(space_of(kPosition) == Space::kUnified, "PopStackBuffer takes only a position in UB");
    constexpr uint64_t kEnd = TOTAL_UB_SIZE - 128;
    const uint64_t start = control("PopStackBuffer", Control::kReserveBytes, 0, Space::kUnified);
    const uint64_t bytes = start < kEnd ? kEnd - start : 0;
    tensor.SetAddr(
        whole_buffer(packed_buffer(kPackedAddressedBuffer, start, bytes), Space::kUnified, kPosition));
    return bytes != 0;
}

// Hands out one memory in order, for kernels that have no pipe.
template <Hardware kHardware = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return next_; }

    template <typename Element>
    LocalTensor<Element> Alloc(uint32_t count) {
        const uint64_t bytes = msdump_sim::bytes_for<Element>(count);
        const msdump_sim::Address buffer = msdump_sim::placed_buffer("Alloc", next_, bytes, kSpace);
        msdump_sim::mark_unit_of<kSpace>();
        next_ += buffer.size;
        return {buffer, bytes};
    }

    template <typename Element, uint32_t kCount>
    LocalTensor<Element> Alloc() {
        return Alloc<Element>(kCount);
    }

    template <TPosition kPosition, typename Element>
    LocalTensor<Element> Alloc(uint32_t count) {
        LocalTensor<Element> tensor = Alloc<Element>(count);
        if (GetPhyType(kPosition) == kHardware) tensor.address_.logicPos = static_cast<uint8_t>(kPosition);
        return tensor;
    }

    template <TPosition kPosition, typename Element, uint32_t kCount>
    LocalTensor<Element> Alloc() {
        return Alloc<kPosition, Element>(kCount);
    }

private:
    static constexpr msdump_sim::Space kSpace = msdump_sim::space_of(kHardware);

    uint32_t next_ = 0;
};

}  // namespace AscendC

MSDUMP_CALL AscendC::TPipe* GetTPipePtr() {
    const uint64_t pipe = msdump_sim::control("GetTPipePtr", msdump_sim::Control::kPipe);
    return pipe != 0 ? reinterpret_cast<AscendC::TPipe*>(pipe) : msdump_sim::global_pipe;
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC

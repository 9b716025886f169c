// Queues and scratch buffers. A queue hands each buffer from the pipe that fills it to the pipe that uses it,
// and back, through a pair of flags.
#pragma once

#include "tensor.h"

namespace msdump_sim {

struct Route {
    // Where the queue's buffers lie.
    Space space;
    Pipe filler;
    Pipe user;
};

constexpr Route route_between(Space source, Space destination) {
    if (source == Space::kL0C || destination == Space::kL0C) return {Space::kL0C, Pipe::kCube, Pipe::kFix};
    if (destination == Space::kGlobal)
        return {source, source == Space::kL1 ? Pipe::kMte2 : Pipe::kVector, Pipe::kMte3};
    const Pipe filler = source == Space::kL1 ? Pipe::kMte1 : Pipe::kMte2;
    if (destination == Space::kUnified)
        return {destination, filler, source == Space::kUnified ? Pipe::kMte3 : Pipe::kVector};
    if (destination == Space::kL1)
        return {destination, source == Space::kUnified ? Pipe::kMte3 : filler, Pipe::kMte1};
    return {destination, filler, destination == Space::kFixpipe ? Pipe::kFix : Pipe::kCube};
}

template <TPosition kSource, TPosition kDestination>
inline constexpr Route route = route_between(space_of(kSource), space_of(kDestination));

template <TPosition kSource, TPosition kDestination>
inline constexpr Pipe filling_pipe = route<kSource, kDestination>.filler;

template <TPosition kSource, TPosition kDestination>
inline constexpr Pipe using_pipe = route<kSource, kDestination>.user;

// A TQue names only one end of its route.
constexpr TPosition source_of(TPosition position) {
    if (position == TPosition::VECIN || space_of(position) == Space::kL1) return TPosition::GM;
    return space_of(position) > Space::kL1 && position != TPosition::CO1 ? TPosition::A1 : position;
}

constexpr TPosition destination_of(TPosition position) {
    return position == TPosition::VECOUT ? TPosition::GM
           : position == TPosition::CO1  ? TPosition::CO2
                                         : position;
}

template <Space kSpace>
MSDUMP_INLINE uint16_t numbered_buffers(uint8_t count) {
    mark_unit_of<kSpace>();
    return static_cast<uint16_t>(control("InitBuffer", Control::kNumberBuffers, count, kSpace));
}

}  // namespace msdump_sim

namespace AscendC {

// What a queue's last parameter may point to. It saves the device scalar work, and changes no result.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool block_group, uint32_t bytes, uint32_t count,
                                   uint32_t consumer_count, const TPosition consumers[], bool static_events,
                                   bool loops = false) {
    TQueConfig config{nd2nz, nz2nd, block_group, bytes, count, consumer_count, {}, static_events, loops};
    for (uint32_t index = 0; index < consumer_count; ++index) config.consumer[index] = consumers[index];
    return config;
}

template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kConfig = 0>
class TQueBind {
public:
    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> AllocTensor() {
        return whole<Element>(msdump_sim::control("AllocTensor", Control::kAllocate, first_));
    }

    template <typename Element>
    MSDUMP_CALL void AllocTensor(LocalTensor<Element>& tensor) {
        tensor = AllocTensor<Element>();
    }

    // The positions choose other pipes for this one hand-over.
    template <TPosition kFrom, TPosition kTo, typename Element>
    MSDUMP_CALL bool EnQue(const LocalTensor<Element>& tensor) {
        return enqueue<kFrom, kTo>(tensor.address_.bufferHandle);
    }

    template <TPosition kFrom, TPosition kTo, typename Element>
    MSDUMP_CALL LocalTensor<Element> DeQue() {
        return whole<Element>(dequeue<kFrom, kTo>(0));
    }

    template <typename Element>
    MSDUMP_CALL bool EnQue(const LocalTensor<Element>& tensor) {
        return enqueue<kSource, kDestination>(tensor.address_.bufferHandle);
    }

    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> DeQue() {
        return whole<Element>(dequeue<kSource, kDestination>(0));
    }

    // A queue of depth 0 keeps no order: the caller names the tensor that it wants back.
    template <typename Element>
    MSDUMP_CALL void DeQue(LocalTensor<Element>& tensor) {
        if constexpr (kDepth == 0) {
            dequeue<kSource, kDestination>(msdump_sim::number_of(tensor.address_.bufferHandle));
        } else {
            tensor = DeQue<Element>();
        }
    }

    template <typename Element>
    MSDUMP_CALL void FreeTensor(const LocalTensor<Element>& tensor) {
        give_back("FreeTensor", tensor.address_.bufferHandle);
    }

    // The same steps on a tensor's GetBufferHandle.
    MSDUMP_CALL bool EnQue(TBufHandle buffer) { return EnQue(LocalTensor<uint8_t>(GetBufferAddr(buffer))); }
    MSDUMP_CALL TBufHandle DeQue() { return DeQue<uint8_t>().GetBufferHandle(); }
    MSDUMP_CALL void FreeBuffer(TBufHandle buffer) { give_back("FreeBuffer", buffer); }
    MSDUMP_CALL TBuffAddr GetBufferAddr(TBufHandle buffer) const {
        return msdump_sim::whole_buffer(reinterpret_cast<uint64_t>(buffer) % msdump_sim::kOurHandle, kSpace,
                                        kPosition);
    }

    bool HasTensorInQue() const { return GetTensorCountInQue() != 0; }
    int32_t GetTensorCountInQue() const {
        return static_cast<int32_t>(
            msdump_sim::control("GetTensorCountInQue", Control::kCountQueued, first_));
    }
    bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
    bool HasIdleBuffer() const {
        return msdump_sim::control("HasIdleBuffer", Control::kCountFree, first_) != 0;
    }
    void FreeAllEvent() { msdump_sim::control("FreeAllEvent", Control::kAwaitFreed, first_); }

    // With these two a pool gives the queue its buffers: first how many, then where each lies.
    MSDUMP_CALL void InitStartBufHandle(TBufHandle /*first*/, uint8_t count, uint32_t /*bytes*/) {
        first_ = msdump_sim::numbered_buffers<kSpace>(count);
    }

    template <typename Pool>
    MSDUMP_CALL void InitBufHandle(Pool* pool, uint32_t index, TBufHandle /*buffer*/, uint32_t address,
                                   uint32_t bytes) {
        msdump_sim::control("InitBuffer", Control::kMoveBuffer, first_ + index, address, bytes, pool);
    }

private:
    friend class TPipe;
    using Control = msdump_sim::Control;
    static constexpr msdump_sim::Space kSpace = msdump_sim::route<kSource, kDestination>.space;
    static constexpr TPosition kPosition =
        msdump_sim::space_of(kDestination) == kSpace ? kDestination : kSource;

    MSDUMP_INLINE void give_back(const char* call, TBufHandle buffer) {
        msdump_sim::control(call, Control::kFree, first_, msdump_sim::number_of(buffer),
                            msdump_sim::using_pipe<kSource, kDestination>,
                            msdump_sim::filling_pipe<kSource, kDestination>);
    }

    template <TPosition kFrom, TPosition kTo>
    MSDUMP_INLINE bool enqueue(TBufHandle buffer) {
        msdump_sim::control("EnQue", Control::kEnqueue, first_, msdump_sim::number_of(buffer), kDepth,
                            msdump_sim::filling_pipe<kFrom, kTo>);
        return true;
    }

    template <TPosition kFrom, TPosition kTo>
    MSDUMP_INLINE uint64_t dequeue(uint16_t buffer) {
        return msdump_sim::control("DeQue", Control::kDequeue, first_, buffer,
                                   msdump_sim::using_pipe<kFrom, kTo>);
    }

    template <typename Element>
    MSDUMP_INLINE static LocalTensor<Element> whole(uint64_t buffer) {
        return LocalTensor<Element>(msdump_sim::whole_buffer(buffer, kSpace, kPosition));
    }

    // The number of the first buffer, or 0 before InitBuffer.
    uint16_t first_ = 0;
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue : public TQueBind<msdump_sim::source_of(kPosition), msdump_sim::destination_of(kPosition), kDepth,
                             kConfig> {};

template <TPosition kSource, int32_t kDepth = 1, auto kConfig = 0>
using TSCM = TQueBind<kSource, TPosition::TSCM, kDepth, kConfig>;

template <TPosition kPosition = TPosition::VECCALC>
class TBuf {
public:
    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> Get() const {
        return part<Element>("Get", buffer_.dataLen, 0);
    }

    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> Get(uint32_t count) const {
        return part<Element>("Get", msdump_sim::bytes_for<Element>(count), 0);
    }

    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> GetWithOffset(uint32_t count, uint32_t byte_offset) const {
        return part<Element>("GetWithOffset", msdump_sim::bytes_for<Element>(count), byte_offset);
    }

    // A TBuf also answers to a queue's calls. It always gives its one buffer, and orders nothing.
    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> AllocTensor() const {
        return part<Element>("AllocTensor", buffer_.dataLen, 0);
    }

    template <typename Element>
    bool EnQue(const LocalTensor<Element>& /*tensor*/) const {
        return true;
    }

    template <typename Element>
    MSDUMP_CALL LocalTensor<Element> DeQue() const {
        return part<Element>("DeQue", buffer_.dataLen, 0);
    }

    template <typename Element>
    void FreeTensor(const LocalTensor<Element>& /*tensor*/) const {}

    MSDUMP_CALL TBuffAddr GetBufferAddr(TBufHandle /*buffer*/) const { return buffer_; }

    // Its one buffer gets a number in the second call.
    void InitStartBufHandle(TBufHandle /*first*/, uint8_t /*count*/, uint32_t /*bytes*/) {}

    template <typename Pool>
    MSDUMP_CALL void InitBufHandle(Pool* pool, uint32_t /*index*/, TBufHandle /*buffer*/, uint32_t address,
                                   uint32_t bytes) {
        using namespace msdump_sim;
        buffer_ = whole_buffer(
            control("InitBuffer", Control::kMoveBuffer, numbered_buffers<kSpace>(1), address, bytes, pool),
            kSpace, kPosition);
    }

private:
    friend class TPipe;

    template <typename Element>
    MSDUMP_INLINE LocalTensor<Element> part(const char* call, uint64_t bytes, uint64_t offset) const {
        if (buffer_.bufferHandle == nullptr)
            msdump_sim::fault(call, "the TBuf has no memory: InitBuffer was not called");
        if (offset + bytes > buffer_.dataLen) {
            msdump_sim::fault(call,
                              "the call requests %" PRIu64 " bytes at offset %" PRIu64
                              " of a TBuf of %" PRIu32 " bytes",
                              bytes, offset, buffer_.dataLen);
        }
        if (offset != 0) msdump_sim::control(call, msdump_sim::Control::kRequireAligned, offset);
        return LocalTensor<Element>(TBuffAddr{static_cast<uint32_t>(bytes),
                                              static_cast<uint32_t>(buffer_.bufferAddr + offset),
                                              buffer_.bufferHandle, buffer_.logicPos});
    }

    static constexpr msdump_sim::Space kSpace = msdump_sim::space_of(kPosition);

    TBuffAddr buffer_;
};

}  // namespace AscendC

// TBufPool: a part of UB or L1 that a kernel divides anew for each of its stages.
#pragma once

#include "queue.h"
#include "utilities.h"

namespace msdump_sim {

// In the pool's memory.
struct PoolExtent {
    uint32_t start = 0;
    uint32_t bytes = 0;
    uint32_t next = 0;
    uint8_t buffers = 0;

    MSDUMP_CALL void cover(uint32_t address, uint32_t length) { *this = {address, length, address, buffers}; }

    MSDUMP_CALL uint32_t take(const char* call, uint32_t length) {
        if (next - start + uint64_t{length} > bytes) {
            engine->report(
                "local-memory-exhausted", call,
                "the TBufPool has too few bytes left, so this buffer overlaps the memory after the pool",
                false);
        }
        next += length;
        return next - length;
    }

    // A pool that is a global variable is destroyed while no block runs.
    MSDUMP_CALL void reset(const void* pool) {
        if (engine != nullptr) control("Reset", Control::kResetPool, pool);
        next = start;
        buffers = 0;
    }
};

}  // namespace msdump_sim

// Gives a class of the kernel's own the members of a pool, apart from its InitBuffer.
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type
#define EXTERN_IMPL_BUFPOOL(Pool, position, count)                          \
public:                                                                     \
    static constexpr AscendC::TPosition poolPos = position;                 \
    static constexpr bool isTbufPool = true;                                \
    ~Pool() { Reset(); }                                                    \
    void Init() { tBufPoolImpl = {}; }                                      \
    void Reset() { tBufPoolImpl.reset(this); }                              \
    AscendC::TBufHandle GetBufHandle(uint8_t /*index*/) { return nullptr; } \
    uint32_t GetCurAddr() const { return tBufPoolImpl.next; }               \
    void SetCurAddr(uint32_t address) { tBufPoolImpl.next = address; }      \
    uint8_t GetCurBufSize() const { return tBufPoolImpl.buffers; }          \
    void SetCurBufSize(uint8_t buffers) { tBufPoolImpl.buffers = buffers; } \
    msdump_sim::PoolExtent tBufPoolImpl
// NOLINTEND(bugprone-macro-parentheses)

namespace AscendC {

template <TPosition kPosition, uint32_t kMaxBuffers = 4>
class TBufPool {
public:
    TBufPool() = default;
    TBufPool(const TBufPool&) = delete;
    TBufPool& operator=(const TBufPool&) = delete;

    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
        if (GetCurBufSize() + count > kMaxBuffers) {
            msdump_sim::fault("InitBuffer",
                              "the TBufPool may have at most %" PRIu32
                              " buffers, but with this call it has %d: raise its second template argument",
                              kMaxBuffers, GetCurBufSize() + count);
        }
        SetCurBufSize(GetCurBufSize() + count);
        bytes = AlignUp(bytes, msdump_sim::kDataBlockBytes);
        queue.InitStartBufHandle(nullptr, count, bytes);
        for (uint32_t index = 0; index < count; ++index)
            queue.InitBufHandle(this, index, nullptr, tBufPoolImpl.take("InitBuffer", bytes), bytes);
        return true;
    }

    template <TPosition kBufferPosition>
    bool InitBuffer(TBuf<kBufferPosition>& scratch, uint32_t bytes) {
        return InitBuffer(scratch, 1, bytes);
    }

    template <typename Pool>
    bool InitBufPool(Pool& part, uint32_t bytes) {
        bytes = AlignUp(bytes, msdump_sim::kDataBlockBytes);
        part.tBufPoolImpl.cover(tBufPoolImpl.take("InitBufPool", bytes), bytes);
        return true;
    }

    // The part gets all the bytes of `shared`.
    template <typename Pool, typename Shared>
    static bool InitBufPool(Pool& part, uint32_t /*bytes*/, Shared& shared) {
        part.tBufPoolImpl.cover(shared.tBufPoolImpl.start, shared.tBufPoolImpl.bytes);
        return true;
    }

    EXTERN_IMPL_BUFPOOL(TBufPool, kPosition, kMaxBuffers);
};

}  // namespace AscendC

// The caches of the scalar unit.
#pragma once

#include "tensor.h"

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

MSDUMP_CALL void dcci(const volatile void* address, uint64_t lines,
                      uint64_t /*destination*/ = CACHELINE_OUT) {
    msdump_sim::control("dcci", msdump_sim::Control::kCleanCache,
                        lines == SINGLE_CACHE_LINE ? address : nullptr);
}

// It holds the scalar unit until its own earlier accesses are done, as they always are here.
inline void dsb(mem_dsb_t /*memory*/) {}

// Preloads change only the speed of a device.
inline void dc_preload(const volatile void* /*address*/, int64_t /*offset*/) {}

namespace AscendC {

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename Element, CacheLine kLines, DcciDst = DcciDst::CACHELINE_OUT>
MSDUMP_CALL void DataCacheCleanAndInvalid(const GlobalTensor<Element>& tensor) {
    msdump_sim::control("DataCacheCleanAndInvalid", msdump_sim::Control::kCleanCache,
                        kLines == CacheLine::SINGLE_CACHE_LINE ? address_of(tensor).at : 0);
}

// UB does not pass through the cache.
template <typename Element, CacheLine, DcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<Element>& /*tensor*/) {}

// The line is dropped before and after, so the load neither uses nor leaves a copy of it.
template <typename Word>
MSDUMP_CALL Word ReadGmByPassDCache(Word* address) {
    using namespace msdump_sim;
    constexpr const char* kCall = "ReadGmByPassDCache";
    const Operand element{address_in(Space::kGlobal, address), type_of<Word>};
    std::remove_cv_t<Word> value;
    control(kCall, Control::kCleanCache, address);
    engine->access(kCall, Access::kLoad, &element, sizeof value, &value);
    control(kCall, Control::kCleanCache, address);
    return value;
}

// It is a copy that the scalar unit waits for, which writes only its own bytes of the line.
template <typename Word>
MSDUMP_CALL void WriteGmByPassDCache(Word* address, Word value) {
    using namespace msdump_sim;
    constexpr const char* kCall = "WriteGmByPassDCache";
    const Operand element{address_in(Space::kGlobal, address), type_of<Word>};
    issue_copy({kCall, Operation::kFill, {}, element, {value_operand(value)}, 0, 0, {1}});
    control(kCall, Control::kOrder, Pipe::kMte3, Pipe::kScalar);
}

// It only keeps the compiler from moving accesses across it.
inline void Barrier() { asm volatile("" ::: "memory"); }

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT kMemory>
void DataSyncBarrier() {
    dsb(static_cast<mem_dsb_t>(kMemory));
}

template <typename Word, typename Offset>
void DataCachePreload(const GlobalTensor<Word>& tensor, Offset offset) {
    dc_preload(tensor.GetPhyAddr(), offset);
}

inline void ICachePreLoad(int64_t /*length*/) {}

// 0 says that no preload is under way.
inline int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)

// The host functions of the softmax family. `Tiling` is the kernel's struct or the one in optiling. The flags
// change nothing that this simulator's calls need.
#pragma once

#include "../../ascendc/library/softmax_tiling.h"
#include "structs.h"

namespace msdump_sim::library {

template <typename Plain = AscendC::tiling::SoftMaxTiling, typename Tiling>
void tile_softmax(const TensorShape& shape, uint32_t statistic_bytes, uint32_t scratch_bytes,
                  Tiling& tiling) {
    assign(tiling, softmax_tiling<Plain>(rows_of(shape), columns_of(shape), statistic_bytes,
                                         scratch_bytes / sizeof(float)));
}

// With the most scratch, the tiling has all rows in one part.
inline uint32_t least_softmax_scratch(const TensorShape& shape) { return scratch_for(columns_of(shape)); }
inline uint32_t most_softmax_scratch(const TensorShape& shape) {
    return scratch_for(rows_of(shape) * (columns_of(shape) + 1));
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_SOFTMAX_SIZES(Name, ...)                                            \
    inline uint32_t Get##Name##MinTmpSize(const TensorShape& shape, __VA_ARGS__) { \
        return msdump_sim::library::least_softmax_scratch(shape);                  \
    }                                                                              \
    inline uint32_t Get##Name##MaxTmpSize(const TensorShape& shape, __VA_ARGS__) { \
        return msdump_sim::library::most_softmax_scratch(shape);                   \
    }

MSDUMP_SOFTMAX_SIZES(SoftMax, uint32_t, bool)
MSDUMP_SOFTMAX_SIZES(LogSoftMax, uint32_t, bool)
MSDUMP_SOFTMAX_SIZES(SoftMaxFlash, uint32_t, bool, bool)
MSDUMP_SOFTMAX_SIZES(SoftMaxGrad, uint32_t, bool, bool)
MSDUMP_SOFTMAX_SIZES(SoftMaxFlashV2, uint32_t, uint32_t, bool, bool = false, bool = false)

#undef MSDUMP_SOFTMAX_SIZES

inline void GetSoftMaxFlashV3MaxMinTmpSize(const TensorShape& shape, uint32_t /*element_bytes*/,
                                           uint32_t /*statistic_bytes*/, uint32_t& most, uint32_t& least,
                                           bool /*updates*/, bool /*is_basic_block*/ = false) {
    most = msdump_sim::library::most_softmax_scratch(shape);
    least = msdump_sim::library::least_softmax_scratch(shape);
}

template <typename Tiling>
void SoftMaxTilingFunc(const TensorShape& shape, uint32_t element_bytes, uint32_t scratch_bytes,
                       Tiling& tiling) {
    msdump_sim::library::tile_softmax(shape, element_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
void LogSoftMaxTilingFunc(const TensorShape& shape, uint32_t element_bytes, uint32_t scratch_bytes,
                          Tiling& tiling) {
    msdump_sim::library::tile_softmax<tiling::LogSoftMaxTiling>(shape, element_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashTilingFunc(const TensorShape& shape, uint32_t element_bytes, uint32_t scratch_bytes,
                            Tiling& tiling, bool /*updates*/ = false) {
    msdump_sim::library::tile_softmax(shape, element_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t element_bytes, uint32_t scratch_bytes,
                           Tiling& tiling, bool /*is_front*/ = false) {
    msdump_sim::library::tile_softmax(shape, element_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t /*element_bytes*/, uint32_t statistic_bytes,
                              uint32_t scratch_bytes, Tiling& tiling, bool /*updates*/,
                              bool /*is_basic_block*/ = false, bool /*is_dense*/ = false) {
    msdump_sim::library::tile_softmax(shape, statistic_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const TensorShape& shape, uint32_t /*element_bytes*/, uint32_t statistic_bytes,
                              uint32_t scratch_bytes, Tiling& tiling, bool /*updates*/,
                              bool /*is_basic_block*/ = false) {
    msdump_sim::library::tile_softmax(shape, statistic_bytes, scratch_bytes, tiling);
}

template <typename Tiling>
bool IsBasicBlockInSoftMax(const Tiling& tiling, uint32_t element_bytes = 2) {
    return tiling.tailM == 0 && tiling.srcK % 64 == 0 && tiling.srcK * element_bytes >= 256 &&
           tiling.srcK < 2048;
}

}  // namespace AscendC

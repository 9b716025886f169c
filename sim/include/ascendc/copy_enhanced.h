// DataCopy with DataCopyEnhancedParams. On the paths that it shares with the plain form, the device ignores
// them.
#pragma once

#include "copy.h"

enum pad_t {
    PAD_NONE,
    PAD_MODE1,
    PAD_MODE2,
    PAD_MODE3,
    PAD_MODE4,
    PAD_MODE5,
    PAD_MODE6,
    PAD_MODE7,
    PAD_MODE8
};

namespace AscendC {

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
    constexpr DataCopyEnhancedParams() = default;
    constexpr DataCopyEnhancedParams(BlockMode blocks, DeqScale scale, uint64_t scale_value,
                                     uint8_t store_mode, bool rectifies, pad_t padding,
                                     uint64_t padding_value)
        : blockMode(blocks),
          deqScale(scale),
          deqValue(scale_value),
          sidStoreMode(store_mode),
          isRelu(rectifies),
          padMode(padding),
          padValue(padding_value) {}

    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0;
    uint64_t deqTensorAddr = 0;
};

template <typename Element>
void DataCopy(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src, const DataCopyParams& rows,
              const DataCopyEnhancedParams& /*enhanced*/) {
    DataCopy(dst, src, rows);
}

template <typename Element>
void DataCopy(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src, const DataCopyParams& rows,
              const DataCopyEnhancedParams& /*enhanced*/) {
    DataCopy(dst, src, rows);
}

template <typename To, typename From = To>
void DataCopy(const LocalTensor<To>& dst, const LocalTensor<From>& src, const DataCopyParams& rows,
              const DataCopyEnhancedParams& /*enhanced*/) {
    using namespace msdump_sim;
    const Space to = address_of(dst).space, from = address_of(src).space;
    if (from == Space::kL1 && to == Space::kL0C) fault("DataCopy", "a copy from L1 to L0C is not simulated");
    if constexpr (std::is_same_v<To, From>) {
        if (from == Space::kUnified && (to == from || to == Space::kL1)) return DataCopy(dst, src, rows);
    }
    fault("DataCopy", "an Atlas A2 has no such copy with DataCopyEnhancedParams: use Fixpipe to empty L0C");
}

}  // namespace AscendC

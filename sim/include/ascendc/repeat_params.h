// The strides of the mask forms, in data blocks from start to start. Their widths are the device's, so a
// stride of 256 wraps to 0.
#pragma once

#include "narrowing.h"

namespace AscendC {

inline constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr int32_t ONE_REPEAT_HALF_SIZE = 128;

struct UnaryRepeatParams {
    constexpr UnaryRepeatParams() = default;
    constexpr UnaryRepeatParams(msdump_sim::Narrow16 dst_block, msdump_sim::Narrow16 src_block,
                                msdump_sim::Narrow8 dst_repeat, msdump_sim::Narrow8 src_repeat,
                                bool half_block = false)
        : dstBlkStride(dst_block),
          srcBlkStride(src_block),
          dstRepStride(dst_repeat),
          srcRepStride(src_repeat),
          halfBlock(half_block) {}

    uint16_t dstBlkStride = 1;
    uint16_t srcBlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t srcRepStride = 8;
    // Reserved: kernels may set these, and their like in the structs below, to no effect.
    uint32_t blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
    constexpr BinaryRepeatParams() = default;
    constexpr BinaryRepeatParams(msdump_sim::Narrow8 dst_block, msdump_sim::Narrow8 src0_block,
                                 msdump_sim::Narrow8 src1_block, msdump_sim::Narrow8 dst_repeat,
                                 msdump_sim::Narrow8 src0_repeat, msdump_sim::Narrow8 src1_repeat)
        : dstBlkStride(dst_block),
          src0BlkStride(src0_block),
          src1BlkStride(src1_block),
          dstRepStride(dst_repeat),
          src0RepStride(src0_repeat),
          src1RepStride(src1_repeat) {}

    uint8_t dstBlkStride = 1;
    uint8_t src0BlkStride = 1;
    uint8_t src1BlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t src0RepStride = 8;
    uint8_t src1RepStride = 8;
    uint32_t blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

struct CopyRepeatParams {
    constexpr CopyRepeatParams() = default;
    constexpr CopyRepeatParams(msdump_sim::Narrow16 dst_block, msdump_sim::Narrow16 src_block,
                               msdump_sim::Narrow16 dst_repeat, msdump_sim::Narrow16 src_repeat)
        : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

    uint16_t dstStride = 1;
    uint16_t srcStride = 1;
    uint16_t dstRepeatSize = 8;
    uint16_t srcRepeatSize = 8;
};

struct BrcbRepeatParams {
    constexpr BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(msdump_sim::Narrow16 dst_block, msdump_sim::Narrow16 dst_repeat)
        : dstBlkStride(dst_block), dstRepStride(dst_repeat) {}

    uint16_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

struct GatherMaskParams {
    constexpr GatherMaskParams() = default;
    constexpr GatherMaskParams(msdump_sim::Narrow8 src0_block, msdump_sim::Narrow16 repeats,
                               msdump_sim::Narrow16 src0_repeat, msdump_sim::Narrow8 src1_repeat)
        : src0BlockStride(src0_block),
          repeatTimes(repeats),
          src0RepeatStride(src0_repeat),
          src1RepeatStride(src1_repeat) {}

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

}  // namespace AscendC

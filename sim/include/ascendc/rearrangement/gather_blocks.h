// Gatherb, which gathers whole data blocks, and BilinearInterpolation, which is built on it.
#pragma once

#include "../arithmetic.h"
#include "../gather.h"
#include "span.h"

namespace AscendC {

struct GatherRepeatParams {
    constexpr GatherRepeatParams() = default;
    constexpr GatherRepeatParams(msdump_sim::Narrow8 dst_block, msdump_sim::Narrow8 dst_repeat)
        : dstRepStride(dst_repeat), dstBlkStride(dst_block) {}

    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1;
    // Reserved: kernels may set them, to no effect.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

template <typename Element>
MSDUMP_CALL void Gatherb(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                         const LocalTensor<uint32_t>& offsets, msdump_sim::Narrow8 repeats,
                         const GatherRepeatParams& params) {
    MSDUMP_EXPECT_16_OR_32_BITS(Gatherb, Element);
    using namespace msdump_sim;
    ResetMask();
    issue({"Gatherb",
           kGatherBlocks,
           {LaneChoice::Form::kWholeRepeats, repeats},
           operand(dst, {params.dstBlkStride, params.dstRepStride}),
           {operand(src), operand(offsets)}});
}

// Each of `rows` results is the sum of `terms` gathered repeats, each multiplied by one weight, or by one
// weight for each of its data blocks.
template <typename Element>
void BilinearInterpolation(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                           const LocalTensor<uint32_t>& offsets, const LocalTensor<Element>& weights,
                           msdump_sim::MaskArgument mask, uint8_t terms, bool weighs_blocks,
                           uint16_t dst_block_stride, uint16_t row_pitch, uint8_t rows,
                           const LocalTensor<uint8_t>& scratch) {
    MSDUMP_REQUIRE_TYPES(BilinearInterpolation, Element, half);
    using namespace msdump_sim;
    constexpr uint32_t kLanes = ONE_REPEAT_HALF_SIZE;
    const auto barrier = [] { control("BilinearInterpolation", Control::kBarrier, Pipe::kVector); };
    const uint32_t repeats = uint32_t{terms} * rows;
    if (repeats == 0 || repeats > UINT8_MAX)
        fault("BilinearInterpolation", "hRepeat * vRepeat is %" PRIu32 ", not 1 to 255", repeats);
    const auto products = scratch.ReinterpretCast<Element>(), factors = products[repeats * kLanes];
    Gatherb(products, src, offsets, repeats, {});
    Brcb(factors, weights, weighs_blocks ? repeats : (repeats + 7) / 8, {});
    barrier();
    Mul(products, products, factors, kLanes, repeats,
        {1, 1, weighs_blocks ? 1 : 0, 8, 8, weighs_blocks ? 8 : 1});
    barrier();
    for (uint32_t row = 0; row < rows; ++row) {
        const auto sums = products[row * terms * kLanes];
        Add(sums, sums[kLanes], sums, mask, terms - 1, {1, 1, 1, 0, 8, 0});
        barrier();
        Adds(dst[row * row_pitch], sums, 0, mask, 1, {dst_block_stride, 1, 0, 0});
    }
}

}  // namespace AscendC

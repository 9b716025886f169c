// Instructions that move elements within UB without changing them.
#pragma once

#include "call_forms.h"

namespace msdump_sim {

template <typename Element>
MSDUMP_INLINE void gather(const LaneChoice& lanes, const Operand& dst,
                          const AscendC::LocalTensor<Element>& src,
                          const AscendC::LocalTensor<uint32_t>& offsets, uint32_t base) {
    MSDUMP_EXPECT_16_OR_32_BITS(Gather, Element);
    issue({"Gather", Operation::kGather, lanes, dst, {operand(src), operand(offsets)}, 0, 0, {base}});
}

MSDUMP_INLINE Operand fixed_pattern(const char* call, uint8_t number) {
    if (number < 1 || number > 7) fault(call, "the pattern is %d, not 1 to 7", number);
    // Which of every four elements each pattern keeps.
    constexpr uint8_t kPatterns[] = {0b0101, 0b1010, 0b0001, 0b0010, 0b0100, 0b1000, 0b1111};
    return value_operand(kPatterns[number - 1]);
}

// Packs the elements that `pattern` keeps, and gives their number.
template <typename Element>
MSDUMP_INLINE uint64_t pack(const AscendC::LocalTensor<Element>& dst,
                            const AscendC::LocalTensor<Element>& src, const Operand& pattern, bool counts,
                            uint32_t count, const AscendC::GatherMaskParams& params) {
    MSDUMP_EXPECT_16_OR_32_BITS(GatherMask, Element);
    return issue({"GatherMask",
                  Operation::kPack,
                  {LaneChoice::Form::kWholeRepeats, params.repeatTimes},
                  operand(dst),
                  {operand(src, {params.src0BlockStride, params.src0RepeatStride}), pattern},
                  counts,
                  0,
                  {count}});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Copy(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                      MSDUMP_MASK_PARAMETERS, const CopyRepeatParams& params) {
    MSDUMP_EXPECT_16_OR_32_BITS(Copy, Element);
    using namespace msdump_sim;
    issue({"Copy",
           Operation::kMove,
           MSDUMP_MASKED,
           operand(dst, {params.dstStride, params.dstRepeatSize}),
           {operand(src, {params.srcStride, params.srcRepeatSize})},
           0,
           kCountsPerRepeat});
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Gather(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                        const LocalTensor<uint32_t>& offsets, uint32_t base, int32_t count) {
    msdump_sim::gather(MSDUMP_COUNTED, msdump_sim::operand(dst), src, offsets, base);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Gather(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                        const LocalTensor<uint32_t>& offsets, uint32_t base, MSDUMP_MASK_PARAMETERS,
                        msdump_sim::Narrow16 repeat_stride) {
    msdump_sim::gather(MSDUMP_MASKED, msdump_sim::operand(dst, {1, repeat_stride}), src, offsets, base);
}

// An Atlas A2 has one instruction for both.
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;
inline constexpr GatherMaskMode defaultGahterMaskMode = defaultGatherMaskMode;

template <typename Element, GatherMaskMode = defaultGatherMaskMode>
MSDUMP_CALL void GatherMask(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint8_t pattern,
                            bool counts, uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
    kept =
        msdump_sim::pack(dst, src, msdump_sim::fixed_pattern("GatherMask", pattern), counts, count, params);
}

template <typename Element, typename Bits, GatherMaskMode = defaultGatherMaskMode>
MSDUMP_CALL void GatherMask(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                            const LocalTensor<Bits>& pattern, bool counts, uint32_t count,
                            const GatherMaskParams& params, uint64_t& kept) {
    using namespace msdump_sim;
    kept =
        pack(dst, src, operand_as(Type::kBit, pattern, {1, params.src1RepeatStride}), counts, count, params);
}

// Each repeat fills eight data blocks, with one element of `src` each.
template <typename Element>
MSDUMP_CALL void Brcb(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                      msdump_sim::Narrow8 repeats, const BrcbRepeatParams& params) {
    MSDUMP_EXPECT_16_OR_32_BITS(Brcb, Element);
    using namespace msdump_sim;
    ResetMask();
    issue({"Brcb",
           Operation::kFillBlocks,
           {LaneChoice::Form::kWholeRepeats, repeats},
           operand(dst, {params.dstBlkStride, params.dstRepStride}),
           {operand(src)}});
}

// Expands the one axis on which the source has length 1.
template <typename Element, int32_t kRank, int32_t kAxis, bool kReusesSource = false>
MSDUMP_CALL void Broadcast(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                           const uint32_t* dst_shape, const uint32_t* src_shape,
                           const LocalTensor<uint8_t>& /*scratch*/ = {}) {
    static_assert((kRank == 1 || kRank == 2) && kAxis >= 0 && kAxis < kRank,
                  "Broadcast takes one or two dimensions, and an axis among them");
    using namespace msdump_sim;
    const uint64_t rows = kRank == 2 ? dst_shape[0] : 1, columns = dst_shape[kRank - 1];
    issue({"Broadcast",
           Operation::kBroadcast,
           counted(static_cast<int64_t>(rows * columns)),
           operand(dst),
           {operand(src)},
           0,
           kIsLibraryCall,
           {rows, columns, kRank == 2 ? src_shape[0] : 1, src_shape[kRank - 1]}});
}

template <typename Element, int32_t kRank, int32_t kAxis, bool kReusesSource = false>
void BroadCast(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const uint32_t* dst_shape,
               const uint32_t* src_shape, const LocalTensor<uint8_t>& /*scratch*/ = {}) {
    Broadcast<Element, kRank, kAxis>(dst, src, dst_shape, src_shape);
}

}  // namespace AscendC

// The reductions, under their older and newer names. None of them needs its scratch tensor here.
#pragma once

#include "reduce_lanes.h"

namespace AscendC {

template <typename Element, bool kSetsMask = true>
void ReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
               const LocalTensor<Element>& /*scratch*/, int32_t count) {
    msdump_sim::reduce_to_one(ReduceType::SUM, MSDUMP_COUNTED(ReduceSum, Element), dst, src, {}, false,
                              false);
}

template <typename Element, bool kSetsMask = true>
void ReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
               const LocalTensor<Element>& /*scratch*/, msdump_sim::MaskArgument mask, int32_t repeats,
               uint16_t repeat_stride) {
    msdump_sim::reduce_to_one(ReduceType::SUM, MSDUMP_MASKED(ReduceSum, Element), dst, src,
                              {1, repeat_stride}, true, false);
}

#define MSDUMP_REDUCE_EXTREME(Name, type)                                                                  \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              const LocalTensor<Element>& /*scratch*/, int32_t count, bool with_index = false) {           \
        msdump_sim::reduce_to_one(type, MSDUMP_COUNTED(Name, Element), dst, src, {}, false, with_index);   \
    }                                                                                                      \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              const LocalTensor<Element>& /*scratch*/, msdump_sim::MaskArgument mask, int32_t repeats,     \
              uint16_t repeat_stride, bool with_index = false) {                                           \
        msdump_sim::reduce_to_one(type, MSDUMP_MASKED(Name, Element), dst, src, {1, repeat_stride}, false, \
                                  with_index);                                                             \
    }

#define MSDUMP_REDUCE_WHOLE(Name, type)                                                                      \
    template <typename Element, bool kSetsMask = true>                                                       \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                              \
              msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t dst_stride, uint16_t block_stride,    \
              uint16_t repeat_stride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                  \
        msdump_sim::reduce_groups(type, MSDUMP_MASKED(Name, Element), msdump_sim::lanes_per_repeat<Element>, \
                                  dst, src, dst_stride, {block_stride, repeat_stride}, order);               \
    }

// These take the repeat count before the mask.
#define MSDUMP_REDUCE_GROUPS(Name, type, group)                                                    \
    template <typename Element, bool kSetsMask = true>                                             \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint8_t repeats,   \
              msdump_sim::MaskArgument mask, uint16_t dst_stride, uint16_t block_stride,           \
              uint16_t repeat_stride) {                                                            \
        msdump_sim::reduce_groups(type, MSDUMP_MASKED(Name, Element), group, dst, src, dst_stride, \
                                  {block_stride, repeat_stride});                                  \
    }

MSDUMP_REDUCE_EXTREME(ReduceMax, ReduceType::MAX)
MSDUMP_REDUCE_EXTREME(ReduceMin, ReduceType::MIN)
MSDUMP_REDUCE_WHOLE(WholeReduceSum, ReduceType::SUM)
MSDUMP_REDUCE_WHOLE(WholeReduceMax, ReduceType::MAX)
MSDUMP_REDUCE_WHOLE(WholeReduceMin, ReduceType::MIN)
MSDUMP_REDUCE_GROUPS(BlockReduceSum, ReduceType::SUM, 32 / sizeof(Element))
MSDUMP_REDUCE_GROUPS(BlockReduceMax, ReduceType::MAX, 32 / sizeof(Element))
MSDUMP_REDUCE_GROUPS(BlockReduceMin, ReduceType::MIN, 32 / sizeof(Element))
MSDUMP_REDUCE_GROUPS(PairReduceSum, ReduceType::SUM, 2)

#undef MSDUMP_REDUCE_GROUPS
#undef MSDUMP_REDUCE_WHOLE
#undef MSDUMP_REDUCE_EXTREME

template <ReduceType kType, typename Result, typename Element, bool kSetsMask = true>
void ReduceRepeat(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                  msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t dst_stride, uint16_t block_stride,
                  uint16_t repeat_stride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    msdump_sim::reduce_groups(kType, MSDUMP_MASKED(ReduceRepeat, Element),
                              msdump_sim::lanes_per_repeat<Element>, dst, src, dst_stride,
                              {block_stride, repeat_stride}, order);
}

template <ReduceType kType, typename Result, typename Element, bool kSetsMask = true>
void ReduceDataBlock(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                     msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t dst_stride,
                     uint16_t block_stride, uint16_t repeat_stride) {
    msdump_sim::reduce_groups(kType, MSDUMP_MASKED(ReduceDataBlock, Element), 32 / sizeof(Element), dst, src,
                              dst_stride, {block_stride, repeat_stride});
}

template <ReduceType kType, typename Result, typename Element, bool kSetsMask = true>
void ReducePairElem(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                    msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t dst_stride,
                    uint16_t block_stride, uint16_t repeat_stride) {
    static_assert(kType == ReduceType::SUM, "ReducePairElem takes only ReduceType::SUM");
    msdump_sim::reduce_groups(kType, MSDUMP_MASKED(ReducePairElem, Element), 2, dst, src, dst_stride,
                              {block_stride, repeat_stride});
}

template <typename Element, bool kSetsMask = true>
void RepeatReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint8_t repeats,
                     msdump_sim::MaskArgument mask, uint16_t /*dst_block_stride*/, uint16_t block_stride,
                     uint16_t dst_stride, uint16_t repeat_stride) {
    msdump_sim::reduce_groups(ReduceType::SUM, MSDUMP_MASKED(RepeatReduceSum, Element),
                              msdump_sim::lanes_per_repeat<Element>, dst, src, dst_stride,
                              {block_stride, repeat_stride});
}

template <typename Element>
Element GetReduceRepeatSumSpr() {
    Element sum;
    __builtin_memcpy(static_cast<void*>(&sum), &msdump_sim::core().vector.sum_bits, sizeof sum);
    return sum;
}

template <typename Element>
Element GetAccVal() {
    return GetReduceRepeatSumSpr<Element>();
}

template <typename Element>
void GetReduceRepeatMaxMinSpr(Element& value, Element& index) {
    __builtin_memcpy(static_cast<void*>(&value), &msdump_sim::core().vector.extreme_bits, sizeof value);
    __builtin_memcpy(static_cast<void*>(&index), &msdump_sim::core().vector.extreme_index, sizeof index);
}

template <typename Element>
void GetReduceMaxMinCount(Element& value, Element& index) {
    GetReduceRepeatMaxMinSpr(value, index);
}

// `outter` rows, `inner` elements apart, of which the first `n` count.
struct SumParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};

template <typename Element, int32_t kAxis = -1, bool kReusesSource = false, bool kIsBasicBlock = false>
void Sum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const SumParams& params) {
    const auto lanes = msdump_sim::counted_lanes("Sum", msdump_sim::lanes_per_repeat<Element>, params.n);
    for (uint64_t row = 0; row < params.outter; ++row) {
        msdump_sim::reduce_to_one(ReduceType::SUM, lanes, dst[row], src[row * params.inner], {}, true, false);
    }
}

template <typename Element, int32_t kAxis = -1, bool kReusesSource = false, bool kIsBasicBlock = false>
void Sum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
         const LocalTensor<uint8_t>& /*scratch*/, const SumParams& params) {
    Sum(dst, src, params);
}

}  // namespace AscendC

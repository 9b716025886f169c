// The reductions, under their older and newer names.
#pragma once

#include "call_forms.h"
#include "modes.h"

namespace msdump_sim {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

template <typename Element>
inline constexpr uint32_t lanes_per_repeat = 256 / sizeof(Element);

// One result for each `group` lanes of each repeat.
template <typename Result, typename Element>
MSDUMP_INLINE void reduce_groups(const char* call, ReduceType type, const LaneChoice& lanes, uint32_t group,
                                 const AscendC::LocalTensor<Result>& dst,
                                 const AscendC::LocalTensor<Element>& src, uint16_t dst_stride,
                                 Strides strides, ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE) {
    static_assert(is_one_of<Element, half, float>, "reductions take only half, float");
    static_assert(std::is_same_v<Result, Element>,
                  "the result and the source of a reduction must have the same type");
    issue({call,
           Operation::kReduceGroups,
           lanes,
           operand(dst),
           {operand(src, strides)},
           static_cast<uint8_t>(type),
           0,
           {static_cast<uint64_t>(order), group, dst_stride}});
}

// One result for all lanes.
template <typename Element>
MSDUMP_INLINE void reduce_all(const char* call, Operation operation, ReduceType type, const LaneChoice& lanes,
                              const AscendC::LocalTensor<Element>& dst,
                              const AscendC::LocalTensor<Element>& src, Strides strides, bool with_index,
                              const Operand& scratch = {}) {
    static_assert(is_one_of<Element, half, float>, "reductions take only half, float");
    const ReduceOrder order = with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    issue({call,
           operation,
           lanes,
           operand(dst),
           {operand(src, strides), scratch},
           static_cast<uint8_t>(type),
           0,
           {static_cast<uint64_t>(order)}});
}

// Where the library's scalar code stores a reduction's result, it orders that against the other pipes.
MSDUMP_CALL void finish_on_scalar_unit(const char* call) {
    control(call, Control::kOrder, Pipe::kVector, Pipe::kScalar);
    control(call, Control::kOrder, Pipe::kScalar, Pipe::kVector);
    control(call, Control::kOrder, Pipe::kScalar, Pipe::kMte3);
}

}  // namespace msdump_sim

namespace AscendC {

// This form adds in a register, and leaves its scratch tensor alone.
template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void ReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                           const LocalTensor<Element>& /*scratch*/, int32_t count) {
    using namespace msdump_sim;
    reduce_all("ReduceSum", Operation::kReduceInTurn, ReduceType::SUM, MSDUMP_COUNTED, dst, src, {}, false);
    finish_on_scalar_unit("ReduceSum");
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void ReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                           const LocalTensor<Element>& scratch, msdump_sim::MaskArgument mask,
                           int32_t repeats, msdump_sim::Narrow16 repeat_stride) {
    using namespace msdump_sim;
    reduce_all("ReduceSum", Operation::kReduceAsTree, ReduceType::SUM, MSDUMP_MASKED, dst, src,
               {1, repeat_stride}, false, operand(scratch));
    if (static_cast<uint32_t>(repeats) <= lanes_per_repeat<Element>) finish_on_scalar_unit("ReduceSum");
}

// Only a single repeat with its index goes straight from the vector unit to the result.
#define MSDUMP_REDUCE_EXTREME(Name, type)                                                                 \
    template <typename Element, bool kSetsMask = true>                                                    \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,               \
                          const LocalTensor<Element>& scratch, int32_t count, bool with_index = false) {  \
        using namespace msdump_sim;                                                                       \
        reduce_all(#Name, Operation::kReduceInTurn, type, MSDUMP_COUNTED, dst, src, {}, with_index,       \
                   operand(scratch));                                                                     \
        if (!with_index || static_cast<uint32_t>(count) > lanes_per_repeat<Element>)                      \
            finish_on_scalar_unit(#Name);                                                                 \
    }                                                                                                     \
    template <typename Element, bool kSetsMask = true>                                                    \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,               \
                          const LocalTensor<Element>& scratch, msdump_sim::MaskArgument mask,             \
                          int32_t repeats, msdump_sim::Narrow16 repeat_stride, bool with_index = false) { \
        using namespace msdump_sim;                                                                       \
        reduce_all(#Name, Operation::kReduceInTurn, type, MSDUMP_MASKED, dst, src, {1, repeat_stride},    \
                   with_index, operand(scratch));                                                         \
        if (!with_index || repeats > 1) finish_on_scalar_unit(#Name);                                     \
    }

#define MSDUMP_REDUCE_WHOLE(Name, type)                                                                   \
    template <typename Element, bool kSetsMask = true>                                                    \
    MSDUMP_CALL void Name(                                                                                \
        const LocalTensor<Element>& dst, const LocalTensor<Element>& src, msdump_sim::MaskArgument mask,  \
        msdump_sim::Narrow8 repeats, msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride,  \
        msdump_sim::Narrow16 repeat_stride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {         \
        msdump_sim::reduce_groups(#Name, type, MSDUMP_MASKED, msdump_sim::lanes_per_repeat<Element>, dst, \
                                  src, dst_stride, {block_stride, repeat_stride}, order);                 \
    }

// These take the repeat count before the mask.
#define MSDUMP_REDUCE_GROUPS(Name, type, group)                                               \
    template <typename Element, bool kSetsMask = true>                                        \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,   \
                          msdump_sim::Narrow8 repeats, msdump_sim::MaskArgument mask,         \
                          msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride, \
                          msdump_sim::Narrow16 repeat_stride) {                               \
        msdump_sim::reduce_groups(#Name, type, MSDUMP_MASKED, group, dst, src, dst_stride,    \
                                  {block_stride, repeat_stride});                             \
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
MSDUMP_CALL void ReduceRepeat(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                              msdump_sim::MaskArgument mask, msdump_sim::Narrow8 repeats,
                              msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride,
                              msdump_sim::Narrow16 repeat_stride,
                              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    msdump_sim::reduce_groups("ReduceRepeat", kType, MSDUMP_MASKED, msdump_sim::lanes_per_repeat<Element>,
                              dst, src, dst_stride, {block_stride, repeat_stride}, order);
}

template <ReduceType kType, typename Result, typename Element, bool kSetsMask = true>
MSDUMP_CALL void ReduceDataBlock(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                                 msdump_sim::MaskArgument mask, msdump_sim::Narrow8 repeats,
                                 msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride,
                                 msdump_sim::Narrow16 repeat_stride) {
    msdump_sim::reduce_groups("ReduceDataBlock", kType, MSDUMP_MASKED, 32 / sizeof(Element), dst, src,
                              dst_stride, {block_stride, repeat_stride});
}

template <ReduceType kType, typename Result, typename Element, bool kSetsMask = true>
MSDUMP_CALL void ReducePairElem(const LocalTensor<Result>& dst, const LocalTensor<Element>& src,
                                msdump_sim::MaskArgument mask, msdump_sim::Narrow8 repeats,
                                msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride,
                                msdump_sim::Narrow16 repeat_stride) {
    static_assert(kType == ReduceType::SUM, "ReducePairElem takes only ReduceType::SUM");
    msdump_sim::reduce_groups("ReducePairElem", kType, MSDUMP_MASKED, 2, dst, src, dst_stride,
                              {block_stride, repeat_stride});
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void RepeatReduceSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                                 msdump_sim::Narrow8 repeats, msdump_sim::MaskArgument mask,
                                 uint16_t /*dst_block_stride*/, msdump_sim::Narrow16 block_stride,
                                 msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 repeat_stride) {
    msdump_sim::reduce_groups("RepeatReduceSum", ReduceType::SUM, MSDUMP_MASKED,
                              msdump_sim::lanes_per_repeat<Element>, dst, src, dst_stride,
                              {block_stride, repeat_stride});
}

// Without a type, these two give the bits of the sum.
template <typename Element = int64_t>
Element GetReduceRepeatSumSpr() {
    using Stored = std::conditional_t<sizeof(Element) <= sizeof(uint32_t), Element, uint32_t>;
    return msdump_sim::load_register<Stored>("GetReduceRepeatSumSpr", msdump_sim::kSum);
}

template <typename Element = int64_t>
Element GetAccVal() {
    return GetReduceRepeatSumSpr<Element>();
}

template <typename Element>
void GetReduceRepeatMaxMinSpr(Element& value, Element& index) {
    value = msdump_sim::load_register<Element>("GetReduceRepeatMaxMinSpr", msdump_sim::kExtreme);
    index = msdump_sim::load_register<Element>("GetReduceRepeatMaxMinSpr", msdump_sim::kExtremeIndex);
}

template <typename Element>
void GetReduceRepeatMaxMinSpr(Element& value) {
    value = msdump_sim::load_register<Element>("GetReduceRepeatMaxMinSpr", msdump_sim::kExtreme);
}

template <typename Element, typename... Index>
void GetReduceMaxMinCount(Element& value, Index&... index) {
    GetReduceRepeatMaxMinSpr(value, index...);
}

// `outter` rows, `inner` elements apart, of which the first `n` count.
struct SumParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};

template <typename Element, int32_t kAxis = -1, bool kReusesSource = false, bool kIsBasicBlock = false>
void Sum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const SumParams& params) {
    using namespace msdump_sim;
    control("Sum", Control::kBarrier, Pipe::kVector);
    for (uint64_t row = 0; row < params.outter; ++row) {
        reduce_all("Sum", Operation::kReduceAsTree, ReduceType::SUM, counted(params.n), dst[row],
                   src[row * params.inner], {}, false);
    }
    control("Sum", Control::kBarrier, Pipe::kVector);
}

template <typename Element, int32_t kAxis = -1, bool kReusesSource = false, bool kIsBasicBlock = false>
void Sum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
         const LocalTensor<uint8_t>& /*scratch*/, const SumParams& params) {
    Sum(dst, src, params);
}

}  // namespace AscendC

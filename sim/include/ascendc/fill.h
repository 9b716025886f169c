// Vector instructions that read no tensor.
#pragma once

#include "call_forms.h"

namespace msdump_sim {

template <typename Element>
MSDUMP_INLINE void duplicate(const LaneChoice& lanes, const Operand& dst, Element scalar) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Duplicate, Element);
    issue({"Duplicate", Operation::kMove, lanes, dst, {value_operand(scalar)}});
}

// The library writes the first terms with the scalar unit, and orders that against the vector unit itself.
template <typename Element>
MSDUMP_INLINE void fill_progression(const char* call, const LaneChoice& lanes, const Operand& dst,
                                    Element first, Element step) {
    static_assert(is_one_of<Element, half, float, int16_t, int32_t>,
                  "CreateVecIndex and Arange take only half, float, int16_t, int32_t");
    control(call, Control::kOrder, Pipe::kScalar, Pipe::kVector);
    issue({call,
           Operation::kProgression,
           lanes,
           dst,
           {value_operand(first), value_operand(step)},
           0,
           kIsLibraryCall});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Duplicate(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar,
                           int32_t count) {
    msdump_sim::duplicate(MSDUMP_COUNTED, msdump_sim::operand(dst), scalar);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Duplicate(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar,
                           MSDUMP_MASK_PARAMETERS, msdump_sim::Narrow16 block_stride,
                           msdump_sim::Narrow8 repeat_stride) {
    msdump_sim::duplicate(MSDUMP_MASKED, msdump_sim::operand(dst, {block_stride, repeat_stride}), scalar);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void CreateVecIndex(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                                int32_t count) {
    msdump_sim::fill_progression<Element>("CreateVecIndex", MSDUMP_COUNTED, msdump_sim::operand(dst), first,
                                          1);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void CreateVecIndex(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                                MSDUMP_MASK_PARAMETERS, msdump_sim::Narrow16 block_stride,
                                msdump_sim::Narrow8 repeat_stride) {
    msdump_sim::fill_progression<Element>("CreateVecIndex", MSDUMP_MASKED,
                                          msdump_sim::operand(dst, {block_stride, repeat_stride}), first, 1);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void Arange(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                        msdump_sim::Scalar<Element> step, int32_t count) {
    msdump_sim::fill_progression("Arange", MSDUMP_COUNTED, msdump_sim::operand(dst), first, step);
}

template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void ArithProgression(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                                  msdump_sim::Scalar<Element> step, int32_t count) {
    msdump_sim::fill_progression("ArithProgression", MSDUMP_COUNTED, msdump_sim::operand(dst), first, step);
}

}  // namespace AscendC

// Vector instructions that read no tensor.
#pragma once

#include "arithmetic.h"

namespace msdump_sim {

template <typename Element>
void duplicate(const Lanes& lanes, const AscendC::LocalTensor<Element>& dst, Strides strides,
               Element scalar) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Duplicate, Element);
    map_operands<Element>(lanes, [scalar] { return scalar; }, Operand(lanes, dst, strides));
}

template <typename Element>
void fill_progression(const Lanes& lanes, const AscendC::LocalTensor<Element>& dst, Strides strides,
                      Element first, Element step) {
    static_assert(is_one_of<Element, half, float, int16_t, int32_t>,
                  "CreateVecIndex and Arange take only half, float, int16_t, int32_t");
    const auto term = [first, step](int32_t index) { return widen(first) + widen(step) * index; };
    map_lanes(lanes, term, Operand(lanes, dst, strides), LaneNumbers{lanes});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element, bool kSetsMask = true>
void Duplicate(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar, int32_t count) {
    msdump_sim::duplicate(MSDUMP_COUNTED(Duplicate, Element), dst, {}, scalar);
}

template <typename Element, bool kSetsMask = true>
void Duplicate(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar,
               msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride) {
    msdump_sim::duplicate(MSDUMP_MASKED(Duplicate, Element), dst, {block_stride, repeat_stride}, scalar);
}

template <typename Element, bool kSetsMask = true>
void CreateVecIndex(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first, int32_t count) {
    msdump_sim::fill_progression<Element>(MSDUMP_COUNTED(CreateVecIndex, Element), dst, {}, first, 1);
}

template <typename Element, bool kSetsMask = true>
void CreateVecIndex(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                    msdump_sim::MaskArgument mask, uint8_t repeats, uint16_t block_stride,
                    uint8_t repeat_stride) {
    msdump_sim::fill_progression<Element>(MSDUMP_MASKED(CreateVecIndex, Element), dst,
                                          {block_stride, repeat_stride}, first, 1);
}

template <typename Element, bool kSetsMask = true>
void Arange(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
            msdump_sim::Scalar<Element> step, int32_t count) {
    msdump_sim::fill_progression(MSDUMP_COUNTED(Arange, Element), dst, {}, first, step);
}

template <typename Element, bool kSetsMask = true>
void ArithProgression(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> first,
                      msdump_sim::Scalar<Element> step, int32_t count) {
    msdump_sim::fill_progression(MSDUMP_COUNTED(ArithProgression, Element), dst, {}, first, step);
}

}  // namespace AscendC

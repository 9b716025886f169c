// Logic and shifts.
#pragma once

#include "call_forms.h"

namespace AscendC {

// The device has these only for 16-bit lanes. Other tensors compile, but still count and mask in such lanes.
#define MSDUMP_ON_WORDS(Name, operation, lanes, strides)                                   \
    using namespace msdump_sim;                                                            \
    map_lanes(#Name, Operation::operation, lanes, strides, operand_as(Type::kUint16, dst), \
              operand_as(Type::kUint16, src0), operand_as(Type::kUint16, src1))

#define MSDUMP_LOGIC(Name, operation)                                                        \
    template <typename Element, bool kSetsMask = true>                                       \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0, \
                          const LocalTensor<Element>& src1, int32_t count) {                 \
        MSDUMP_ON_WORDS(Name, operation, MSDUMP_COUNTED, {});                                \
    }                                                                                        \
    template <typename Element, bool kSetsMask = true>                                       \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0, \
                          const LocalTensor<Element>& src1, MSDUMP_MASK_PARAMETERS,          \
                          const BinaryRepeatParams& params) {                                \
        MSDUMP_ON_WORDS(Name, operation, MSDUMP_MASKED, params);                             \
    }

MSDUMP_LOGIC(And, kAnd)
MSDUMP_LOGIC(Or, kOr)
MSDUMP_UNARY(Not, kNot, int16_t, uint16_t)
MSDUMP_WITH_SCALAR(ShiftLeft, kShiftLeft, int16_t, uint16_t, int32_t, uint32_t)
MSDUMP_WITH_SCALAR(ShiftRight, kShiftRight, int16_t, uint16_t, int32_t, uint32_t)

#undef MSDUMP_LOGIC
#undef MSDUMP_ON_WORDS

// With `rounds`, a signed lane gains the last bit that was shifted out.
template <typename Element, bool kSetsMask = true>
MSDUMP_CALL void ShiftRight(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                            msdump_sim::Scalar<Element> places, MSDUMP_MASK_PARAMETERS,
                            const UnaryRepeatParams& params, bool rounds) {
    if (!rounds || !std::is_signed_v<Element> || places == 0) {
        return ShiftRight<Element, kSetsMask>(dst, src, places, mask, repeats, params);
    }
    MSDUMP_MAP(ShiftRight, kShiftRightRounded, MSDUMP_MASKED, params, msdump_sim::operand(src),
               msdump_sim::value_operand(places));
}

template <typename Element, typename Value, bool kSetsMask = true>
void ShiftRight(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                msdump_sim::Scalar<Value> places, MSDUMP_MASK_PARAMETERS, const UnaryRepeatParams& params,
                bool rounds) {
    ShiftRight<Element, kSetsMask>(dst, src, places, mask, repeats, params, rounds);
}

}  // namespace AscendC

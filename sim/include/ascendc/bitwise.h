// Logic and shifts.
#pragma once

#include "call_forms.h"
#include "float16.h"

namespace msdump_sim {

namespace lane {
inline constexpr auto bit_and = [](auto left, auto right) { return left & right; };
inline constexpr auto bit_or = [](auto left, auto right) { return left | right; };
inline constexpr auto bit_not = [](auto value) { return ~value; };
inline constexpr auto shift_left = [](auto value, auto places) {
    return static_cast<uint32_t>(places) < 32 ? static_cast<uint32_t>(value) << places : 0;
};
inline constexpr auto shift_right = [](auto value, auto places) {
    return static_cast<int64_t>(value) >> (static_cast<uint32_t>(places) < 32 ? places : 32);
};
}  // namespace lane

// The device has these only for 16-bit lanes. Other tensors compile, but still count and mask in such lanes.
template <typename Element>
AscendC::LocalTensor<uint16_t> as_words(const AscendC::LocalTensor<Element>& tensor) {
    return tensor.template ReinterpretCast<uint16_t>();
}

}  // namespace msdump_sim

namespace AscendC {

#define MSDUMP_LOGIC(Name, operation)                                                               \
    template <typename Element, bool kSetsMask = true>                                              \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                    \
              const LocalTensor<Element>& src1, int32_t count) {                                    \
        using msdump_sim::as_words;                                                                 \
        msdump_sim::map_tensors(MSDUMP_COUNTED(Name, uint16_t), {}, msdump_sim::lane::operation,    \
                                as_words(dst), as_words(src0), as_words(src1));                     \
    }                                                                                               \
    template <typename Element, bool kSetsMask = true>                                              \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                    \
              const LocalTensor<Element>& src1, msdump_sim::MaskArgument mask, uint8_t repeats,     \
              const BinaryRepeatParams& params) {                                                   \
        using msdump_sim::as_words;                                                                 \
        msdump_sim::map_tensors(MSDUMP_MASKED(Name, uint16_t), params, msdump_sim::lane::operation, \
                                as_words(dst), as_words(src0), as_words(src1));                     \
    }

MSDUMP_LOGIC(And, bit_and)
MSDUMP_LOGIC(Or, bit_or)
MSDUMP_UNARY(Not, bit_not, int16_t, uint16_t)
MSDUMP_WITH_SCALAR(ShiftLeft, shift_left, int16_t, uint16_t, int32_t, uint32_t)
MSDUMP_WITH_SCALAR(ShiftRight, shift_right, int16_t, uint16_t, int32_t, uint32_t)

#undef MSDUMP_LOGIC

// With `rounds`, a signed lane gains the last bit that was shifted out.
template <typename Element, bool kSetsMask = true>
void ShiftRight(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                msdump_sim::Scalar<Element> places, msdump_sim::MaskArgument mask, uint8_t repeats,
                const UnaryRepeatParams& params, bool rounds) {
    if (!rounds || !std::is_signed_v<Element> || places == 0) {
        return ShiftRight<Element, kSetsMask>(dst, src, places, mask, repeats, params);
    }
    const auto shift = [places](Element value) {
        return (msdump_sim::lane::shift_right(value, places - 1) + 1) >> 1;
    };
    msdump_sim::map_tensors(MSDUMP_MASKED(ShiftRight, Element), params, shift, dst, src);
}

}  // namespace AscendC

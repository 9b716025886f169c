// Cast, for the pairs of types that the device converts.
#pragma once

#include "call_forms.h"
#include "rounding.h"

namespace msdump_sim {

// A set of RoundMode values, one bit each. It is empty if the device lacks the pair.
template <typename To, typename From>
constexpr unsigned cast_modes() {
    constexpr unsigned kNone = 0x01;
    constexpr unsigned kFive = 0x3e;
    constexpr unsigned kAll = 0x7f;
    if (std::is_same_v<From, float>) {
        if (std::is_same_v<To, half>) return kAll;
        if (is_one_of<To, bfloat16_t, float, int16_t, int32_t, int64_t>) return kFive;
    } else if (is_one_of<From, half, bfloat16_t>) {
        if (std::is_same_v<To, float>) return kNone;
        if (std::is_same_v<To, int32_t>) return kFive;
        if (std::is_same_v<From, half> && std::is_same_v<To, int16_t>) return kFive;
        if (std::is_same_v<From, half> && is_one_of<To, int4b_t, int8_t, uint8_t>) return kNone | kFive;
    } else if (is_one_of<From, int4b_t, int8_t, uint8_t>) {
        if (std::is_same_v<To, half>) return kNone;
    } else if (std::is_same_v<From, int16_t>) {
        if (std::is_same_v<To, half>) return kNone | kFive;
        if (std::is_same_v<To, float>) return kNone;
    } else if (std::is_same_v<From, int32_t>) {
        if (std::is_same_v<To, half>) return kAll;
        if (std::is_same_v<To, float>) return kNone | kFive;
        if (is_one_of<To, int16_t, int64_t>) return kNone;
    } else if (std::is_same_v<From, int64_t>) {
        if (std::is_same_v<To, float>) return kFive;
        if (std::is_same_v<To, int32_t>) return kNone;
    }
    return 0;
}

template <typename To, typename From>
MSDUMP_INLINE void cast_lanes(const LaneChoice& lanes, const OperandStrides& strides,
                              const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src,
                              RoundMode mode, const char* call = "Cast") {
    constexpr unsigned kModes = cast_modes<To, From>();
    // The vendor's library compiles these two pairs, and kernels have them in branches that never run.
    constexpr bool kIsDeclared = std::is_same_v<From, int16_t> && is_one_of<To, int8_t, uint8_t>;
    static_assert(kModes != 0 || kIsDeclared, "Cast cannot convert between these two types on an Atlas A2");
    if (kIsDeclared) fault(call, "an Atlas A2 converts int16_t to bytes only with CastDequant");
    if ((kModes >> static_cast<unsigned>(mode) & 1U) == 0) {
        engine->report("rounding-mode", call,
                       "the device lacks this rounding mode for these two types, so its result may differ",
                       false);
    }
    map_lanes(call, Operation::kCast, lanes, strides, operand(dst), operand(src), {},
              static_cast<uint8_t>(mode), kSaturatesFloats ? kSaturates : 0);
}

}  // namespace msdump_sim

namespace AscendC {

template <typename To, typename From, bool kSetsMask = true>
MSDUMP_CALL void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
                      int32_t count) {
    msdump_sim::cast_lanes(MSDUMP_COUNTED, {}, dst, src, mode);
}

template <typename To, typename From, bool kSetsMask = true>
MSDUMP_CALL void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
                      MSDUMP_MASK_PARAMETERS, const UnaryRepeatParams& params) {
    msdump_sim::cast_lanes(MSDUMP_MASKED, params, dst, src, mode);
}

inline void SetDeqScale(half scale) {
    msdump_sim::control("SetDeqScale", msdump_sim::Control::kSetDeqScale,
                        msdump_sim::bits_as<uint32_t>(static_cast<float>(scale)));
}

}  // namespace AscendC

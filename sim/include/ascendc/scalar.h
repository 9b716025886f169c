// Conversions and bit counts of single values.
#pragma once

#include "rounding.h"

namespace AscendC {

template <typename Number>
constexpr float ToFloat(Number value) {
    return static_cast<float>(value);
}

constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <typename From, typename To, RoundMode kMode>
To ScalarCast(From value) {
    return msdump_sim::convert<To>(value, kMode);
}

// The newer name of the three above.
template <typename From, typename To, RoundMode kMode>
To Cast(From value) {
    return msdump_sim::convert<To>(value, kMode);
}
constexpr bfloat16_t Cast(float value) { return value; }
constexpr float Cast(bfloat16_t value) { return value; }

constexpr int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

// How many bits after the sign bit equal it, or -1 if all do.
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <typename From, typename To>
To GetScalarBitcodeValue(From value) {
    To result{};
    __builtin_memcpy(static_cast<void*>(&result), &value,
                     sizeof value < sizeof result ? sizeof value : sizeof result);
    return result;
}

// How many bits equal kBit.
template <int kBit>
constexpr int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(kBit != 0 ? value : ~value);
}
template <int kBit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<kBit>(value);
}

// The position of the lowest bit that equals kBit, or -1.
template <int kBit>
constexpr int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? value : ~value)) - 1;
}
template <int kBit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<kBit>(value);
}

}  // namespace AscendC

namespace msdump_builtins {

// Declared like `abs` in utilities.h, so that an entry may be called `sqrt`.
template <typename Number, typename... None>
auto sqrt(Number value, None... /*none*/) {
    using Result = std::conditional_t<std::is_integral_v<Number>, Number, float>;
    return static_cast<Result>(__builtin_sqrtl(value));
}

}  // namespace msdump_builtins

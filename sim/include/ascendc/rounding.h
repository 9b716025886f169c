// Converting one number to another type, in each of the device's rounding modes.
#pragma once

#include <limits>

#include "float16.h"
#include "modes.h"

namespace msdump_sim {

using AscendC::RoundMode;

// The device has a control bit for this, and its documentation disagrees on the default.
#ifdef _MSDUMP_SATURATE_CASTS
inline constexpr bool kSaturatesFloats = true;
#else
inline constexpr bool kSaturatesFloats = false;
#endif

inline float round_to_whole(float value, RoundMode mode) {
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return __builtin_floorf(value);
        case RoundMode::CAST_CEIL:
            return __builtin_ceilf(value);
        case RoundMode::CAST_ROUND:
            return __builtin_roundf(value);
        case RoundMode::CAST_TRUNC:
            return __builtin_truncf(value);
        default:
            return __builtin_rintf(value);
    }
}

template <typename Integer, typename Number>
Integer saturate(Number value) {
    using Limits = std::numeric_limits<Integer>;
    if (value >= static_cast<Number>(Limits::max())) return Limits::max();
    if (value <= static_cast<Number>(Limits::min())) return Limits::min();
    return __builtin_isnan(static_cast<float>(value)) ? 0 : static_cast<Integer>(value);
}

// Starts from the nearest-even result, and steps to its neighbour if `mode` wants that one.
template <typename Float, typename Exact>
[[gnu::noinline]] Float round_directed(Exact exact, Float nearest, RoundMode mode) {
    using Bits = std::conditional_t<sizeof(Float) == 2, uint16_t, uint32_t>;
    const auto value_of = [](Bits bits) { return static_cast<Exact>(bits_as<Float>(bits)); };
    const auto nearest_bits = bits_as<Bits>(nearest);
    const bool too_high = value_of(nearest_bits) > exact;
    if (!too_high && !(value_of(nearest_bits) < exact)) return nearest;
    const bool negative = exact < 0;
    const Bits inner = too_high != negative ? nearest_bits - 1 : nearest_bits;
    const Bits outer = inner + 1;
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return bits_as<Float>(negative ? outer : inner);
        case RoundMode::CAST_CEIL:
            return bits_as<Float>(negative ? inner : outer);
        case RoundMode::CAST_TRUNC:
            return bits_as<Float>(inner);
        case RoundMode::CAST_ODD:
            return bits_as<Float>(static_cast<Bits>(inner | 1U));
        default:
            return exact - value_of(inner) == value_of(outer) - exact ? bits_as<Float>(outer) : nearest;
    }
}

template <typename To, typename From>
To convert(From value, [[maybe_unused]] RoundMode mode, [[maybe_unused]] bool saturates = kSaturatesFloats) {
    if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return saturate<To>(static_cast<int64_t>(value));
    } else if constexpr (std::is_integral_v<To>) {
        return saturate<To>(round_to_whole(value, mode));
    } else if constexpr (std::is_same_v<To, From>) {
        return mode == RoundMode::CAST_NONE ? value : To(round_to_whole(value, mode));
    } else if constexpr (sizeof(To) > sizeof(From)) {
        return static_cast<To>(value);
    } else {
        using Exact = std::conditional_t<sizeof(From) == 8, long double, double>;
        auto result = static_cast<To>(value);
        if (mode > RoundMode::CAST_RINT) result = round_directed(static_cast<Exact>(value), result, mode);
        if (saturates && sizeof(To) == 2) {
            if (__builtin_isnan(static_cast<float>(result))) return 0;
            if (result > std::numeric_limits<To>::max()) return std::numeric_limits<To>::max();
            if (result < std::numeric_limits<To>::lowest()) return std::numeric_limits<To>::lowest();
        }
        return result;
    }
}

}  // namespace msdump_sim

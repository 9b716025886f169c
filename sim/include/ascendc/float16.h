// half and bfloat16_t, in software: the supported compilers share no 16-bit float type.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace msdump_sim {

template <typename To, typename From>
To bits_as(From value) {
    static_assert(sizeof(To) == sizeof(From));
    To result;
    __builtin_memcpy(static_cast<void*>(&result), &value, sizeof result);
    return result;
}

// The next two stand in for std::bit_cast, which C++17 lacks: kernels declare `constexpr half` values.
constexpr uint64_t bits_of_double(double value) {
    uint64_t bits = 0;
    if (!__builtin_is_constant_evaluated()) {
        __builtin_memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (__builtin_isnan(value)) return 0x7ff8ULL << 48U;
    if (__builtin_copysign(1.0, value) < 0) {
        bits = 1ULL << 63U;
        value = -value;
    }
    if (__builtin_isinf(value)) return bits | 0x7ffULL << 52U;
    uint64_t exponent = 1023;
    for (; value >= 2; ++exponent) value /= 2;
    for (; value < 1 && exponent > 1; --exponent) value *= 2;
    return bits | (((exponent - 1) << 52U) + static_cast<uint64_t>(value * 0x1p52));
}

constexpr float float_of_bits(uint32_t bits) {
    float value = 0;
    if (!__builtin_is_constant_evaluated()) {
        __builtin_memcpy(&value, &bits, sizeof value);
        return value;
    }
    int exponent = static_cast<int>(bits >> 23U & 0xffU);
    const uint32_t fraction = bits & 0x7fffffU;
    if (exponent == 0xff) {
        value = fraction != 0 ? __builtin_nanf("") : __builtin_inff();
    } else {
        value = static_cast<float>(exponent != 0 ? fraction | 0x800000U : fraction) * 0x1p-149F;
        for (; exponent > 1; --exponent) value *= 2;
    }
    return bits >> 31U != 0 ? -value : value;
}

// An IEEE 754 binary format of 16 bits. Conversions round once, to nearest with ties to even.
template <unsigned kFractionBits>
class Float16 {
public:
    Float16() = default;

    template <typename Number, std::enable_if_t<std::is_convertible_v<Number, double>, int> = 0>
    constexpr Float16(Number value) : bits_(encode(value)) {}

    static constexpr Float16 from_bits(uint16_t bits) {
        Float16 value{};
        value.bits_ = bits;
        return value;
    }

    constexpr operator float() const {
        const uint32_t sign = static_cast<uint32_t>(bits_ & kSign) << 16U;
        const uint32_t widened = static_cast<uint32_t>(bits_ & ~kSign) << (23 - kFractionBits);
        if constexpr (kBias == 127) {
            return float_of_bits(sign | widened);
        } else {
            if ((bits_ & kInfinity) == kInfinity) return float_of_bits(sign | widened | 0x7f800000U);
            // Multiplying corrects the exponent's bias and normalises subnormal values in one step.
            return float_of_bits(sign | widened) * float_of_bits((254U - kBias) << 23U);
        }
    }

    constexpr Float16 operator-() const { return -static_cast<float>(*this); }

    constexpr Float16& operator++() { return *this += 1; }
    constexpr Float16& operator--() { return *this -= 1; }
    constexpr Float16 operator++(int) {
        const Float16 before = *this;
        ++*this;
        return before;
    }
    constexpr Float16 operator--(int) {
        const Float16 before = *this;
        --*this;
        return before;
    }

    template <typename Number>
    constexpr Float16& operator+=(Number other) {
        return *this = *this + other;
    }
    template <typename Number>
    constexpr Float16& operator-=(Number other) {
        return *this = *this - other;
    }
    template <typename Number>
    constexpr Float16& operator*=(Number other) {
        return *this = *this * other;
    }
    template <typename Number>
    constexpr Float16& operator/=(Number other) {
        return *this = *this / other;
    }

private:
    static constexpr int kBias = (1U << (14 - kFractionBits)) - 1;
    static constexpr uint32_t kSign = 0x8000;
    static constexpr uint32_t kInfinity = 0x7fffU >> kFractionBits << kFractionBits;

    template <typename Number>
    static constexpr uint16_t encode(Number value) {
        if constexpr (std::is_integral_v<Number> && sizeof(Number) == sizeof(uint64_t)) {
            // Going through a double would round twice.
            const auto word = static_cast<uint64_t>(value);
            const bool negative = std::is_signed_v<Number> && word >> 63U != 0;
            return negative ? kSign | round_magnitude(0 - word, 0) : round_magnitude(word, 0);
        } else {
            if constexpr (std::is_same_v<Number, float>) {
                if (!__builtin_is_constant_evaluated()) return encode_float(value);
            }
            return encode_double(static_cast<double>(value));
        }
    }

    // Every lane of half arithmetic ends here, so this case has a short path of its own.
    static uint16_t encode_float(float value) {
        constexpr unsigned kDropped = 23 - kFractionBits;
        constexpr uint32_t kRebias = (127U - kBias) << 23U;
        const auto bits = bits_as<uint32_t>(value);
        const uint32_t magnitude = bits & 0x7fffffffU;
        const uint32_t just_under_half = (1U << (kDropped - 1)) - 1;
        uint32_t result = (magnitude - kRebias + just_under_half + (magnitude >> kDropped & 1U)) >> kDropped;
        if (result > kInfinity) result = kInfinity;
        if constexpr (kBias != 127) {
            // Floats near 0.5 are as far apart as subnormal halves, so the addition does the rounding.
            const uint32_t subnormal = bits_as<uint32_t>(__builtin_fabsf(value) + 0.5F) - 0x3f000000U;
            if (magnitude < kRebias + (1U << 23U)) result = subnormal;
        }
        if (magnitude > 0x7f800000U)
            result = kInfinity | 1U << (kFractionBits - 1) | (magnitude >> kDropped & 0x7fffU);
        return (bits >> 16U & kSign) | result;
    }

    static constexpr uint16_t encode_double(double value) {
        const uint64_t bits = bits_of_double(value);
        const uint32_t sign = bits >> 48U & kSign;
        const int exponent = static_cast<int>(bits >> 52U & 0x7ffU);
        const uint64_t fraction = bits & ((1ULL << 52U) - 1);
        if (exponent == 0) return sign;
        if (exponent != 0x7ff) return sign | round_magnitude(fraction | 1ULL << 52U, exponent - 1075);
        const uint32_t quiet = fraction != 0 ? 1U << (kFractionBits - 1) : 0;
        return sign | kInfinity | quiet | fraction >> (52 - kFractionBits);
    }

    // Encodes significand * 2^scale.
    static constexpr uint16_t round_magnitude(uint64_t significand, int scale) {
        if (significand == 0) return 0;
        const unsigned zeros = __builtin_clzll(significand);
        significand <<= zeros;
        const int exponent = scale + 63 - static_cast<int>(zeros) + kBias;
        if (exponent > 2 * kBias) return kInfinity;
        if (exponent < -static_cast<int>(kFractionBits)) return 0;

        const unsigned kept_bits = kFractionBits + (exponent > 0 ? 1 : exponent);
        const uint64_t kept = significand >> 1U >> (63 - kept_bits);
        const uint64_t dropped = significand << kept_bits;
        const bool round_up = dropped > (1ULL << 63U) - (kept & 1U);
        // The leading bit, and any carry out of the fraction, add to the exponent field.
        const uint64_t exponent_field = exponent > 0 ? exponent - 1 : 0;
        return (exponent_field << kFractionBits) + kept + (round_up ? 1 : 0);
    }

    uint16_t bits_;
};

// A float is wide enough that rounding its result again gives the correctly rounded one. These are templates
// so that mixed operands fall to the built-in operators without ambiguity.
template <unsigned kBits>
constexpr Float16<kBits> operator+(Float16<kBits> left, Float16<kBits> right) {
    return static_cast<float>(left) + static_cast<float>(right);
}
template <unsigned kBits>
constexpr Float16<kBits> operator-(Float16<kBits> left, Float16<kBits> right) {
    return static_cast<float>(left) - static_cast<float>(right);
}
template <unsigned kBits>
constexpr Float16<kBits> operator*(Float16<kBits> left, Float16<kBits> right) {
    return static_cast<float>(left) * static_cast<float>(right);
}
template <unsigned kBits>
constexpr Float16<kBits> operator/(Float16<kBits> left, Float16<kBits> right) {
    return static_cast<float>(left) / static_cast<float>(right);
}

}  // namespace msdump_sim

using half = msdump_sim::Float16<10>;
using bfloat16_t = msdump_sim::Float16<7>;

template <unsigned kBits>
struct std::numeric_limits<msdump_sim::Float16<kBits>> {
private:
    using Number = msdump_sim::Float16<kBits>;
    static constexpr uint16_t kInfinity = 0x7fffU >> kBits << kBits;

public:
    static constexpr bool is_specialized = true;
    static constexpr bool is_signed = true;
    static constexpr bool is_integer = false;
    static constexpr bool has_infinity = true;
    static constexpr bool has_quiet_NaN = true;
    static constexpr int digits = kBits + 1;

    static constexpr Number denorm_min() { return Number::from_bits(1); }
    static constexpr Number min() { return Number::from_bits(1U << kBits); }
    static constexpr Number max() { return Number::from_bits(kInfinity - 1); }
    static constexpr Number lowest() { return Number::from_bits(0x8000U | (kInfinity - 1)); }
    static constexpr Number epsilon() { return 1.0 / (1U << kBits); }
    static constexpr Number infinity() { return Number::from_bits(kInfinity); }
    static constexpr Number quiet_NaN() { return Number::from_bits(0x7fff); }
};

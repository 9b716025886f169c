// half and bfloat16_t, in software: the supported compilers share no 16-bit float type.
#pragma once

#include <cstdint>
#include <type_traits>

namespace msdump_sim {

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
            return encode_double(static_cast<double>(value));
        }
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

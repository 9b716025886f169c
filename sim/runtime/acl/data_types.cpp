#include <cmath>
#include <limits>

#include "runtime/acl/calls.h"

namespace {

constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7c00;
constexpr int kHalfNan = 0x7e00;
constexpr int kFractionBits = 10;
constexpr int kImplicitOne = 0x400;
constexpr int kLowestExponent = -14;
// Halfway from the largest half to the next power of two.
constexpr float kRoundsToInfinity = 65520.0F;

float half_magnitude(int bits) {
    if (bits == kHalfInfinity) return std::numeric_limits<float>::infinity();
    if (bits > kHalfInfinity) return std::numeric_limits<float>::quiet_NaN();
    const bool subnormal = bits < kImplicitOne;
    const int units = subnormal ? bits : kImplicitOne + bits % kImplicitOne;
    const int exponent = kLowestExponent + (subnormal ? 0 : bits / kImplicitOne - 1);
    return std::ldexp(static_cast<float>(units), exponent - kFractionBits);
}

int half_bits(float magnitude) {
    if (std::isnan(magnitude)) return kHalfNan;
    if (magnitude >= kRoundsToInfinity) return kHalfInfinity;
    const bool subnormal = magnitude < std::ldexp(1.0F, kLowestExponent);
    const int exponent = subnormal ? kLowestExponent : std::ilogb(magnitude);
    const auto units = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
    // The implicit one, and a carry from rounding, add themselves to the exponent field.
    return (exponent - kLowestExponent) * kImplicitOne + units;
}

}  // namespace

float aclFloat16ToFloatImpl(aclFloat16 value) {
    const float magnitude = half_magnitude(value % kHalfSign);
    return value >= kHalfSign ? -magnitude : magnitude;
}

aclFloat16 aclFloatToFloat16Impl(float value) {
    return static_cast<aclFloat16>((std::signbit(value) ? kHalfSign : 0) + half_bits(std::fabs(value)));
}

// What each element-wise operation does to one lane.
#pragma once

#include <cmath>

#include "engine/step.h"

namespace sim {

template <typename Number>
Number maximum(Number left, Number right) {
    return left > right || std::isnan(left) ? left : right;
}

template <typename Number>
Number minimum(Number left, Number right) {
    return left < right || std::isnan(left) ? left : right;
}

inline int64_t whole_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint32_t result = 1;
    for (uint32_t square = base, bits = exponent; bits != 0; bits >>= 1U, square *= square) {
        if ((bits & 1U) != 0) result *= square;
    }
    return result;
}

// The formula sees the sources as x, y and z.
#define MSDUMP_FORMULA(operation, ...)                        \
    case Operation::operation:                                \
        for (size_t lane = 0; lane < count; ++lane) {         \
            [[maybe_unused]] const auto x = sources[0][lane]; \
            [[maybe_unused]] const auto y = sources[1][lane]; \
            [[maybe_unused]] const auto z = sources[2][lane]; \
            results[lane] = __VA_ARGS__;                      \
        }                                                     \
        return true

// The device computes half lanes as float, and rounds once. Gives whether the operation has a formula.
template <typename Real>
bool compute_reals(Operation operation, const Real* const* sources, Real* __restrict results, size_t count) {
    constexpr Real kZero = 0;
    switch (operation) {
        MSDUMP_FORMULA(kAdd, x + y);
        MSDUMP_FORMULA(kSubtract, x - y);
        MSDUMP_FORMULA(kMultiply, x * y);
        MSDUMP_FORMULA(kDivide, x / y);
        MSDUMP_FORMULA(kMaximum, maximum(x, y));
        MSDUMP_FORMULA(kMinimum, minimum(x, y));
        MSDUMP_FORMULA(kAddRectify, maximum(x + y, kZero));
        MSDUMP_FORMULA(kSubtractRectify, maximum(x - y, kZero));
        MSDUMP_FORMULA(kLeakyRectify, x < 0 ? x * y : x);
        MSDUMP_FORMULA(kAbsolute, std::fabs(x));
        MSDUMP_FORMULA(kRectify, maximum(x, kZero));
        MSDUMP_FORMULA(kExponential, std::exp(x));
        MSDUMP_FORMULA(kLogarithm, std::log(x));
        MSDUMP_FORMULA(kSquareRoot, std::sqrt(x));
        MSDUMP_FORMULA(kReciprocalRoot, 1 / std::sqrt(x));
        MSDUMP_FORMULA(kReciprocal, 1 / x);
        MSDUMP_FORMULA(kAddProduct, x + y * z);
        MSDUMP_FORMULA(kScaleAndAdd, x * y + z);
        MSDUMP_FORMULA(kScaleAddRectify, maximum(x * y + z, kZero));
        MSDUMP_FORMULA(kProgression, x + y * z);
        MSDUMP_FORMULA(kSin, std::sin(x));
        MSDUMP_FORMULA(kCos, std::cos(x));
        MSDUMP_FORMULA(kTan, std::tan(x));
        MSDUMP_FORMULA(kAsin, std::asin(x));
        MSDUMP_FORMULA(kAcos, std::acos(x));
        MSDUMP_FORMULA(kAtan, std::atan(x));
        MSDUMP_FORMULA(kSinh, std::sinh(x));
        MSDUMP_FORMULA(kCosh, std::cosh(x));
        MSDUMP_FORMULA(kTanh, std::tanh(x));
        MSDUMP_FORMULA(kAsinh, std::asinh(x));
        MSDUMP_FORMULA(kAcosh, std::acosh(x));
        MSDUMP_FORMULA(kAtanh, std::atanh(x));
        MSDUMP_FORMULA(kErf, std::erf(x));
        MSDUMP_FORMULA(kErfc, std::erfc(x));
        MSDUMP_FORMULA(kLog2, std::log2(x));
        MSDUMP_FORMULA(kLog10, std::log10(x));
        MSDUMP_FORMULA(kFloor, std::floor(x));
        MSDUMP_FORMULA(kCeil, std::ceil(x));
        MSDUMP_FORMULA(kTrunc, std::trunc(x));
        MSDUMP_FORMULA(kRound, std::rint(x));
        MSDUMP_FORMULA(kFraction, x - std::trunc(x));
        MSDUMP_FORMULA(kSign, static_cast<Real>((x > 0) - (x < 0)));
        MSDUMP_FORMULA(kSigmoid, 1 / (1 + std::exp(-x)));
        MSDUMP_FORMULA(kSilu, x * (1 / (1 + std::exp(-x))));
        MSDUMP_FORMULA(kPower, std::pow(x, y));
        MSDUMP_FORMULA(kRemainder, std::fmod(x, y));
        default:
            return false;
    }
}

// For lanes of up to 32 bits, whose results wrap when they are packed.
inline bool compute_wholes(Operation operation, const int64_t* const* sources, int64_t* __restrict results,
                           size_t count) {
    const auto places = [](int64_t number) { return std::min<uint32_t>(number, 32); };
    switch (operation) {
        MSDUMP_FORMULA(kAdd, x + y);
        MSDUMP_FORMULA(kSubtract, x - y);
        MSDUMP_FORMULA(kMultiply, x * y);
        MSDUMP_FORMULA(kMaximum, std::max(x, y));
        MSDUMP_FORMULA(kMinimum, std::min(x, y));
        // These two exist for int16_t alone.
        MSDUMP_FORMULA(kAddRectify, std::max<int64_t>(static_cast<int16_t>(x + y), 0));
        MSDUMP_FORMULA(kSubtractRectify, std::max<int64_t>(static_cast<int16_t>(x - y), 0));
        MSDUMP_FORMULA(kRectify, std::max<int64_t>(x, 0));
        MSDUMP_FORMULA(kProgression, x + y * z);
        MSDUMP_FORMULA(kAnd, x & y);
        MSDUMP_FORMULA(kOr, x | y);
        MSDUMP_FORMULA(kXor, x ^ y);
        MSDUMP_FORMULA(kNot, ~x);
        MSDUMP_FORMULA(kShiftLeft, static_cast<int64_t>(static_cast<uint64_t>(x) << places(y)));
        MSDUMP_FORMULA(kShiftRight, x >> places(y));
        MSDUMP_FORMULA(kShiftRightRounded, ((x >> places(y - 1)) + 1) >> 1);
        MSDUMP_FORMULA(kPower, whole_power(x, y));
        default:
            return false;
    }
}

#undef MSDUMP_FORMULA

}  // namespace sim

// What the formulas and folds of library_abi.h do to numbers.
#pragma once

#include <cmath>
#include <limits>

#include "ascendc/float16.h"
#include "engine/formulas.h"
#include "msdump_sim/library_abi.h"

namespace sim {

using msdump_sim::Fold;
using msdump_sim::Formula;

template <typename Real>
Real in_half(Real value) {
    return static_cast<float>(half(static_cast<float>(value)));
}

template <typename Real>
Real swish(Real x, Real exponent) {
    return x / (1 + std::exp(-exponent));
}

template <typename Real>
Real faster_gelu_v2(Real x) {
    const Real clipped = std::min(std::fabs(Real(0.7071) * x), Real(1.769)) - Real(1.769);
    return x * (std::copysign(Real(-0.1444) * clipped * clipped + Real(0.5), x) + Real(0.5));
}

template <typename Real>
Real exponential_series(Real x, int terms) {
    if (terms == 0 || !std::isfinite(x)) return std::exp(x);
    const Real whole = std::floor(x);
    Real sum = 1;
    for (int term = terms; term > 0; --term) sum = 1 + sum * (x - whole) / static_cast<Real>(term);
    return std::exp(whole) * sum;
}

inline double log_gamma(double x) {
    // std::lgamma writes a global variable, and blocks run on several threads.
    int sign = 0;
    return lgamma_r(x, &sign);
}

inline double digamma(double x) {
    if (x == 0) return -1 / x;
    if (x < 0 && x == std::floor(x)) return std::numeric_limits<double>::quiet_NaN();
    double sum = 0;
    if (x < 0) {
        sum = -M_PI / std::tan(M_PI * (x - std::floor(x)));
        x = 1 - x;
    }
    // The asymptotic series is exact enough from 10 on.
    while (x < 10) sum -= 1 / x++;
    const double square = 1 / (x * x);
    return sum + std::log(x) - 0.5 / x -
           square * (1.0 / 12 - square * (1.0 / 120 - square * (1.0 / 252 - square / 240)));
}

#define MSDUMP_FORMULA(formula, ...)                            \
    case Formula::formula:                                      \
        for (size_t column = 0; column < count; ++column) {     \
            [[maybe_unused]] const Real x = sources[0][column]; \
            [[maybe_unused]] const Real y = sources[1][column]; \
            [[maybe_unused]] const Real z = sources[2][column]; \
            results[column] = static_cast<Real>(__VA_ARGS__);   \
        }                                                       \
        return

template <typename Real>
void apply_formula(Formula formula, Real c, const Real* const* sources, Real* __restrict results,
                   size_t count) {
    switch (formula) {
        MSDUMP_FORMULA(kFirst, x);
        MSDUMP_FORMULA(kMultiplyAdd, x * y + z);
        MSDUMP_FORMULA(kProduct, x * y * z);
        MSDUMP_FORMULA(kQuotient, x * y / z);
        MSDUMP_FORMULA(kShiftAndScale, (x - y) * z);
        MSDUMP_FORMULA(kInterpolate, y + (x - y) * c);
        MSDUMP_FORMULA(kSquaredDistance, (x - y) * (x - y) * z);
        MSDUMP_FORMULA(kAddMoment, z + (x - y) * (x - (y + (x - y) * c)));
        MSDUMP_FORMULA(kInverseRoot, 1 / std::sqrt(x + y));
        MSDUMP_FORMULA(kMaximum, maximum(x, y));
        MSDUMP_FORMULA(kChoose, x == 0 ? y : z);
        MSDUMP_FORMULA(kSoftmax, std::exp(x - y) / z);
        MSDUMP_FORMULA(kLogSoftmax, std::log10(std::exp(x - y) / z));
        MSDUMP_FORMULA(kGelu, swish(x, Real(1.5957691216057308) * (x + Real(0.044715) * x * x * x)) * y);
        MSDUMP_FORMULA(kFasterGelu, swish(x, Real(1.702) * x) * y);
        MSDUMP_FORMULA(kFasterGeluV2, faster_gelu_v2(x) * y);
        MSDUMP_FORMULA(kSwish, swish(x, c * x) * y);
        MSDUMP_FORMULA(kRectify, maximum(x, Real(0)) * y);
        MSDUMP_FORMULA(kExponentialSeries, exponential_series(x, static_cast<int>(c)));
        MSDUMP_FORMULA(kLogGamma, log_gamma(x));
        MSDUMP_FORMULA(kDigamma, digamma(x));
        MSDUMP_FORMULA(kQuantise, in_half(in_half(in_half(x) * in_half(y)) + in_half(z)));
        MSDUMP_FORMULA(kExpand, (x + y) * z);
        MSDUMP_FORMULA(kExpandInHalf, in_half(x + y) * z);
        MSDUMP_FORMULA(kExclusiveOr, static_cast<int32_t>(x) ^ static_cast<int32_t>(y));
    }
}

#undef MSDUMP_FORMULA

// Neighbours are combined in pairs, as the device sums. It overwrites `values`, of which there is at least
// one.
template <typename Real, typename Combine>
Real fold_as_tree(Real* values, size_t count, Combine combine) {
    for (; count > 1; count = (count + 1) / 2) {
        for (size_t pair = 0; pair < count / 2; ++pair)
            values[pair] = combine(values[2 * pair], values[2 * pair + 1]);
        if (count % 2 != 0) values[count / 2] = values[count - 1];
    }
    return values[0];
}

template <typename Real>
Real fold_values(Fold fold, Real* values, size_t count) {
    switch (fold) {
        case Fold::kSum:
            return fold_as_tree(values, count, std::plus<>());
        case Fold::kProduct:
            return fold_as_tree(values, count, std::multiplies<>());
        case Fold::kMaximum:
            return fold_as_tree(values, count, [](Real left, Real right) { return maximum(left, right); });
        default:
            return fold_as_tree(values, count, [](Real left, Real right) { return minimum(left, right); });
    }
}

}  // namespace sim

// The maths library. The device evaluates polynomials and these call the C library, so last bits may differ.
// No call needs its scratch tensor here.
#pragma once

#include "arithmetic.h"

namespace msdump_sim {

template <typename Operation, typename Element, typename... Sources>
void map_library(const char* call, int64_t count, Operation operation,
                 const AscendC::LocalTensor<Element>& dst, const Sources&... sources) {
    map_tensors(counted_lanes(call, lanes_per_repeat<Element>, count), {}, operation, dst, sources...);
}

template <typename Element>
Element power(Element base, Element exponent) {
    MSDUMP_REQUIRE_TYPES(Power, Element, half, float, int32_t);
    if constexpr (std::is_integral_v<Element>) {
        if (exponent < 0 && base != 1 && base != -1) return 0;
        uint32_t result = 1;
        for (uint32_t square = base, bits = exponent; bits != 0; bits >>= 1U, square *= square) {
            if ((bits & 1U) != 0) result *= square;
        }
        return static_cast<Element>(result);
    } else {
        return __builtin_powf(base, exponent);
    }
}

inline float sigmoid(float value) { return 1 / (1 + __builtin_expf(-value)); }

}  // namespace msdump_sim

namespace AscendC {

// Adds the forms with a scratch tensor or without a count. `whole` is the tensor whose size is then the
// count.
#define MSDUMP_UNWRAP(...) __VA_ARGS__
#define MSDUMP_LIBRARY_FORMS(Name, parameters, arguments, whole)               \
    template <typename Element, bool kReusesSource = false>                    \
    void Name(const LocalTensor<Element>& dst, MSDUMP_UNWRAP parameters,       \
              const LocalTensor<uint8_t>& /*scratch*/, uint32_t count) {       \
        AscendC::Name<Element>(dst, MSDUMP_UNWRAP arguments, count);           \
    }                                                                          \
    template <typename Element, bool kReusesSource = false>                    \
    void Name(const LocalTensor<Element>& dst, MSDUMP_UNWRAP parameters,       \
              const LocalTensor<uint8_t>& /*scratch*/ = {}) {                  \
        AscendC::Name<Element>(dst, MSDUMP_UNWRAP arguments, whole.GetSize()); \
    }

#define MSDUMP_FUNCTION(Name, expression)                                                         \
    template <typename Element, bool kReusesSource = false>                                       \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint32_t count) { \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                         \
        msdump_sim::map_library(#Name, count, [](float x) { return expression; }, dst, src);      \
    }                                                                                             \
    MSDUMP_LIBRARY_FORMS(Name, (const LocalTensor<Element>& src), (src), src)

#define MSDUMP_FUNCTION_OF_TWO(Name, expression, ...)                                                \
    template <typename Element, bool kReusesSource = false>                                          \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                     \
              const LocalTensor<Element>& src1, uint32_t count) {                                    \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                            \
        msdump_sim::map_library(                                                                     \
            #Name, count, [](Element x, Element y) { return expression; }, dst, src0, src1);         \
    }                                                                                                \
    MSDUMP_LIBRARY_FORMS(Name, (const LocalTensor<Element>& src0, const LocalTensor<Element>& src1), \
                         (src0, src1), src0)

#define MSDUMP_CLAMP(Name, operation)                                                                       \
    template <typename Element, bool kReusesSource = false>                                                 \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                             \
              msdump_sim::Scalar<Element> limit, uint32_t count) {                                          \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                                   \
        msdump_sim::map_library(#Name, count, msdump_sim::with_scalar(msdump_sim::lane::operation, limit),  \
                                dst, src);                                                                  \
    }                                                                                                       \
    template <typename Element, bool kReusesSource = false>                                                 \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                             \
              const LocalTensor<uint8_t>& /*scratch*/, msdump_sim::Scalar<Element> limit, uint32_t count) { \
        AscendC::Name(dst, src, limit, count);                                                              \
    }

MSDUMP_FUNCTION(Sin, __builtin_sinf(x))
MSDUMP_FUNCTION(Cos, __builtin_cosf(x))
MSDUMP_FUNCTION(Tan, __builtin_tanf(x))
MSDUMP_FUNCTION(Asin, __builtin_asinf(x))
MSDUMP_FUNCTION(Acos, __builtin_acosf(x))
MSDUMP_FUNCTION(Atan, __builtin_atanf(x))
MSDUMP_FUNCTION(Sinh, __builtin_sinhf(x))
MSDUMP_FUNCTION(Cosh, __builtin_coshf(x))
MSDUMP_FUNCTION(Tanh, __builtin_tanhf(x))
MSDUMP_FUNCTION(Asinh, __builtin_asinhf(x))
MSDUMP_FUNCTION(Acosh, __builtin_acoshf(x))
MSDUMP_FUNCTION(Atanh, __builtin_atanhf(x))
MSDUMP_FUNCTION(Erf, __builtin_erff(x))
MSDUMP_FUNCTION(Erfc, __builtin_erfcf(x))
MSDUMP_FUNCTION(Log, __builtin_logf(x))
MSDUMP_FUNCTION(Log2, __builtin_log2f(x))
MSDUMP_FUNCTION(Log10, __builtin_log10f(x))
MSDUMP_FUNCTION(Floor, __builtin_floorf(x))
MSDUMP_FUNCTION(Ceil, __builtin_ceilf(x))
MSDUMP_FUNCTION(Trunc, __builtin_truncf(x))
MSDUMP_FUNCTION(Round, __builtin_rintf(x))
MSDUMP_FUNCTION(Frac, x - __builtin_truncf(x))
MSDUMP_FUNCTION(Sign, static_cast<float>((x > 0) - (x < 0)))
MSDUMP_FUNCTION(Sigmoid, msdump_sim::sigmoid(x))
MSDUMP_FUNCTION(Silu, (x * msdump_sim::sigmoid(x)))
MSDUMP_FUNCTION_OF_TWO(Power, msdump_sim::power(x, y), half, float, int32_t)
MSDUMP_FUNCTION_OF_TWO(Fmod, __builtin_fmodf(x, y), half, float)
MSDUMP_FUNCTION_OF_TWO(Xor, x ^ y, int16_t, uint16_t)
MSDUMP_CLAMP(ClampMin, maximum)
MSDUMP_CLAMP(ClampMax, minimum)

template <typename Element, bool kReusesSource = false>
void Power(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
           msdump_sim::Scalar<Element> exponent, uint32_t count) {
    msdump_sim::map_library(
        "Power", count, [exponent](Element x) { return msdump_sim::power(x, exponent); }, dst, src);
}
MSDUMP_LIBRARY_FORMS(Power, (const LocalTensor<Element>& src, msdump_sim::Scalar<Element> exponent),
                     (src, exponent), src)

template <typename Element, bool kReusesSource = false>
void Power(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> base, const LocalTensor<Element>& src,
           uint32_t count) {
    msdump_sim::map_library(
        "Power", count, [base](Element x) { return msdump_sim::power(base, x); }, dst, src);
}
MSDUMP_LIBRARY_FORMS(Power, (msdump_sim::Scalar<Element> base, const LocalTensor<Element>& src), (base, src),
                     src)

#undef MSDUMP_CLAMP
#undef MSDUMP_FUNCTION_OF_TWO
#undef MSDUMP_FUNCTION
#undef MSDUMP_LIBRARY_FORMS
#undef MSDUMP_UNWRAP

}  // namespace AscendC

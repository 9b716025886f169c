// The maths library. The device evaluates polynomials and the engine calls the C library, so last bits may
// differ. No call needs its scratch tensor here, but those that always write it on a device spoil it.
#pragma once

#include "call_forms.h"
#include "library/scratch.h"

namespace msdump_sim {

MSDUMP_INLINE void map_library(const char* call, Operation operation, int64_t count, const Operand& dst,
                               const Operand& src0, const Operand& src1 = {}) {
    map_lanes(call, operation, counted(count), {}, dst, src0, src1, 0, kIsLibraryCall);
}

}  // namespace msdump_sim

namespace AscendC {

// Adds the forms with a scratch tensor or without a count. `whole` is the tensor whose size is then the
// count.
#define MSDUMP_UNWRAP(...) __VA_ARGS__
#define MSDUMP_LIBRARY_FORMS(Name, spoils, parameters, arguments, whole)                                  \
    template <typename Element, bool kReusesSource = false>                                               \
    void Name(const LocalTensor<Element>& dst, MSDUMP_UNWRAP parameters,                                  \
              const LocalTensor<uint8_t>& scratch, uint32_t count) {                                      \
        AscendC::Name<Element>(dst, MSDUMP_UNWRAP arguments, count);                                      \
        if (spoils) msdump_sim::library::spoil(#Name, scratch, address_of(dst), count * sizeof(Element)); \
    }                                                                                                     \
    template <typename Element, bool kReusesSource = false>                                               \
    void Name(const LocalTensor<Element>& dst, MSDUMP_UNWRAP parameters,                                  \
              const LocalTensor<uint8_t>& scratch = {}) {                                                 \
        AscendC::Name<Element>(dst, MSDUMP_UNWRAP arguments, scratch, whole.GetSize());                   \
    }

#define MSDUMP_LIBRARY_CALL(Name, operation, ...)                                                     \
    msdump_sim::map_library(#Name, msdump_sim::Operation::operation, count, msdump_sim::operand(dst), \
                            __VA_ARGS__)

#define MSDUMP_FUNCTION(Name, operation, spoils)                                                  \
    template <typename Element, bool kReusesSource = false>                                       \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint32_t count) { \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                         \
        MSDUMP_LIBRARY_CALL(Name, operation, msdump_sim::operand(src));                           \
    }                                                                                             \
    MSDUMP_LIBRARY_FORMS(Name, spoils, (const LocalTensor<Element>& src), (src), src)

#define MSDUMP_FUNCTION_OF_TWO(Name, operation, spoils, ...)                                                 \
    template <typename Element, bool kReusesSource = false>                                                  \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                             \
              const LocalTensor<Element>& src1, uint32_t count) {                                            \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                    \
        MSDUMP_LIBRARY_CALL(Name, operation, msdump_sim::operand(src0), msdump_sim::operand(src1));          \
    }                                                                                                        \
    MSDUMP_LIBRARY_FORMS(Name, spoils, (const LocalTensor<Element>& src0, const LocalTensor<Element>& src1), \
                         (src0, src1), src0)

#define MSDUMP_CLAMP(Name, operation)                                                                       \
    template <typename Element, bool kReusesSource = false>                                                 \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                             \
              msdump_sim::Scalar<Element> limit, uint32_t count) {                                          \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                                   \
        MSDUMP_LIBRARY_CALL(Name, operation, msdump_sim::operand(src), msdump_sim::value_operand(limit));   \
    }                                                                                                       \
    template <typename Element, bool kReusesSource = false>                                                 \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                             \
              const LocalTensor<uint8_t>& /*scratch*/, msdump_sim::Scalar<Element> limit, uint32_t count) { \
        AscendC::Name(dst, src, limit, count);                                                              \
    }

MSDUMP_FUNCTION(Sin, kSin, true)
MSDUMP_FUNCTION(Cos, kCos, true)
MSDUMP_FUNCTION(Tan, kTan, true)
MSDUMP_FUNCTION(Asin, kAsin, true)
MSDUMP_FUNCTION(Acos, kAcos, true)
MSDUMP_FUNCTION(Atan, kAtan, true)
MSDUMP_FUNCTION(Sinh, kSinh, true)
MSDUMP_FUNCTION(Cosh, kCosh, true)
MSDUMP_FUNCTION(Tanh, kTanh, true)
MSDUMP_FUNCTION(Asinh, kAsinh, true)
MSDUMP_FUNCTION(Acosh, kAcosh, true)
MSDUMP_FUNCTION(Atanh, kAtanh, true)
MSDUMP_FUNCTION(Erf, kErf, true)
MSDUMP_FUNCTION(Erfc, kErfc, true)
MSDUMP_FUNCTION(Log, kLogarithm, false)
MSDUMP_FUNCTION(Log2, kLog2, false)
MSDUMP_FUNCTION(Log10, kLog10, false)
MSDUMP_FUNCTION(Floor, kFloor, false)
MSDUMP_FUNCTION(Ceil, kCeil, false)
MSDUMP_FUNCTION(Trunc, kTrunc, false)
MSDUMP_FUNCTION(Round, kRound, false)
MSDUMP_FUNCTION(Frac, kFraction, false)
MSDUMP_FUNCTION(Sign, kSign, true)
MSDUMP_FUNCTION(Sigmoid, kSigmoid, true)
MSDUMP_FUNCTION(Silu, kSilu, false)
MSDUMP_FUNCTION_OF_TWO(Power, kPower, false, half, float, int32_t)
MSDUMP_FUNCTION_OF_TWO(Fmod, kRemainder, false, half, float)
MSDUMP_FUNCTION_OF_TWO(Xor, kXor, true, int16_t, uint16_t)
MSDUMP_CLAMP(ClampMin, kMaximum)
MSDUMP_CLAMP(ClampMax, kMinimum)

template <typename Element, bool kReusesSource = false>
void Power(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
           msdump_sim::Scalar<Element> exponent, uint32_t count) {
    MSDUMP_REQUIRE_TYPES(Power, Element, half, float, int32_t);
    MSDUMP_LIBRARY_CALL(Power, kPower, msdump_sim::operand(src), msdump_sim::value_operand(exponent));
}
MSDUMP_LIBRARY_FORMS(Power, false, (const LocalTensor<Element>& src, msdump_sim::Scalar<Element> exponent),
                     (src, exponent), src)

template <typename Element, bool kReusesSource = false>
void Power(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> base, const LocalTensor<Element>& src,
           uint32_t count) {
    MSDUMP_REQUIRE_TYPES(Power, Element, half, float, int32_t);
    MSDUMP_LIBRARY_CALL(Power, kPower, msdump_sim::value_operand(base), msdump_sim::operand(src));
}
MSDUMP_LIBRARY_FORMS(Power, false, (msdump_sim::Scalar<Element> base, const LocalTensor<Element>& src),
                     (base, src), src)

#undef MSDUMP_CLAMP
#undef MSDUMP_FUNCTION_OF_TWO
#undef MSDUMP_FUNCTION
#undef MSDUMP_LIBRARY_CALL
#undef MSDUMP_LIBRARY_FORMS
#undef MSDUMP_UNWRAP

}  // namespace AscendC

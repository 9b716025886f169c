// Activations, and the maths calls that are not in maths.h. All compute in float and round once, so the flags
// for precision and speed change nothing. None needs its scratch tensor here, but those that always write it
// on a device spoil it.
#pragma once

#include "scratch.h"

namespace msdump_sim::library {

enum class InPlace : bool { kForbidden, kAllowed };

// `gate` multiplies the result.
template <typename Element>
MSDUMP_CALL void activate(const char* name, Formula formula, InPlace in_place, uint32_t count,
                          const AscendC::LocalTensor<Element>& dst, const AscendC::LocalTensor<Element>& src,
                          const Scalar<AscendC::LocalTensor<Element>>* gate = nullptr, float constant = 0) {
    const Call call(name);
    const Grid result = call.matrix(dst), source = call.matrix(src),
               factor = gate != nullptr ? call.matrix(*gate) : Grid();
    if (in_place == InPlace::kForbidden) {
        call.require_apart(result, source, count * sizeof(Element));
        if (gate != nullptr) call.require_apart(result, factor, count * sizeof(Element));
    }
    call.map({1, count}, result, {formula, source, factor, {}, constant});
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_ACTIVATE(Name, formula, in_place, ...)                  \
    MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                  \
    msdump_sim::library::activate(#Name, msdump_sim::Formula::formula, \
                                  msdump_sim::library::InPlace::in_place, __VA_ARGS__)

#define MSDUMP_SPOIL(Name, scratch) \
    msdump_sim::library::spoil(#Name, scratch, address_of(dst), count * sizeof(Element))

#define MSDUMP_GELU(Name, formula, scratch, ...)                                            \
    template <typename Element, bool kIsPrecise = false, bool kIsFast = false>              \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, \
                          __VA_ARGS__ uint32_t count) {                                     \
        MSDUMP_ACTIVATE(Name, formula, kAllowed, count, dst, src);                          \
        MSDUMP_SPOIL(Name, scratch);                                                        \
    }

#define MSDUMP_FORMS(scratch, ...)                                                                      \
    MSDUMP_GELU(Gelu, kGelu, scratch, __VA_ARGS__)                                                      \
    MSDUMP_GELU(FasterGelu, kFasterGelu, scratch, __VA_ARGS__)                                          \
    MSDUMP_GELU(FasterGeluV2, kFasterGeluV2, scratch, __VA_ARGS__)                                      \
    template <typename Element, bool kReusesSource = false>                                             \
    MSDUMP_CALL void SwiGLU(const LocalTensor<Element>& dst, const LocalTensor<Element>& gate,          \
                            const LocalTensor<Element>& src, float slope, __VA_ARGS__ uint32_t count) { \
        MSDUMP_ACTIVATE(SwiGLU, kSwish, kForbidden, count, dst, src, &gate, slope);                     \
        if (sizeof(Element) == 2) MSDUMP_SPOIL(SwiGLU, scratch);                                        \
    }                                                                                                   \
    template <typename Element, bool kReusesSource = false>                                             \
    MSDUMP_CALL void GeGLU(const LocalTensor<Element>& dst, const LocalTensor<Element>& gate,           \
                           const LocalTensor<Element>& src, __VA_ARGS__ uint32_t count) {               \
        MSDUMP_ACTIVATE(GeGLU, kGelu, kForbidden, count, dst, src, &gate);                              \
        if (sizeof(Element) == 2) MSDUMP_SPOIL(GeGLU, scratch);                                         \
    }                                                                                                   \
    template <typename Element, bool kReusesSource = false>                                             \
    MSDUMP_CALL void ReGlu(const LocalTensor<Element>& dst, const LocalTensor<Element>& gate,           \
                           const LocalTensor<Element>& src, __VA_ARGS__ uint32_t count) {               \
        using namespace msdump_sim::library;                                                            \
        MSDUMP_REQUIRE_TYPES(ReGlu, Element, half, bfloat16_t, float);                                  \
        activate("ReGlu", Formula::kRectify, InPlace::kForbidden, count, dst, src, &gate);              \
    }                                                                                                   \
    template <typename Element, uint8_t kTerms, bool kReusesSource = false>                             \
    MSDUMP_CALL void Exp(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,              \
                         __VA_ARGS__ uint32_t count) {                                                  \
        MSDUMP_ACTIVATE(Exp, kExponentialSeries, kForbidden, count, dst, src, nullptr, kTerms);         \
        if (kTerms != 0) MSDUMP_SPOIL(Exp, scratch);                                                    \
    }                                                                                                   \
    template <typename Element, bool kReusesSource = false>                                             \
    MSDUMP_CALL void Lgamma(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,           \
                            __VA_ARGS__ uint32_t count) {                                               \
        MSDUMP_ACTIVATE(Lgamma, kLogGamma, kForbidden, count, dst, src);                                \
        MSDUMP_SPOIL(Lgamma, scratch);                                                                  \
    }                                                                                                   \
    template <typename Element, bool kReusesSource = false>                                             \
    MSDUMP_CALL void Digamma(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,          \
                             __VA_ARGS__ uint32_t count) {                                              \
        MSDUMP_ACTIVATE(Digamma, kDigamma, kForbidden, count, dst, src);                                \
        MSDUMP_SPOIL(Digamma, scratch);                                                                 \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

template <typename Element, bool kReusesSource = false>
MSDUMP_CALL void Swish(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint32_t count,
                       msdump_sim::Scalar<Element> slope) {
    MSDUMP_ACTIVATE(Swish, kSwish, kForbidden, count, dst, src, nullptr, slope);
}

template <typename Element, bool kReusesSource = false>
void SwiGLU(const LocalTensor<Element>& dst, const LocalTensor<Element>& gate,
            const LocalTensor<Element>& src, float slope, const LocalTensor<uint8_t>& scratch = {}) {
    AscendC::SwiGLU(dst, gate, src, slope, scratch, gate.GetSize());
}

template <typename Element, bool kReusesSource = false>
void GeGLU(const LocalTensor<Element>& dst, const LocalTensor<Element>& gate, const LocalTensor<Element>& src,
           const LocalTensor<uint8_t>& scratch = {}) {
    AscendC::GeGLU(dst, gate, src, scratch, gate.GetSize());
}

#undef MSDUMP_GELU
#undef MSDUMP_SPOIL
#undef MSDUMP_ACTIVATE

}  // namespace AscendC

// Reductions and running sums along an axis. None needs its scratch tensor here.
#pragma once

#include "../reduce.h"
#include "scratch.h"

namespace AscendC {

// R is the axis that is reduced, and A the other one.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

// `outter` rows, `inner` elements apart, of which the first `n` count.
struct MeanParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

// An Atlas A2 ignores the algorithm.
struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

}  // namespace AscendC

namespace msdump_sim::library {

// The source's rows are padded to whole data blocks. An Atlas A2 assumes that whatever srcInnerPad says.
template <typename Axes, typename Element>
MSDUMP_CALL void reduce_axis(const char* name, Fold how, bool averages,
                             const AscendC::LocalTensor<Element>& dst,
                             const AscendC::LocalTensor<Element>& src, const uint32_t* shape) {
    static_assert(is_one_of<Axes, AscendC::Pattern::Reduce::AR, AscendC::Pattern::Reduce::RA>,
                  "an Atlas A2 has only the patterns AR and RA");
    constexpr bool kReducesRows = std::is_same_v<Axes, AscendC::Pattern::Reduce::AR>;
    const Call call(name);
    const Grid rows = call.matrix(src, rounded_up(shape[1], per_block<Element>));
    const Extent extent = kReducesRows ? Extent{shape[0], shape[1]} : Extent{shape[1], shape[0]};
    const Term term{Formula::kFirst, kReducesRows ? rows : rows.transposed()};
    if (averages) return call.sum(extent, per_row(dst), term, 1 / static_cast<float>(extent.columns));
    call.fold(how, extent, per_row(dst), term);
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_REDUCE_AXIS(Name, how, averages, First, Second, ...)                                      \
    template <typename Element, typename Axes, bool kReusesSource = false>                               \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                          \
              __VA_ARGS__ const uint32_t* shape, bool /*is_padded*/) {                                   \
        static_assert(msdump_sim::is_one_of<Element, First, Second>,                                     \
                      #Name " with a pattern does not take this type");                                  \
        msdump_sim::library::reduce_axis<Axes>(#Name, msdump_sim::Fold::how, averages, dst, src, shape); \
    }

#define MSDUMP_FORMS(scratch, ...)                                                                         \
    MSDUMP_REDUCE_AXIS(ReduceSum, kSum, false, float, float, __VA_ARGS__)                                  \
    MSDUMP_REDUCE_AXIS(ReduceMean, kSum, true, float, float, __VA_ARGS__)                                  \
    MSDUMP_REDUCE_AXIS(ReduceProd, kProduct, false, float, float, __VA_ARGS__)                             \
    MSDUMP_REDUCE_AXIS(ReduceMax, kMaximum, false, half, float, __VA_ARGS__)                               \
    MSDUMP_REDUCE_AXIS(ReduceMin, kMinimum, false, half, float, __VA_ARGS__)                               \
    MSDUMP_REDUCE_AXIS(ReduceAny, kMaximum, false, uint8_t, float, __VA_ARGS__)                            \
    MSDUMP_REDUCE_AXIS(ReduceAll, kMinimum, false, uint8_t, float, __VA_ARGS__)                            \
    template <typename Element, typename Total = Element, bool kReusesSource = false,                      \
              bool kIsBasicBlock = false, int32_t kAxis = -1>                                              \
    MSDUMP_CALL void Mean(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                \
                          __VA_ARGS__ const MeanParams& shape) {                                           \
        using namespace msdump_sim::library;                                                               \
        static_assert(                                                                                     \
            msdump_sim::is_one_of<Element, half, float> && msdump_sim::is_one_of<Total, Element, float> && \
                kAxis == -1,                                                                               \
            "Mean takes only half or float along the last axis, and sums in that type or in float");       \
        const Call call("Mean");                                                                           \
        const float share = 1 / static_cast<float>(shape.n);                                               \
        if constexpr (std::is_same_v<Total, half>) {                                                       \
            AscendC::Sum(dst, src, {shape.outter, shape.inner, shape.n});                                  \
            call.map({shape.outter, 1}, per_row(dst),                                                      \
                     {Formula::kProduct, per_row(dst), float{half(share)}});                               \
        } else {                                                                                           \
            call.sum({shape.outter, shape.n}, per_row(dst),                                                \
                     {Formula::kProduct, call.matrix(src, shape.inner), share});                           \
        }                                                                                                  \
    }                                                                                                      \
    template <typename Element, bool kReusesSource = false>                                                \
    MSDUMP_CALL void ReduceXorSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,       \
                                  const LocalTensor<Element>& src1, __VA_ARGS__ uint32_t count) {          \
        using namespace msdump_sim::library;                                                               \
        MSDUMP_REQUIRE_TYPES(ReduceXorSum, Element, int16_t);                                              \
        const Call call("ReduceXorSum");                                                                   \
        call.sum({1, count}, per_row(dst), {Formula::kExclusiveOr, call.matrix(src0), call.matrix(src1)}); \
    }                                                                                                      \
    template <typename Element, const CumSumConfig& kConfig = defaultCumSumConfig>                         \
    MSDUMP_CALL void CumSum(const LocalTensor<Element>& dst, const LocalTensor<Element>& last_row,         \
                            const LocalTensor<Element>& src, __VA_ARGS__ const CumSumInfo& shape) {        \
        using namespace msdump_sim::library;                                                               \
        MSDUMP_REQUIRE_TYPES(CumSum, Element, half, float);                                                \
        const Call call("CumSum");                                                                         \
        const Grid sums = call.matrix(dst, shape.inner), terms = call.matrix(src, shape.inner);            \
        if (kConfig.isLastAxis) {                                                                          \
            call.scan({shape.outter, shape.inner}, sums, terms);                                           \
        } else {                                                                                           \
            call.scan({shape.inner, shape.outter}, sums.transposed(), terms.transposed());                 \
        }                                                                                                  \
        if (kConfig.outputLastRow && shape.outter != 0)                                                    \
            call.move({1, shape.inner}, call.matrix(last_row), sums.from(shape.outter - 1));               \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

#undef MSDUMP_REDUCE_AXIS

}  // namespace AscendC

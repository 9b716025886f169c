// The mean and variance of a row that comes in pieces.
#pragma once

#include "scratch.h"

namespace AscendC {

struct WelfordUpdateConfig {
    constexpr WelfordUpdateConfig(bool is_in_place) : isInplace(is_in_place) {}

    bool isInplace;
};

struct WelfordFinalizeConfig {
    constexpr WelfordFinalizeConfig(bool corrects) : isCorrection(corrects) {}

    bool isCorrection;
};

inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG{false};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG{false};

struct WelfordUpdateParam {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t abComputeLength;
    float nRec;
};

struct WelfordFinalizePara {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t headCount;
    uint32_t headCountLength;
    uint32_t tailCount;
    uint32_t tailCountLength;
    float abRec;
    float rRec;
};

}  // namespace AscendC

namespace msdump_sim::library {

// Each column has the mean of its samples, and the sum of their squared distances from it.
struct Moments {
    Grid mean, squares;
};

[[gnu::noinline]] MSDUMP_CALL void update_moments(const Call& call, const Moments& next, const Moments& old,
                                                  const Grid& x, const AscendC::WelfordUpdateParam& shape,
                                                  bool copies_rest) {
    const uint32_t count = shape.abComputeLength;
    if (shape.rnLength != 1 || count > shape.abLength)
        fault(call.name, "rnLength must be 1, and abComputeLength at most abLength");
    // The squares come first, since the new mean may replace the old one.
    call.map({1, count}, next.squares, {Formula::kAddMoment, x, old.mean, old.squares, shape.nRec});
    call.map({1, count}, next.mean, {Formula::kInterpolate, x, old.mean, {}, shape.nRec});
    if (!copies_rest) return;
    call.move({1, shape.abLength - count}, next.squares.from(0, count), old.squares.from(0, count));
    call.move({1, shape.abLength - count}, next.mean.from(0, count), old.mean.from(0, count));
}

// `counts` has the number of samples in each column. If it is left out, `shape` gives them.
[[gnu::noinline]] MSDUMP_CALL void merge_moments(const Call& call, const Grid& mean, const Grid& variance,
                                                 const Moments& columns, const Grid& counts,
                                                 const AscendC::WelfordFinalizePara& shape,
                                                 const Bytes& scratch) {
    const bool has_tail = !counts.is_given() && shape.tailCount != 0 && shape.tailCountLength != 0;
    const bool is_even = !counts.is_given() && !has_tail;
    const uint32_t head = has_tail ? least(shape.headCountLength, shape.abLength) : shape.abLength;
    const Grid head_counts =
        counts.is_given() ? counts : Grid(static_cast<float>(has_tail ? shape.headCount : shape.rnLength));
    const Grid tail_counts = static_cast<float>(shape.tailCount), tail_means = columns.mean.from(0, head);
    const Extent heads{1, head}, tails{1, shape.abLength - head};
    // A sum over no columns leaves its zero.
    constexpr Extent kSums{1, 3};
    const Grid sums = Batches(call, scratch, 1, kSums.columns).lend_rows(kSums.columns);
    call.convert(kSums, sums, 0.0F);
    call.sum(heads, sums, {Formula::kProduct, columns.mean, is_even ? Grid() : head_counts});
    call.sum(tails, sums.from(0, 1), {Formula::kProduct, tail_means, tail_counts});
    call.sum(kSums, mean, {Formula::kFirst, sums}, is_even ? shape.abRec : shape.rRec);
    call.sum(heads, sums, {Formula::kSquaredDistance, columns.mean, mean, head_counts});
    call.sum(tails, sums.from(0, 1), {Formula::kSquaredDistance, tail_means, mean, tail_counts});
    call.sum({1, shape.abLength}, sums.from(0, 2), {Formula::kFirst, columns.squares});
    call.sum(kSums, variance, {Formula::kFirst, sums}, shape.rRec);
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_FORMS(scratch, ...)                                                                        \
    template <typename Element, typename Statistic, bool kReusesSource = false,                           \
              const WelfordUpdateConfig& kConfig = WFUPDATE_DEFAULT_CFG>                                  \
    MSDUMP_CALL void WelfordUpdate(                                                                       \
        const LocalTensor<Statistic>& mean, const LocalTensor<Statistic>& squares,                        \
        const LocalTensor<Statistic>& old_mean, const LocalTensor<Statistic>& old_squares,                \
        const LocalTensor<Element>& x, __VA_ARGS__ const WelfordUpdateParam& shape) {                     \
        using namespace msdump_sim::library;                                                              \
        MSDUMP_REQUIRE_TYPES(WelfordUpdate, Element, half, float);                                        \
        static_assert(std::is_same_v<Statistic, float>,                                                   \
                      "WelfordUpdate keeps its mean and variance in float");                              \
        const Call call("WelfordUpdate");                                                                 \
        update_moments(call, {call.matrix(mean), call.matrix(squares)},                                   \
                       {call.matrix(old_mean), call.matrix(old_squares)}, call.matrix(x), shape,          \
                       kConfig.isInplace);                                                                \
    }                                                                                                     \
    template <bool kReusesSource = false, const WelfordFinalizeConfig& kConfig = WFFINALIZE_DEFAULT_CFG>  \
    MSDUMP_CALL void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,  \
                                     const LocalTensor<float>& means, const LocalTensor<float>& squares,  \
                                     const LocalTensor<int32_t>& counts,                                  \
                                     __VA_ARGS__ const WelfordFinalizePara& shape) {                      \
        using namespace msdump_sim::library;                                                              \
        static_assert(!kConfig.isCorrection, "an Atlas A2 has no isCorrection");                          \
        const Call call("WelfordFinalize");                                                               \
        merge_moments(call, per_row(mean), per_row(variance), {call.matrix(means), call.matrix(squares)}, \
                      call.matrix(counts), shape, scratch);                                               \
    }                                                                                                     \
    template <bool kReusesSource = false, const WelfordFinalizeConfig& kConfig = WFFINALIZE_DEFAULT_CFG>  \
    MSDUMP_CALL void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,  \
                                     const LocalTensor<float>& means, const LocalTensor<float>& squares,  \
                                     __VA_ARGS__ const WelfordFinalizePara& shape) {                      \
        using namespace msdump_sim::library;                                                              \
        static_assert(!kConfig.isCorrection, "an Atlas A2 has no isCorrection");                          \
        const Call call("WelfordFinalize");                                                               \
        merge_moments(call, per_row(mean), per_row(variance), {call.matrix(means), call.matrix(squares)}, \
                      {}, shape, scratch);                                                                \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

}  // namespace AscendC

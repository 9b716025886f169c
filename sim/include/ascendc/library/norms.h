// The calls that normalise. kReusesSource and kIsBasicBlock change only the speed and the scratch on a
// device.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "scratch.h"

namespace AscendC {

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};

constexpr LayerNormConfig GetLayerNormNormalConfig() { return {}; }

constexpr NormalizeConfig GetNormalizeConfig(bool has_no_beta, bool has_no_gamma) {
    return {ReducePattern::AR, -1, has_no_beta, has_no_gamma};
}

inline constexpr LayerNormConfig LNCFG_NORM{};
inline constexpr NormalizeConfig NLCFG_NORM = GetNormalizeConfig(false, false);
inline constexpr NormalizeConfig NLCFG_NOBETA = GetNormalizeConfig(true, false);
inline constexpr NormalizeConfig NLCFG_NOGAMMA = GetNormalizeConfig(false, true);
inline constexpr NormalizeConfig NLCFG_NOOPT = GetNormalizeConfig(true, true);

struct LayerNormPara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};

struct NormalizePara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};

}  // namespace AscendC

namespace msdump_sim::library {

// Normalises each row.
struct Norm : Call {
    enum class Moments { kMeasured, kAboutZero, kGiven };

    template <typename Element>
    MSDUMP_CALL Norm(const char* its_name, const AscendC::LocalTensor<Element>& result,
                     const AscendC::LocalTensor<Element>& source, Extent its_extent, uint32_t its_samples,
                     float its_epsilon)
        : Call(its_name),
          dst(matrix(result, its_extent.columns)),
          src(matrix(source, its_extent.columns)),
          extent(its_extent),
          samples(its_samples),
          epsilon(its_epsilon) {
        static_assert(is_one_of<Element, half, float>, "the norms take only half, float");
    }

    template <typename Config, typename Weight>
    MSDUMP_CALL void weigh(const Config& config, const AscendC::LocalTensor<Weight>& factors,
                           const AscendC::LocalTensor<Weight>& offsets) {
        static_assert(is_one_of<Weight, half, float>, "the norms take only half, float");
        if (!config.isNoGamma) gamma = matrix(factors);
        if (!config.isNoBeta) beta = matrix(offsets);
    }

    [[gnu::noinline]] MSDUMP_CALL void run(const Bytes& scratch) const {
        // A result of floats holds the steps on the way. One of half would round them.
        const bool needs_room = dst.operand.type != Type::kFloat;
        Batches batch(*this, scratch, extent.rows, 2 + (needs_room ? extent.columns : 0));
        const Grid room = needs_room ? batch.lend_rows(extent.columns) : Grid();
        const Grid means = batch.lend_number(), spreads = batch.lend_number();
        const float share = 1 / static_cast<float>(samples);
        while (batch.next()) {
            const uint32_t first = batch.first;
            const Extent each{batch.count, 1}, real{batch.count, samples},
                padded{batch.count, extent.columns};
            const Grid steps = needs_room ? room : dst.from(first);
            Grid values = src.from(first), centres = moments == Moments::kMeasured ? means : Grid(0.0F);
            if (residual.is_given()) {
                map(padded, steps, {Formula::kMultiplyAdd, values, alpha, residual.from(first)});
                values = steps;
            }
            Grid sampled = values;
            sampled.panels = sample_panels;
            if (moments == Moments::kGiven) {
                centres = mean.from(first);
                convert(each, spreads, variance.from(first));
            } else {
                if (moments == Moments::kMeasured) sum(real, means, {Formula::kFirst, sampled}, share);
                sum(real, spreads, {Formula::kSquaredDistance, sampled, centres}, share);
                convert(each, mean.from(first), means);
                convert(each, variance.from(first), spreads);
            }
            map(each, spreads, {Formula::kInverseRoot, spreads, epsilon});
            convert(each, inverse_deviation.from(first), spreads);
            map(padded, steps, {Formula::kShiftAndScale, values, centres, spreads});
            map(padded, dst.from(first), {Formula::kMultiplyAdd, steps, gamma.from(first), beta.from(first)});
        }
    }

    Grid dst, src;
    Extent extent;
    // How many elements of a row are not padding, and where they lie if not at its start.
    uint32_t samples;
    Panels sample_panels{};
    float epsilon;
    // Without weights, gamma is 1. Adding this beta keeps the sign of a zero.
    Grid gamma, beta = -0.0F;
    Moments moments = Moments::kMeasured;
    // One for each row. They may be left out.
    Grid mean, variance, inverse_deviation;
    // With this, the rows are `alpha * src + residual`.
    Grid residual;
    float alpha = 1;
};

// Each row of `call` is a group of channels, and each channel has padding of its own.
[[gnu::noinline]] MSDUMP_CALL void run_group_norm(Norm call, const GroupNormTiling& tiling,
                                                  const Bytes& scratch) {
    call.sample_panels = {tiling.hw, tiling.hwAlignSize};
    call.gamma = call.gamma.strided(tiling.d, 0, {tiling.hwAlignSize, 1});
    call.beta = call.beta.strided(tiling.d, 0, {tiling.hwAlignSize, 1});
    for (uint32_t image = 0; image < tiling.n; ++image) {
        call.run(scratch);
        Grid* const grids[] = {&call.dst, &call.src, &call.mean, &call.variance};
        for (Grid* grid : grids) *grid = grid->from(tiling.g);
    }
}

}  // namespace msdump_sim::library

namespace AscendC {

// DeepNorm's third tensor is documented as 1 / deviation. The vendor's example expects the variance there.
#define MSDUMP_FORMS(scratch, ...)                                                                           \
    template <typename Element, bool kReusesSource = false>                                                  \
    MSDUMP_CALL void LayerNorm(const LocalTensor<Element>& dst, const LocalTensor<Element>& mean,            \
                               const LocalTensor<Element>& variance, const LocalTensor<Element>& src,        \
                               const LocalTensor<Element>& gamma, const LocalTensor<Element>& beta,          \
                               __VA_ARGS__ msdump_sim::Scalar<Element> epsilon,                              \
                               const LayerNormTiling& tiling) {                                              \
        using namespace msdump_sim::library;                                                                 \
        Norm call("LayerNorm", dst, src, {tiling.bLength * tiling.sLength, tiling.hLength},                  \
                  tiling.originalHLength, epsilon);                                                          \
        call.weigh(LNCFG_NORM, gamma, beta);                                                                 \
        call.mean = per_row(mean);                                                                           \
        call.variance = per_row(variance);                                                                   \
        call.run(scratch);                                                                                   \
    }                                                                                                        \
    template <typename Weight, typename Element, bool kReusesSource = false,                                 \
              const LayerNormConfig& kConfig = LNCFG_NORM>                                                   \
    MSDUMP_CALL void LayerNorm(const LocalTensor<Element>& dst, const LocalTensor<float>& mean,              \
                               const LocalTensor<float>& inverse_deviation, const LocalTensor<Element>& src, \
                               const LocalTensor<Weight>& gamma, const LocalTensor<Weight>& beta,            \
                               float epsilon, __VA_ARGS__ const LayerNormPara& shape,                        \
                               const LayerNormSeparateTiling& /*tiling*/) {                                  \
        using namespace msdump_sim::library;                                                                 \
        static_assert(!kConfig.isOnlyOutput && kConfig.isOutputRstd,                                         \
                      "on an Atlas A2, LayerNorm always gives the mean and rstd");                           \
        Norm call("LayerNorm", dst, src, {shape.aLength, shape.rLengthWithPadding}, shape.rLength, epsilon); \
        call.weigh(kConfig, gamma, beta);                                                                    \
        call.mean = per_row(mean);                                                                           \
        call.inverse_deviation = per_row(inverse_deviation);                                                 \
        call.run(scratch);                                                                                   \
    }                                                                                                        \
    template <typename Weight, typename Element, bool kReusesSource = false,                                 \
              const NormalizeConfig& kConfig = NLCFG_NORM>                                                   \
    MSDUMP_CALL void Normalize(const LocalTensor<Element>& dst, const LocalTensor<float>& inverse_deviation, \
                               const LocalTensor<float>& mean, const LocalTensor<float>& variance,           \
                               const LocalTensor<Element>& src, const LocalTensor<Weight>& gamma,            \
                               const LocalTensor<Weight>& beta, __VA_ARGS__ float epsilon,                   \
                               const NormalizePara& shape) {                                                 \
        using namespace msdump_sim::library;                                                                 \
        static_assert(!kConfig.isOnlyOutput && kConfig.reducePattern == ReducePattern::AR,                   \
                      "Normalize takes only the pattern AR, and always gives rstd");                         \
        Norm call("Normalize", dst, src, {shape.aLength, shape.rLengthWithPadding}, shape.rLength, epsilon); \
        call.weigh(kConfig, gamma, beta);                                                                    \
        call.moments = Norm::Moments::kGiven;                                                                \
        call.mean = per_row(mean);                                                                           \
        call.variance = per_row(variance);                                                                   \
        call.inverse_deviation = per_row(inverse_deviation);                                                 \
        call.run(scratch);                                                                                   \
    }                                                                                                        \
    template <typename Element, bool kIsBasicBlock = false>                                                  \
    MSDUMP_CALL void RmsNorm(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,               \
                             const LocalTensor<Element>& gamma,                                              \
                             __VA_ARGS__ msdump_sim::Scalar<Element> epsilon, const RmsNormTiling& tiling) { \
        using namespace msdump_sim::library;                                                                 \
        Norm call("RmsNorm", dst, src, {tiling.bLength * tiling.sLength, tiling.hLength},                    \
                  tiling.originalHLength, epsilon);                                                          \
        call.gamma = call.matrix(gamma);                                                                     \
        call.moments = Norm::Moments::kAboutZero;                                                            \
        call.run(scratch);                                                                                   \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false, bool kIsBasicBlock = false>                      \
    MSDUMP_CALL void DeepNorm(const LocalTensor<Element>& dst, const LocalTensor<Element>& mean,             \
                              const LocalTensor<Element>& variance, const LocalTensor<Element>& src,         \
                              const LocalTensor<Element>& residual, const LocalTensor<Element>& beta,        \
                              const LocalTensor<Element>& gamma,                                             \
                              __VA_ARGS__ msdump_sim::Scalar<Element> alpha,                                 \
                              msdump_sim::Scalar<Element> epsilon, const DeepNormTiling& tiling) {           \
        using namespace msdump_sim::library;                                                                 \
        Norm call("DeepNorm", dst, src, {tiling.bLength * tiling.sLength, tiling.hLength},                   \
                  tiling.originalHLength, epsilon);                                                          \
        call.weigh(LNCFG_NORM, gamma, beta);                                                                 \
        call.residual = call.matrix(residual, tiling.hLength);                                               \
        call.alpha = alpha;                                                                                  \
        call.mean = per_row(mean);                                                                           \
        call.variance = per_row(variance);                                                                   \
        call.run(scratch);                                                                                   \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false>                                                  \
    MSDUMP_CALL void GroupNorm(const LocalTensor<Element>& dst, const LocalTensor<Element>& mean,            \
                               const LocalTensor<Element>& variance, const LocalTensor<Element>& src,        \
                               const LocalTensor<Element>& gamma, const LocalTensor<Element>& beta,          \
                               __VA_ARGS__ msdump_sim::Scalar<Element> epsilon,                              \
                               const GroupNormTiling& tiling) {                                              \
        using namespace msdump_sim::library;                                                                 \
        Norm call("GroupNorm", dst, src, {tiling.g, tiling.d * tiling.hwAlignSize}, tiling.d * tiling.hw,    \
                  epsilon);                                                                                  \
        call.weigh(LNCFG_NORM, gamma, beta);                                                                 \
        call.mean = per_row(mean);                                                                           \
        call.variance = per_row(variance);                                                                   \
        run_group_norm(call, tiling, scratch);                                                               \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false, bool kIsBasicBlock = false>                      \
    MSDUMP_CALL void BatchNorm(const LocalTensor<Element>& dst, const LocalTensor<Element>& mean,            \
                               const LocalTensor<Element>& variance, const LocalTensor<Element>& src,        \
                               const LocalTensor<Element>& gamma, const LocalTensor<Element>& beta,          \
                               __VA_ARGS__ msdump_sim::Scalar<Element> epsilon,                              \
                               const BatchNormTiling& tiling) {                                              \
        using namespace msdump_sim::library;                                                                 \
        Norm call("BatchNorm", dst, src, {tiling.meanVarSize, tiling.originalBLength},                       \
                  tiling.originalBLength, epsilon);                                                          \
        call.dst = call.dst.strided(1, tiling.meanVarSize);                                                  \
        call.src = call.src.strided(1, tiling.meanVarSize);                                                  \
        call.weigh(LNCFG_NORM, gamma, beta);                                                                 \
        call.mean = per_row(mean);                                                                           \
        call.variance = per_row(variance);                                                                   \
        call.run(scratch);                                                                                   \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

}  // namespace AscendC

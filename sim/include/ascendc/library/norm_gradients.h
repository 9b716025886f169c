// The gradients of LayerNorm.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "scratch.h"

namespace msdump_sim::library {

struct NormGradientGrids {
    Grid dx, normalised, dy, x, variance, mean, gamma;
};

// With g = dy gamma, n the normalised row and averages E over the row, the documented formula is
// dx = rstd (g - E[g] - E[g n] (n - E[n])).
[[gnu::noinline]] MSDUMP_CALL void run_norm_gradient(const Call& call, const NormGradientGrids& grids,
                                                     float epsilon, const LayerNormGradTiling& tiling,
                                                     const Bytes& scratch) {
    const uint32_t columns = tiling.hLength;
    const float share = 1 / static_cast<float>(tiling.originalHLength);
    Batches batch(call, scratch, tiling.bLength * tiling.sLength, 2 * columns + 4);
    const Grid g = batch.lend_rows(columns), n = batch.lend_rows(columns);
    const Grid rstd = batch.lend_number(), mean_g = batch.lend_number(), slope = batch.lend_number(),
               mean_n = batch.lend_number();
    while (batch.next()) {
        const uint32_t first = batch.first;
        const Extent each{batch.count, 1}, real{batch.count, tiling.originalHLength},
            padded{batch.count, columns};
        call.map(each, rstd, {Formula::kInverseRoot, grids.variance.from(first), epsilon});
        call.map(padded, g, {Formula::kProduct, grids.dy.from(first), grids.gamma});
        call.map(padded, n, {Formula::kShiftAndScale, grids.x.from(first), grids.mean.from(first), rstd});
        call.convert(padded, grids.normalised.from(first), n);
        call.sum(real, mean_g, {Formula::kFirst, g}, share);
        call.sum(real, mean_n, {Formula::kFirst, n}, share);
        call.sum(real, slope, {Formula::kProduct, g, n}, share);
        call.map(padded, n, {Formula::kShiftAndScale, n, mean_n, slope});
        call.map(padded, g, {Formula::kShiftAndScale, g, n});
        call.map(padded, grids.dx.from(first), {Formula::kShiftAndScale, g, mean_g, rstd});
    }
}

// The sources' rows are the columns of the tensors. Both sums are made before either is written, because a
// result may lie on a source.
[[gnu::noinline]] MSDUMP_CALL void run_weight_gradients(const Call& call, Extent extent, const Grid& dgamma,
                                                        const Grid& dbeta, const Grid& normalised,
                                                        const Grid& dy, const Bytes& scratch) {
    Batches batch(call, scratch, extent.rows, 2);
    const Grid weighted = batch.lend_number(), plain = batch.lend_number();
    while (batch.next()) {
        const Extent part{batch.count, extent.columns};
        call.sum(part, weighted, {Formula::kProduct, dy.from(batch.first), normalised.from(batch.first)});
        call.sum(part, plain, {Formula::kFirst, dy.from(batch.first)});
        call.convert({batch.count, 1}, dgamma.from(batch.first), weighted);
        call.convert({batch.count, 1}, dbeta.from(batch.first), plain);
    }
}

}  // namespace msdump_sim::library

namespace AscendC {

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

#define MSDUMP_FORMS(scratch, ...)                                                                           \
    template <typename Element, bool kReusesSource = false>                                                  \
    MSDUMP_CALL void LayerNormGrad(                                                                          \
        const LocalTensor<Element>& dx, const LocalTensor<Element>& normalised,                              \
        const LocalTensor<Element>& dy, const LocalTensor<Element>& x, const LocalTensor<Element>& variance, \
        const LocalTensor<Element>& mean, const LocalTensor<Element>& gamma,                                 \
        __VA_ARGS__ msdump_sim::Scalar<Element> epsilon, const LayerNormGradTiling& tiling,                  \
        const LayerNormGradShapeInfo& shape = {}) {                                                          \
        using namespace msdump_sim::library;                                                                 \
        MSDUMP_REQUIRE_TYPES(LayerNormGrad, Element, half, float);                                           \
        const Call call("LayerNormGrad");                                                                    \
        if (shape.dataFormat != DataFormat::ND) msdump_sim::fault(call.name, "the format must be ND");       \
        const uint32_t pitch = tiling.hLength;                                                               \
        run_norm_gradient(call,                                                                              \
                          {call.matrix(dx, pitch), call.matrix(normalised, pitch), call.matrix(dy, pitch),   \
                           call.matrix(x, pitch), per_row(variance), per_row(mean), call.matrix(gamma)},     \
                          epsilon, tiling, scratch);                                                         \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false>                                                  \
    MSDUMP_CALL void LayerNormGradBeta(                                                                      \
        const LocalTensor<Element>& dgamma, const LocalTensor<Element>& dbeta,                               \
        const LocalTensor<Element>& normalised, const LocalTensor<Element>& dy,                              \
        __VA_ARGS__ const LayerNormGradBetaTiling& tiling) {                                                 \
        using namespace msdump_sim::library;                                                                 \
        MSDUMP_REQUIRE_TYPES(LayerNormGradBeta, Element, half, float);                                       \
        const Call call("LayerNormGradBeta");                                                                \
        const uint32_t pitch = tiling.hLength;                                                               \
        run_weight_gradients(call, {pitch, tiling.bLength * tiling.sLength}, per_row(dgamma),                \
                             per_row(dbeta), call.matrix(normalised, pitch).transposed(),                    \
                             call.matrix(dy, pitch).transposed(), scratch);                                  \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

}  // namespace AscendC

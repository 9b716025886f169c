// The softmax calls that go on from earlier columns of the same rows. See softmax.h for the template
// arguments.
#pragma once

#include "softmax_rows.h"

namespace AscendC {

struct SoftMaxParams {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    uint32_t loopCnt = 1;
    uint32_t splitMeanCnt = 8;
    float alpha = 0.9375;
};

}  // namespace AscendC

namespace msdump_sim::library {

template <typename Element, typename Statistic>
MSDUMP_CALL SoftmaxGrids
flash_grids(const Softmax& call, bool updates, bool fills_blocks, const AscendC::LocalTensor<Element>& dst,
            const AscendC::LocalTensor<Statistic>& sum, const AscendC::LocalTensor<Statistic>& max,
            const AscendC::LocalTensor<Element>& src, const AscendC::LocalTensor<Element>& decay,
            const AscendC::LocalTensor<Statistic>& old_sum, const AscendC::LocalTensor<Statistic>& old_max) {
    SoftmaxGrids grids{call.values(dst), call.values(src), call.statistic(sum, fills_blocks),
                       call.statistic(max, fills_blocks)};
    if (updates) {
        grids.old_sum = call.statistic(old_sum, fills_blocks);
        grids.old_max = call.statistic(old_max, fills_blocks);
        grids.decay = call.statistic(decay, fills_blocks);
    }
    return grids;
}

// SoftmaxFlashV3 moves each eighth of a row by how far its mean is from the running mean. The rest is
// SoftmaxFlashV2.
[[gnu::noinline]] MSDUMP_CALL void run_shifted_softmax(Softmax call, const SoftmaxGrids& grids,
                                                       const Grid& mean, const Grid& old_mean,
                                                       const AscendC::SoftMaxParams& params,
                                                       const Bytes& scratch) {
    constexpr uint32_t kParts = 8, kHead = 512, kRun = 64;
    const uint32_t columns = params.srcK, part = columns / kParts;
    if (params.splitMeanCnt != kParts || columns < kHead || columns % kRun != 0 || params.oriSrcK != columns)
        fault(call.name,
              "splitMeanCnt must be 8, and rows must have no padding and a multiple of 64 elements from 512");
    const float factor = params.alpha / (1 - params.alpha);
    // The row's length keeps this from being a batch of several rows.
    const uint32_t floats = columns + 2 * kParts;
    Batches batch(call, scratch, params.srcM, floats + kMaxNumbersPerRow - 2 * kParts);
    const Grid shifted = batch.lend_rows(columns), means = batch.lend_rows(kParts),
               spare = batch.lend_rows(kParts);
    const Grid part_means = means.transposed().first_column(), new_mean = spare.strided(0, 0),
               old_max = new_mean.strided(1, 0).from(1);
    call.rows = 1;
    while (batch.next()) {
        const uint32_t row = batch.first;
        // As documented, a part's mean takes 64 of the first 512 elements, and 8 of each later 64.
        const Grid src = grids.src.from(row), later = spare.transposed().first_column();
        call.sum({kParts, kRun}, part_means, {Formula::kFirst, src.strided(kRun, 1)});
        if (columns > kHead) {
            call.sum({kParts, part - kRun}, later,
                     {Formula::kFirst, src.from(0, kHead).strided(kParts, 1, {kParts, kRun})});
            call.map({1, kParts}, means, {Formula::kMultiplyAdd, means, {}, spare});
        }
        call.map({1, kParts}, means, {Formula::kQuotient, means, {}, static_cast<float>(part)});
        call.sum({1, kParts}, new_mean, {Formula::kFirst, means}, 1.0F / kParts);
        SoftmaxGrids one{grids.dst.from(row), shifted, grids.sum.from(row), grids.max.from(row)};
        if (old_mean.is_given()) {
            const Grid earlier = old_mean.from(row);
            call.map(
                {1, 1}, new_mean,
                {Formula::kInterpolate, new_mean, earlier, {}, 1.0F / static_cast<float>(params.loopCnt)});
            call.map({1, 1}, old_max, {Formula::kShiftAndScale, earlier, new_mean, factor});
            call.map({1, 1}, old_max, {Formula::kMultiplyAdd, old_max, {}, grids.old_max.from(row)});
            one.old_sum = grids.old_sum.from(row);
            one.old_max = old_max;
            one.decay = grids.decay.from(row);
        }
        call.publish(batch, mean, new_mean);
        call.map({1, kParts}, means, {Formula::kShiftAndScale, means, new_mean, factor});
        call.map({kParts, part}, shifted.strided(part, 1),
                 {Formula::kMultiplyAdd, src.strided(part, 1), {}, part_means});
        call.run(one, SoftmaxResult::kExponentials, scratch[floats * sizeof(float)]);
    }
}

// Without isCheckTiling, the device trusts the tiling's shape.
template <typename Element>
MSDUMP_CALL Softmax flash_v2_call(const AscendC::LocalTensor<Element>& src, const SoftMaxTiling& tiling,
                                  const SoftMaxShapeInfo& shape, bool is_nz,
                                  const AscendC::SoftmaxConfig& config) {
    Softmax call("SoftmaxFlashV2", src, shape, is_nz, config);
    if (!config.isCheckTiling && !is_nz) {
        call.rows = call.shape.srcM = tiling.srcM;
        call.shape.srcK = tiling.srcK;
    }
    return call;
}

}  // namespace msdump_sim::library

namespace AscendC {

// `scratch_floats` counts floats, as on the device. The flags change no field that a call reads.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t columns,
                                                     uint32_t /*element_bytes*/, uint32_t statistic_bytes,
                                                     uint32_t scratch_floats, bool /*updates*/ = false,
                                                     bool /*is_basic_block*/ = false, bool /*is_nz*/ = false,
                                                     bool /*is_dense*/ = false) {
    return msdump_sim::library::softmax_tiling(rows, columns, statistic_bytes, scratch_floats);
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*element_bytes*/,
                                                 uint32_t statistic_bytes, uint32_t scratch_bytes,
                                                 bool /*updates*/ = false, bool /*is_basic_block*/ = false,
                                                 bool /*is_nz*/ = false, bool /*is_dense*/ = false) {
    return msdump_sim::library::softmax_tiling(shape.srcM, shape.srcK, statistic_bytes,
                                               scratch_bytes / sizeof(float));
}

#define MSDUMP_FORMS(scratch, ...)                                                                          \
    template <typename = void, bool kReusesSource = false, bool kIsBasicBlock = false, typename Element,    \
              typename Statistic>                                                                           \
    MSDUMP_CALL void SoftmaxFlash(const LocalTensor<Element>& dst, const LocalTensor<Statistic>& sum,       \
                                  const LocalTensor<Statistic>& max, const LocalTensor<Element>& src,       \
                                  const LocalTensor<Element>& decay, const LocalTensor<Statistic>& old_sum, \
                                  const LocalTensor<Statistic>& old_max,                                    \
                                  __VA_ARGS__ const SoftMaxTiling& /*tiling*/, bool updates = false,        \
                                  const SoftMaxShapeInfo& shape = {}) {                                     \
        using namespace msdump_sim::library;                                                                \
        const Softmax call("SoftmaxFlash", src, shape);                                                     \
        call.run(flash_grids(call, updates, true, dst, sum, max, src, decay, old_sum, old_max),             \
                 SoftmaxResult::kShares, scratch);                                                          \
    }                                                                                                       \
    template <typename = void, bool kUpdates = false, bool kReusesSource = false,                           \
              bool kIsBasicBlock = false, bool kIsNz = false,                                               \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, typename Element, typename Statistic>     \
    MSDUMP_CALL void SoftmaxFlashV2(                                                                        \
        const LocalTensor<Element>& dst, const LocalTensor<Statistic>& sum,                                 \
        const LocalTensor<Statistic>& max, const LocalTensor<Element>& src,                                 \
        const LocalTensor<Element>& decay, const LocalTensor<Statistic>& old_sum,                           \
        const LocalTensor<Statistic>& old_max, __VA_ARGS__ const SoftMaxTiling& tiling,                     \
        const SoftMaxShapeInfo& shape = {}) {                                                               \
        using namespace msdump_sim::library;                                                                \
        const Softmax call = flash_v2_call(src, tiling, shape, kIsNz, kConfig);                             \
        const bool fills_blocks = kIsNz || kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL;                     \
        call.run(flash_grids(call, kUpdates, fills_blocks, dst, sum, max, src, decay, old_sum, old_max),    \
                 SoftmaxResult::kExponentials, scratch);                                                    \
    }                                                                                                       \
    template <typename Element, bool kUpdates = false, bool kReusesSource = false,                          \
              bool kIsBasicBlock = false, bool kIsNz = false,                                               \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>                                           \
    MSDUMP_CALL void SoftmaxFlashV2(                                                                        \
        const LocalTensor<Element>& dst, const LocalTensor<Element>& own_max,                               \
        const LocalTensor<Element>& sum, const LocalTensor<Element>& max, const LocalTensor<Element>& src,  \
        const LocalTensor<Element>& decay, const LocalTensor<Element>& old_sum,                             \
        const LocalTensor<Element>& old_max, __VA_ARGS__ const SoftMaxTiling& tiling,                       \
        const SoftMaxShapeInfo& shape = {}) {                                                               \
        using namespace msdump_sim::library;                                                                \
        if (kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL)                                                    \
            msdump_sim::fault("SoftmaxFlashV2",                                                             \
                              "the form with outReduceMax does nothing on a device unless the mode is "     \
                              "SOFTMAX_OUTPUT_WITHOUT_BRC");                                                \
        const Softmax call = flash_v2_call(src, tiling, shape, false, kConfig);                             \
        SoftmaxGrids grids =                                                                                \
            flash_grids(call, kUpdates, false, dst, sum, max, src, decay, old_sum, old_max);                \
        grids.own_max = call.statistic(own_max, false);                                                     \
        call.run(grids, SoftmaxResult::kExponentials, scratch);                                             \
    }                                                                                                       \
    template <typename Element, typename Statistic, bool kUpdates = false, bool kReusesSource = false,      \
              bool kIsBasicBlock = false, bool kIsNz = false,                                               \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>                                           \
    MSDUMP_CALL void SoftmaxFlashV3(                                                                        \
        const LocalTensor<Element>& dst, const LocalTensor<Statistic>& mean,                                \
        const LocalTensor<Statistic>& sum, const LocalTensor<Statistic>& max,                               \
        const LocalTensor<Element>& src, const LocalTensor<Element>& decay,                                 \
        const LocalTensor<Statistic>& old_mean, const LocalTensor<Statistic>& old_sum,                      \
        const LocalTensor<Statistic>& old_max, __VA_ARGS__ const SoftMaxTiling& /*tiling*/,                 \
        const SoftMaxParams& params) {                                                                      \
        using namespace msdump_sim::library;                                                                \
        static_assert(std::is_same_v<Element, half> && std::is_same_v<Statistic, float> && !kIsNz,          \
                      "SoftmaxFlashV3 takes only rows of half, with statistics of float");                  \
        const Softmax call("SoftmaxFlashV3", src,                                                           \
                           {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK});                     \
        run_shifted_softmax(                                                                                \
            call, flash_grids(call, kUpdates, true, dst, sum, max, src, decay, old_sum, old_max),           \
            call.statistic(mean), kUpdates ? call.statistic(old_mean) : Grid(), params, scratch);           \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

}  // namespace AscendC

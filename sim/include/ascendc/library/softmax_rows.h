// The shapes and the steps that the softmax family shares.
#pragma once

#include "scratch.h"
#include "softmax_tiling.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    constexpr SoftmaxConfig(bool checks_tiling, uint32_t rows = 0, uint32_t columns = 0,
                            SoftmaxMode its_mode = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks_tiling), oriSrcM(rows), oriSrcK(columns), mode(its_mode) {}

    bool isCheckTiling;
    uint32_t oriSrcM;
    uint32_t oriSrcK;
    SoftmaxMode mode;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{true};

// The first two include the padding.
struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

// No call takes it, but kernels borrow it for reductions of their own.
struct ReduceLastND {
    uint32_t originalSrcM, originalSrcK, srcM, srcK, dstM, dstK;
};

}  // namespace AscendC

namespace msdump_sim::library {

using AscendC::SoftMaxShapeInfo;

// Each grid after the first two has its row's value in all of that row, and may be left out.
struct SoftmaxGrids {
    Grid dst, src;
    Grid sum = {}, max = {};
    // With these two, the call goes on from earlier columns.
    Grid old_sum = {}, old_max = {};
    // The factor for the results of those earlier columns, and the maximum of the new columns alone.
    Grid decay = {}, own_max = {};
};

enum class SoftmaxResult { kShares, kLogarithms, kExponentials };

class Softmax : public Call {
public:
    template <typename Element>
    MSDUMP_CALL Softmax(const char* its_name, const AscendC::LocalTensor<Element>& src,
                        const SoftMaxShapeInfo& given, bool is_nz = false,
                        const AscendC::SoftmaxConfig& config = AscendC::SOFTMAX_DEFAULT_CFG)
        : Call(its_name), shape(given), is_nz_(is_nz) {
        static_assert(is_one_of<Element, half, float>, "the softmax calls take only half, float");
        if (given.srcM == 0 || given.srcK == 0) take_shape(src.GetShapeInfo());
        if (config.oriSrcM != 0 && config.oriSrcK != 0 && !is_nz) shape.oriSrcK = config.oriSrcK;
        rows = shape.srcM;
    }

    // The device leaves out the padding rows if it has to make its own tiling.
    template <typename Tiling>
    MSDUMP_CALL void follow(const Tiling& tiling) {
        if (is_nz_ || tiling.srcM != shape.srcM || tiling.srcK != shape.srcK) rows = shape.oriSrcM;
    }

    template <typename Element>
    MSDUMP_CALL Grid values(const AscendC::LocalTensor<Element>& tensor) const {
        return is_nz_ ? in_fractals(matrix(tensor), shape.srcM) : matrix(tensor, shape.srcK);
    }

    template <typename Element>
    MSDUMP_CALL Grid statistic(const AscendC::LocalTensor<Element>& tensor, bool fills_block = true) const {
        static_assert(is_one_of<Element, half, float>, "the softmax calls take only half, float");
        return matrix(tensor, fills_block ? per_block<Element> : 1);
    }

    // Writes one number for each row of the batch to a statistic.
    MSDUMP_CALL void publish(const Batches& batch, const Grid& statistic, const Grid& numbers) const {
        convert({batch.count, statistic.row_stride()}, statistic.from(batch.first), numbers);
    }

    [[gnu::noinline]] MSDUMP_CALL void run(const SoftmaxGrids& grids, SoftmaxResult result,
                                           const Bytes& scratch) const {
        require_real_columns();
        Batches batch(*this, scratch, rows, 3);
        const Grid max = batch.lend_number(), sum = batch.lend_number(), decay = batch.lend_number();
        const bool divides = result != SoftmaxResult::kExponentials;
        // A result of floats can hold the exponentials on the way, which saves computing them twice.
        const bool keeps_powers =
            grids.dst.operand.type == Type::kFloat && result != SoftmaxResult::kLogarithms;
        while (batch.next()) {
            const Extent each{batch.count, 1}, real{batch.count, shape.oriSrcK},
                padded{batch.count, shape.srcK};
            const Grid src = grids.src.from(batch.first), dst = grids.dst.from(batch.first);
            const Grid old_max = grids.old_max.from(batch.first), old_sum = grids.old_sum.from(batch.first);
            fold(Fold::kMaximum, real, max, {Formula::kFirst, src});
            if (old_max.is_given()) {
                publish(batch, grids.own_max, max);
                map(each, max, {Formula::kMaximum, max, old_max});
                map(each, decay, {Formula::kSoftmax, old_max, max});
            }
            const Term powers{Formula::kSoftmax, src, max};
            if (keeps_powers) map(padded, dst, powers);
            Call::sum(real, sum, keeps_powers ? Term{Formula::kFirst, dst} : powers);
            if (old_max.is_given()) {
                map(each, sum, {Formula::kMultiplyAdd, decay, old_sum, sum});
                if (divides) map(each, decay, {Formula::kQuotient, decay, old_sum, sum});
                publish(batch, grids.decay, decay);
            }
            if (!keeps_powers) {
                const Formula formula =
                    result == SoftmaxResult::kLogarithms ? Formula::kLogSoftmax : Formula::kSoftmax;
                map(padded, dst, {formula, src, max, divides ? sum : Grid()});
            } else if (divides) {
                map(padded, dst, {Formula::kQuotient, dst, {}, sum});
            }
            publish(batch, grids.sum, sum);
            publish(batch, grids.max, max);
        }
    }

    // With `is_front`, `dst` is a statistic that gets only the sums.
    [[gnu::noinline]] MSDUMP_CALL void run_gradient(const Grid& dst, const Grid& gradient, const Grid& src,
                                                    bool is_front, const Bytes& scratch) const {
        require_real_columns();
        Batches batch(*this, scratch, rows, 1);
        const Grid sums = batch.lend_number();
        while (batch.next()) {
            const Grid gradients = gradient.from(batch.first), shares = src.from(batch.first);
            sum({batch.count, shape.oriSrcK}, sums, {Formula::kProduct, gradients, shares});
            if (is_front) {
                publish(batch, dst, sums);
            } else {
                map({batch.count, shape.srcK}, dst.from(batch.first),
                    {Formula::kShiftAndScale, gradients, sums, shares});
            }
        }
    }

    SoftMaxShapeInfo shape;
    uint32_t rows;

private:
    MSDUMP_CALL void require_real_columns() const {
        if (rows != 0 && (shape.oriSrcK == 0 || shape.oriSrcK > shape.srcK))
            fault(name, "oriSrcK is %" PRIu32 ", and must be from 1 to srcK, which is %" PRIu32,
                  shape.oriSrcK, shape.srcK);
    }

    [[gnu::noinline]] MSDUMP_CALL void take_shape(const AscendC::ShapeInfo& info) {
        if (info.shapeDim == 0 || info.originalShapeDim == 0)
            fault(name,
                  "the source has no shape: pass a SoftMaxShapeInfo, or call SetShapeInfo on the tensor");
        shape = {1, info.shape[info.shapeDim - 1], 1, info.originalShape[info.originalShapeDim - 1]};
        for (int axis = 0; axis + 1 < info.shapeDim; ++axis) shape.srcM *= info.shape[axis];
        for (int axis = 0; axis + 1 < info.originalShapeDim; ++axis)
            shape.oriSrcM *= info.originalShape[axis];
    }

    bool is_nz_;
};

}  // namespace msdump_sim::library

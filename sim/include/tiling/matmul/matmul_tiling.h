// The classes that make a TCubeTiling on the host, and the room that such a tiling needs.
#pragma once

// Programs rely on CANN's header to bring this one in.
#include <iostream>

#include "matmul_tiling_base.h"

namespace matmul_tiling {

// For a product on one core.
class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) {
        wishes_.cores = cores;
        return 0;
    }

    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        return set_each(&msdump_sim::planner::Axis::single, m, n, k);
    }

    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
        return set_each(&msdump_sim::planner::Axis::alignment, m, n, k);
    }

    int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1,
                           int32_t least_m = -1, int32_t least_n = -1, int32_t least_k = -1) {
        narrow(wishes_.m.singles, least_m, most_m);
        narrow(wishes_.n.singles, least_n, most_n);
        narrow(wishes_.k.singles, least_k, most_k);
        return 0;
    }

    void EnableMultiCoreSplitK(bool splits) { wishes_.splits_k = splits; }
    void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        m = made_.singleCoreM;
        n = made_.singleCoreN;
        k = made_.singleCoreK;
        return 0;
    }

    int32_t GetCoreNum(int32_t& all, int32_t& along_m, int32_t& along_n) const {
        return count_cores(all, along_m, along_n);
    }

private:
    // A value of -1 keeps what was there.
    int32_t set_each(int64_t msdump_sim::planner::Axis::* field, int32_t m, int32_t n, int32_t k) {
        for (const auto& [axis, value] : {std::pair{&wishes_.m, m}, {&wishes_.n, n}, {&wishes_.k, k}})
            if (value > 0) axis->*field = value;
        return 0;
    }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& all, int32_t& along_m, int32_t& along_n, int32_t& along_a_batches,
                       int32_t& along_b_batches) const {
        along_a_batches = along_b_batches = 1;
        return count_cores(all, along_m, along_n);
    }
};

}  // namespace matmul_tiling

// Raises the sizes to what the tiling needs, so that one struct can serve several tilings.
template <typename Tiling>
int32_t MatmulGetTmpBufSize(const Tiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
    sizes.l1Size = std::max(sizes.l1Size, tiling.shareL1Size);
    sizes.l0cSize = std::max(sizes.l0cSize, tiling.shareL0CSize);
    sizes.ubSize = std::max({sizes.ubSize, tiling.shareUbSize, 2 * tiling.transLength});
    return 0;
}

#define MSDUMP_SAME_SIZES(Name)                                                      \
    template <typename Tiling>                                                       \
    int32_t Name(const Tiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) { \
        return MatmulGetTmpBufSize(tiling, sizes);                                   \
    }

MSDUMP_SAME_SIZES(MatmulGetTmpBufSizeV2)
MSDUMP_SAME_SIZES(MultiCoreMatmulGetTmpBufSize)
MSDUMP_SAME_SIZES(MultiCoreMatmulGetTmpBufSizeV2)
MSDUMP_SAME_SIZES(BatchMatmulGetTmpBufSize)
MSDUMP_SAME_SIZES(BatchMatmulGetTmpBufSizeV2)

#undef MSDUMP_SAME_SIZES

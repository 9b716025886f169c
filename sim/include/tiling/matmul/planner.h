// Chooses a tiling for a product. It is valid, but need not be the one that the vendor's library would
// choose.
//
// Many kernels have no code for a ragged last part, so even divisions are preferred.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernel_tiling/kernel_tiling.h"

namespace msdump_sim::planner {

// The limits on a length, where 0 or less means none.
struct Range {
    int64_t least = 0, most = 0;
};

// What the caller has asked for along M, N or K.
struct Axis {
    int64_t length = 0;
    // Above 0 if the caller has fixed a core's part.
    int64_t single = 0;
    int64_t alignment = 1;
    Range singles, bases;
};

struct Wishes {
    Axis m, n, k;
    int64_t cores = 1;
    bool splits_k = false;
    // For NBuffer33MatmulPolicy, under which a core's part of A is at most 3 by 3 base blocks.
    bool keeps_a = false;
    int64_t input_bits = 16;
    // What a base block must be a multiple of along each axis.
    int64_t m_grain = 16, n_grain = 16, k_grain = 16;
    int64_t l1_bytes = 0, l0a_bytes = 0, l0b_bytes = 0, l0c_bytes = 0;
    // The bias table limits the columns of a tile, and UB may limit its elements.
    int64_t most_columns = 0, most_results = 0;
    // For the bias and the scales.
    int64_t l1_bytes_per_column = 0;
    bool is_a_in_l1 = false, is_b_in_l1 = false;
};

inline constexpr int64_t kFractal = 16, kSumBytes = 4, kKeptBlocks = 3;

inline int64_t parts(int64_t count, int64_t step) { return (count + step - 1) / step; }
inline int64_t padded(int64_t count, int64_t step) { return parts(count, step) * step; }

// Gives 0 if the wishes allow no such part.
inline int64_t part_of(const Axis& axis, int64_t count, int64_t grain) {
    if (axis.single > 0) return axis.single;
    const int64_t step = std::lcm(std::max(grain, axis.bases.least), axis.alignment);
    const int64_t part =
        std::min(axis.length, padded(std::max(parts(axis.length, count), axis.singles.least), step));
    return part <= axis.singles.most || axis.singles.most <= 0 ? part : 0;
}

// The time of the slowest core: its products and its loads. A is loaded again for each fixed baseN.
inline double cost_of(const Wishes& wishes, int64_t m, int64_t n) {
    constexpr double kLoadWeight = 64, kRaggedPenalty = 1.5;
    const auto penalty = [&](const Axis& axis, int64_t part) {
        return axis.length % part != 0 ? kRaggedPenalty : 1.0;
    };
    const int64_t bands = wishes.n.bases.most > 0 ? parts(n, wishes.n.bases.most) : 1;
    return (static_cast<double>(m * n) + kLoadWeight * static_cast<double>(m * bands + n)) *
           penalty(wishes.m, m) * penalty(wishes.n, n);
}

inline bool split_among_cores(const Wishes& wishes, AscendC::tiling::TCubeTiling& tiling) {
    double best = std::numeric_limits<double>::infinity();
    for (int64_t rows = 1; rows <= wishes.cores; ++rows) {
        for (int64_t columns = 1; rows * columns <= wishes.cores; ++columns) {
            const int64_t m = part_of(wishes.m, wishes.is_a_in_l1 ? 1 : rows, wishes.m_grain);
            const int64_t n = part_of(wishes.n, wishes.is_b_in_l1 ? 1 : columns, wishes.n_grain);
            if (m == 0 || n == 0) continue;
            const int64_t used = parts(wishes.m.length, m) * parts(wishes.n.length, n);
            const double cost = cost_of(wishes, m, n) * static_cast<double>(parts(used, wishes.cores));
            // Of two equal divisions the later wins, which has more cores along M.
            if (cost > best || (used > wishes.cores && rows * columns > 1)) continue;
            best = cost;
            tiling.singleCoreM = static_cast<int32_t>(m);
            tiling.singleCoreN = static_cast<int32_t>(n);
            tiling.usedCoreNum = static_cast<int32_t>(std::min(used, wishes.cores));
        }
    }
    if (tiling.usedCoreNum == 0) return false;
    constexpr int64_t kKGrain = 64;
    int64_t k_parts = wishes.splits_k ? wishes.cores / tiling.usedCoreNum : 1;
    while (k_parts > 1 && wishes.k.length % std::max<int64_t>(1, part_of(wishes.k, k_parts, kKGrain)) != 0)
        --k_parts;
    tiling.singleCoreK = static_cast<int32_t>(part_of(wishes.k, k_parts, kKGrain));
    if (tiling.singleCoreK == 0) return false;
    if (wishes.splits_k) {
        tiling.usedCoreNum = static_cast<int32_t>(
            std::min(wishes.cores, tiling.usedCoreNum * parts(wishes.k.length, tiling.singleCoreK)));
    }
    return true;
}

// Gives the longest base block up to `limit`, or a somewhat shorter one that divides the part evenly, or 0.
inline int64_t base_of(const Axis& axis, int64_t part, int64_t grain, int64_t limit, int64_t usual) {
    if (axis.bases.least > 0 && axis.bases.least == axis.bases.most)
        return axis.bases.most <= limit ? axis.bases.most : 0;
    const int64_t least = padded(std::max(grain, axis.bases.least), grain);
    int64_t longest = std::min({limit, std::max(usual, least), std::max(least, padded(part, grain))});
    if (axis.bases.most > 0) longest = std::min(longest, axis.bases.most);
    longest = longest / grain * grain;
    if (longest < least) return 0;
    if (longest >= part) return longest;
    for (int64_t base = longest; base >= least && 4 * base > longest; base -= grain)
        if (part % base == 0) return base;
    return longest;
}

inline bool choose_base_block(const Wishes& wishes, AscendC::tiling::TCubeTiling& tiling) {
    constexpr int64_t kUsualM = 128, kUsualN = 256, kUsualK = 256;
    const int64_t least_k = std::max(wishes.k_grain, wishes.k.bases.least);
    const int64_t a_room = 8 * wishes.l0a_bytes / wishes.input_bits,
                  b_room = 8 * wishes.l0b_bytes / wishes.input_bits;
    const int64_t c_room = std::min(wishes.l0c_bytes / kSumBytes, wishes.most_results);
    const int64_t m =
        base_of(wishes.m, tiling.singleCoreM, wishes.m_grain,
                std::min(a_room / least_k, c_room / std::max(wishes.n_grain, wishes.n.bases.least)), kUsualM);
    if (m == 0) return false;
    const int64_t n = base_of(wishes.n, tiling.singleCoreN, wishes.n_grain,
                              std::min({b_room / least_k, c_room / m, wishes.most_columns}), kUsualN);
    if (n == 0) return false;
    const int64_t l1_room = 8 * (wishes.l1_bytes - n * wishes.l1_bytes_per_column) / wishes.input_bits;
    const int64_t k_limit = std::min({a_room / m, b_room / n, l1_room / (m + n)});
    // Half of the limit leaves room for a double buffer.
    const int64_t k =
        base_of(wishes.k, tiling.singleCoreK, wishes.k_grain, k_limit, std::min(kUsualK, k_limit / 2));
    tiling.baseM = static_cast<int32_t>(m);
    tiling.baseN = static_cast<int32_t>(n);
    tiling.baseK = static_cast<int32_t>(k);
    tiling.dbL0A = 2 * m * k <= a_room ? 2 : 1;
    tiling.dbL0B = 2 * n * k <= b_room ? 2 : 1;
    tiling.dbL0C = 1;
    return k != 0;
}

// Keeps all of K in L1 if it fits, and otherwise two buffers of as much as fits.
inline bool fill_l1(const Wishes& wishes, AscendC::tiling::TCubeTiling& tiling) {
    const int64_t a_bytes = static_cast<int64_t>(tiling.baseM) * tiling.baseK * wishes.input_bits / 8;
    const int64_t b_bytes = static_cast<int64_t>(tiling.baseN) * tiling.baseK * wishes.input_bits / 8;
    const int64_t side_bytes = tiling.baseN * wishes.l1_bytes_per_column;
    const int64_t room = (wishes.l1_bytes - side_bytes) / (a_bytes + b_bytes);
    const int64_t k_blocks = parts(tiling.singleCoreK, tiling.baseK);
    const int64_t step = k_blocks <= room ? k_blocks : std::max<int64_t>(1, room / 2);
    tiling.stepM = wishes.keeps_a ? static_cast<int32_t>(parts(tiling.singleCoreM, tiling.baseM)) : 1;
    tiling.stepN = 1;
    tiling.stepKa = tiling.stepKb = static_cast<int32_t>(step);
    tiling.depthB1 = static_cast<int32_t>(step < k_blocks && 2 * step <= room ? 2 * step : step);
    tiling.depthA1 = tiling.stepM * tiling.depthB1;
    tiling.shareL1Size =
        static_cast<int32_t>(tiling.depthA1 * a_bytes + tiling.depthB1 * b_bytes + side_bytes);
    tiling.shareL0CSize = static_cast<int32_t>(kSumBytes * tiling.baseM * tiling.baseN);
    if (wishes.keeps_a && (tiling.stepM > kKeptBlocks || k_blocks > kKeptBlocks || step < k_blocks))
        return false;
    return tiling.shareL1Size <= wishes.l1_bytes;
}

inline bool plan(Wishes wishes, AscendC::tiling::TCubeTiling& tiling) {
    if (wishes.m.length <= 0 || wishes.n.length <= 0 || wishes.k.length <= 0 || wishes.cores <= 0)
        return false;
    if (!split_among_cores(wishes, tiling)) return false;
    if (wishes.keeps_a) {
        for (auto [axis, part] : {std::pair{&wishes.m, tiling.singleCoreM}, {&wishes.k, tiling.singleCoreK}})
            axis->bases.least = std::max(axis->bases.least, padded(parts(part, kKeptBlocks), kFractal));
    }
    return choose_base_block(wishes, tiling) && fill_l1(wishes, tiling);
}

}  // namespace msdump_sim::planner

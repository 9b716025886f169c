// Sorting whole tensors, and the leading elements of rows. A record has a score and an index, in 8 bytes.
#pragma once

#include "../rearrangement/rearrangement.h"
#include "kernel_tiling/kernel_tiling.h"
#include "scratch.h"

namespace AscendC {

// `outter` rows of `inner` elements, which is `n` with its padding.
struct TopKInfo {
    int32_t outter = 1;
    int32_t inner = 0;
    int32_t n = 0;
};

// The elements that this many records take.
template <typename Element>
constexpr uint32_t GetSortLen(uint32_t records) {
    return records * (8 / sizeof(Element));
}

template <typename Element>
constexpr uint32_t GetSortOffset(uint32_t records) {
    return GetSortLen<Element>(records);
}

// An Atlas A2 sorts scores where they lie, so this only points `scores` at them.
template <typename Element>
void Concat(LocalTensor<Element>& scores, const LocalTensor<Element>& src,
            const LocalTensor<Element>& /*scratch*/, int32_t /*repeats*/) {
    scores = src;
}

// Each repeat takes 32 records apart. For half, the device goes on to twice as many indices.
template <typename Element>
MSDUMP_CALL void Extract(const LocalTensor<Element>& scores, const LocalTensor<uint32_t>& indices,
                         const LocalTensor<Element>& records, int32_t repeats) {
    MSDUMP_REQUIRE_TYPES(Extract, Element, half, float);
    const auto count = static_cast<uint16_t>(repeats);
    uint64_t kept = 0;
    AscendC::GatherMask(scores, records, sizeof(Element) == 2 ? 3 : 1, false, 0, {1, count, 8, 0}, kept);
    AscendC::GatherMask(indices, records.template ReinterpretCast<uint32_t>(), 2, false, 0,
                        {1, static_cast<uint16_t>(count * 4 / sizeof(Element)), 8, 0}, kept);
}

template <typename Element, bool kStopsWhenEmpty = false>
MSDUMP_CALL void MrgSort(const LocalTensor<Element>& dst, const MrgSortSrcList<Element>& lists,
                         const uint16_t* lengths, uint32_t* taken, uint16_t valid_lists, int32_t repeats) {
    AscendC::MrgSort(dst, lists, MrgSort4Info(lengths, kStopsWhenEmpty, valid_lists, repeats));
    if (!kStopsWhenEmpty) return;
    uint16_t counts[4] = {};
    GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
    for (int list = 0; list < 4; ++list) taken[list] = counts[list];
}

// Sorts each 32 scores or, with kIsFull, all of them. That leaves a copy of the result in `scratch`.
template <typename Element, bool kIsFull>
MSDUMP_CALL void Sort(const LocalTensor<Element>& dst, const LocalTensor<Element>& scores,
                      const LocalTensor<uint32_t>& indices, const LocalTensor<Element>& scratch,
                      int32_t repeats) {
    using namespace msdump_sim::library;
    AscendC::Sort32(dst, scores, indices, repeats);
    if (!kIsFull) return;
    const Call call("Sort");
    const uint32_t count = 32 * repeats;
    for (uint32_t run = 32;; run *= 4) {
        call.move({1, GetSortLen<Element>(count)}, call.matrix(scratch), call.matrix(dst));
        if (run >= count) return;
        // A last run with no neighbour is in its place already.
        for (uint32_t first = 0; first + run < count; first += 4 * run) {
            LocalTensor<Element> lists[4];
            uint16_t lengths[4] = {}, valid_lists = 0;
            for (uint32_t list = 0; list < 4; ++list) {
                const uint32_t start = first + list * run;
                lists[list] = scratch[GetSortOffset<Element>(start < count ? start : first)];
                if (start >= count) continue;
                lengths[list] = least(run, count - start);
                valid_lists |= 1U << list;
            }
            AscendC::MrgSort(dst[GetSortOffset<Element>(first)],
                             MrgSortSrcList<Element>(lists[0], lists[1], lists[2], lists[3]),
                             MrgSort4Info(lengths, false, valid_lists, 1));
        }
    }
}

// As on the device, the padding takes part and TOPK_NSMALL ignores `finished`. No scratch is needed here.
#define MSDUMP_FORMS(scratch, ...)                                                                          \
    template <typename Element, bool kHasIndices = false, bool kHasFinished = false,                        \
              bool kReusesSource = false, TopKMode kMode = TopKMode::TOPK_NORMAL>                           \
    MSDUMP_CALL void TopK(const LocalTensor<Element>& values, const LocalTensor<int32_t>& indices,          \
                          const LocalTensor<Element>& src, const LocalTensor<int32_t>& src_indices,         \
                          const LocalTensor<bool>& finished, __VA_ARGS__ int32_t k,                         \
                          const TopkTiling& /*tiling*/, const TopKInfo& shape, bool takes_largest = true) { \
        using namespace msdump_sim::library;                                                                \
        MSDUMP_REQUIRE_TYPES(TopK, Element, half, float);                                                   \
        constexpr bool kIsDense = kMode == TopKMode::TOPK_NSMALL;                                           \
        const Call call("TopK");                                                                            \
        if (k < 1 || k > shape.n || shape.n > shape.inner || shape.inner % 32 != 0 ||                       \
            shape.inner > (kIsDense ? 32 : UINT16_MAX)) {                                                   \
            msdump_sim::fault(                                                                              \
                call.name,                                                                                  \
                "k is %d, n is %d and inner is %d: they must satisfy 1 <= k <= n <= inner, and "            \
                "inner must be a multiple of 32 or, with TOPK_NSMALL, 32",                                  \
                k, shape.n, shape.inner);                                                                   \
        }                                                                                                   \
        const Extent extent{static_cast<uint32_t>(shape.outter), static_cast<uint32_t>(shape.inner)};       \
        const msdump_sim::Fold leader = takes_largest ? Fold::kMaximum : Fold::kMinimum;                    \
        const Grid keys = call.matrix(src, extent.columns);                                                 \
        const Grid places = call.matrix(indices, kIsDense ? k : rounded_up(k, per_block<int32_t>));         \
        call.rank(leader, extent, k, places, keys,                                                          \
                  kHasIndices ? call.matrix(src_indices, kIsDense ? extent.columns : 0) : Grid());          \
        call.rank(leader, extent, k, call.matrix(values, kIsDense ? k : rounded_up(k, per_block<Element>)), \
                  keys, keys);                                                                              \
        for (uint32_t row = 0; kHasFinished && !kIsDense && row < extent.rows; ++row) {                     \
            if (finished.GetValue(row))                                                                     \
                call.move({1, static_cast<uint32_t>(k)}, places.from(row),                                  \
                          Grid(msdump_sim::value_operand(shape.n)));                                        \
        }                                                                                                   \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

}  // namespace AscendC

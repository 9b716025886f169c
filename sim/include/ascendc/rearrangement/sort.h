// Sorting and merging records of 8 bytes: a score, with an index in the last four bytes.
#pragma once

#include "span.h"

namespace AscendC {

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t* lengths, bool stops_early, uint16_t valid_lists, msdump_sim::Narrow8 repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stops_early),
          validBit(valid_lists),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <typename Element>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<Element>& first, const LocalTensor<Element>& second,
                   const LocalTensor<Element>& third, const LocalTensor<Element>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<Element> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace msdump_sim {

MSDUMP_CALL void sort_records(const char* call, const Operand& dst, const Operand& scores,
                              const Operand& indices, uint8_t repeats) {
    issue({call, kSortRecords, {LaneChoice::Form::kWholeRepeats, repeats}, dst, {scores, indices}});
}

MSDUMP_CALL void merge_records(const char* call, const Operand& dst, const Address (&lists)[kMergedLists],
                               const AscendC::MrgSort4Info& info) {
    Address used[kMergedLists] = {lists[0]};
    size_t count = 0;
    uint64_t lengths = 0;
    for (size_t list = 0; list < kMergedLists; ++list) {
        if ((info.validBit >> list & 1U) == 0 || info.elementLengths[list] == 0) continue;
        used[count++] = lists[list];
        lengths |= uint64_t{info.elementLengths[list]} << 16 * list;
    }
    issue({call,
           kMergeRecords,
           {LaneChoice::Form::kWholeRepeats, info.repeatTimes},
           dst,
           {{span_of(used, count != 0 ? count : 1), dst.type}},
           info.ifExhaustedSuspension,
           0,
           {lists[0].at, lists[1].at, lists[2].at, lists[3].at, lengths, info.validBit & 0xfU}});
}

}  // namespace msdump_sim

namespace AscendC {

// Each repeat sorts 32 scores.
template <typename Element>
MSDUMP_CALL void Sort32(const LocalTensor<Element>& dst, const LocalTensor<Element>& scores,
                        const LocalTensor<uint32_t>& indices, msdump_sim::Narrow8 repeats) {
    MSDUMP_REQUIRE_TYPES(Sort32, Element, half, float);
    using namespace msdump_sim;
    sort_records("Sort32", operand(dst), operand(scores), operand(indices), repeats);
}

template <typename Element>
MSDUMP_CALL void MrgSort(const LocalTensor<Element>& dst, const MrgSortSrcList<Element>& lists,
                         const MrgSort4Info& info) {
    MSDUMP_REQUIRE_TYPES(MrgSort, Element, half, float);
    msdump_sim::merge_records(
        "MrgSort", msdump_sim::operand(dst),
        {address_of(lists.src1), address_of(lists.src2), address_of(lists.src3), address_of(lists.src4)},
        info);
}

// How many records each list gave to the last merge.
MSDUMP_CALL void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    const auto counts = msdump_sim::load_register<uint64_t>("GetMrgSortResult", msdump_sim::kMergedCounts);
    first = static_cast<uint16_t>(counts);
    second = static_cast<uint16_t>(counts >> 16U);
    third = static_cast<uint16_t>(counts >> 32U);
    fourth = static_cast<uint16_t>(counts >> 48U);
}

}  // namespace AscendC

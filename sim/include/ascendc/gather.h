// Instructions that move elements within UB without changing them.
#pragma once

#include "call_forms.h"

namespace msdump_sim {

// A source whose lanes lie at the byte offsets that another tensor gives.
template <typename Element>
class GatheredLanes {
public:
    GatheredLanes(const Lanes& lanes, const AscendC::LocalTensor<Element>& src,
                  const AscendC::LocalTensor<uint32_t>& offsets, uint32_t base)
        : lanes_(lanes), start_(address_of(src)), offsets_(lanes, offsets), base_(base) {
        MSDUMP_REQUIRE_16_OR_32_BITS(Gather, Element);
        if (lanes.repeats != 0) start_.aligned(lanes.call);
    }

    const Element* load(uint64_t repeat) {
        const uint32_t* offsets = offsets_.load(repeat);
        for (uint32_t lane = 0, end = lanes_.end(repeat); lane < end; ++lane) {
            if (!lanes_.is_on(lane)) continue;
            const uint32_t offset = base_ + offsets[lane];
            if (offset % sizeof(Element) != 0) {
                fault_as(kMisaligned, lanes_.call,
                         "the byte offset %" PRIu32 " is not a multiple of the element size, %zu", offset,
                         sizeof(Element));
            }
            // Signed, because kernels reach elements before `src` with offsets that wrap.
            const auto element = start_.advanced(static_cast<int32_t>(offset));
            __builtin_memcpy(&values_[lane], element.readable(lanes_.call, sizeof(Element)), sizeof(Element));
        }
        return values_;
    }

private:
    const Lanes& lanes_;
    LocalAddress start_;
    Operand<uint32_t> offsets_;
    uint32_t base_;
    Element values_[kMaxLanes] = {};
};

inline constexpr auto unchanged = [](auto value) { return value; };

// Packs the elements for which `keeps(repeat, index)` holds, and gives their number.
template <typename Element, typename Keeps>
uint64_t pack_elements(const AscendC::LocalTensor<Element>& dst, const AscendC::LocalTensor<Element>& src,
                       bool counts, uint32_t count, const AscendC::GatherMaskParams& params, Keeps keeps) {
    MSDUMP_REQUIRE_16_OR_32_BITS(GatherMask, Element);
    constexpr const char* kCall = "GatherMask";
    constexpr uint32_t kPerBlock = kDataBlockBytes / sizeof(Element);
    const LocalAddress target = address_of(dst).aligned(kCall);
    const LocalAddress source = address_of(src).aligned(kCall);
    const uint32_t per_repeat = counts ? count : lanes_per_repeat<Element>;
    if (per_repeat > kUnifiedBufferBytes)
        fault(kCall, "the mask is %" PRIu32 " elements, more than UB holds", count);
    uint64_t kept = 0;
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        for (uint32_t index = 0; index < per_repeat; ++index) {
            if (!keeps(repeat, index)) continue;
            const uint64_t block =
                repeat * params.src0RepeatStride + index / kPerBlock * params.src0BlockStride;
            const LocalAddress element =
                source.advanced(block * kDataBlockBytes + index % kPerBlock * sizeof(Element));
            const uint8_t* value = element.readable(kCall, sizeof(Element));
            __builtin_memmove(target.advanced(kept++ * sizeof(Element)).writable(kCall, sizeof(Element)),
                              value, sizeof(Element));
        }
    }
    if (counts) set_mask(0, count);
    core().vector.counter_mode = false;
    return kept;
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element, bool kSetsMask = true>
void Copy(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, msdump_sim::MaskArgument mask,
          uint8_t repeats, const CopyRepeatParams& params) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Copy, Element);
    msdump_sim::OperandStrides strides;
    strides.dst = {params.dstStride, params.dstRepeatSize};
    strides.src0 = {params.srcStride, params.srcRepeatSize};
    msdump_sim::map_tensors(MSDUMP_MASKED(Copy, Element), strides, msdump_sim::unchanged, dst, src);
}

template <typename Element, bool kSetsMask = true>
void Gather(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, int32_t count) {
    const auto lanes = MSDUMP_COUNTED(Gather, Element);
    msdump_sim::map_lanes(lanes, msdump_sim::unchanged, msdump_sim::Operand(lanes, dst),
                          msdump_sim::GatheredLanes(lanes, src, offsets, base));
}

template <typename Element, bool kSetsMask = true>
void Gather(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, msdump_sim::MaskArgument mask,
            uint8_t repeats, uint16_t repeat_stride) {
    const auto lanes = MSDUMP_MASKED(Gather, Element);
    msdump_sim::map_lanes(lanes, msdump_sim::unchanged, msdump_sim::Operand(lanes, dst, {1, repeat_stride}),
                          msdump_sim::GatheredLanes(lanes, src, offsets, base));
}

template <typename Element>
void GatherMask(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint8_t pattern,
                bool counts, uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
    if (pattern < 1 || pattern > 7) msdump_sim::fault("GatherMask", "the pattern is %d, not 1 to 7", pattern);
    // Which of every four elements each pattern keeps.
    constexpr uint8_t kPatterns[] = {0b0101, 0b1010, 0b0001, 0b0010, 0b0100, 0b1000, 0b1111};
    const auto keeps = [bits = kPatterns[pattern - 1]](uint64_t /*repeat*/, uint32_t index) {
        return (bits >> index % 4 & 1U) != 0;
    };
    kept = msdump_sim::pack_elements(dst, src, counts, count, params, keeps);
}

template <typename Element, typename Bits>
void GatherMask(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                const LocalTensor<Bits>& pattern, bool counts, uint32_t count, const GatherMaskParams& params,
                uint64_t& kept) {
    const auto bits = address_of(pattern).aligned("GatherMask");
    const auto keeps = [&](uint64_t repeat, uint32_t index) {
        const uint64_t byte = repeat * params.src1RepeatStride * msdump_sim::kDataBlockBytes + index / 8;
        return (*bits.advanced(byte).readable("GatherMask", 1) >> index % 8 & 1U) != 0;
    };
    kept = msdump_sim::pack_elements(dst, src, counts, count, params, keeps);
}

// Each repeat fills eight data blocks, with one element of `src` each.
template <typename Element>
void Brcb(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, uint8_t repeats,
          const BrcbRepeatParams& params) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Brcb, Element);
    if (repeats == 0) return;
    constexpr uint32_t kPerRepeat = msdump_sim::lanes_per_repeat<Element>;
    const auto* values = reinterpret_cast<const Element*>(
        address_of(src).aligned("Brcb").readable("Brcb", sizeof(Element) * 8 * repeats));
    const auto lanes = msdump_sim::first_lanes("Brcb", kPerRepeat, int64_t{repeats} * kPerRepeat);
    msdump_sim::map_lanes(
        lanes, [values](uint32_t lane) { return values[lane / (kPerRepeat / 8)]; },
        msdump_sim::Operand(lanes, dst, {params.dstBlkStride, params.dstRepStride}),
        msdump_sim::LaneNumbers{lanes});
}

// Expands the one axis on which the source has length 1.
template <typename Element, int32_t kRank, int32_t kAxis, bool kReusesSource = false>
void Broadcast(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const uint32_t* dst_shape,
               const uint32_t* src_shape, const LocalTensor<uint8_t>& /*scratch*/ = {}) {
    static_assert((kRank == 1 || kRank == 2) && kAxis >= 0 && kAxis < kRank,
                  "Broadcast takes one or two dimensions, and an axis among them");
    constexpr const char* kCall = "Broadcast";
    const uint64_t rows = kRank == 2 ? dst_shape[0] : 1, columns = dst_shape[kRank - 1];
    const uint64_t src_rows = kRank == 2 ? src_shape[0] : 1, src_columns = src_shape[kRank - 1];
    if ((src_rows != rows && src_rows != 1) || (src_columns != columns && src_columns != 1)) {
        msdump_sim::fault(kCall, "%" PRIu64 " x %" PRIu64 " elements cannot expand to %" PRIu64 " x %" PRIu64,
                          src_rows, src_columns, rows, columns);
    }
    const auto* values = reinterpret_cast<const Element*>(
        address_of(src).aligned(kCall).readable(kCall, src_rows * src_columns * sizeof(Element)));
    const auto lanes = msdump_sim::counted_lanes(kCall, msdump_sim::lanes_per_repeat<Element>,
                                                 static_cast<int64_t>(rows * columns));
    const auto pick = [=](uint32_t lane) {
        return values[lane / columns % src_rows * src_columns + lane % src_columns];
    };
    msdump_sim::map_lanes(lanes, pick, msdump_sim::Operand(lanes, dst), msdump_sim::LaneNumbers{lanes});
}

template <typename Element, int32_t kRank, int32_t kAxis, bool kReusesSource = false>
void BroadCast(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const uint32_t* dst_shape,
               const uint32_t* src_shape, const LocalTensor<uint8_t>& /*scratch*/ = {}) {
    Broadcast<Element, kRank, kAxis>(dst, src, dst_shape, src_shape);
}

}  // namespace AscendC

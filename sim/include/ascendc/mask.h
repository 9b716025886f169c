// The mask register, and how each form of a vector call chooses its lanes.
#pragma once

#include "narrowing.h"

namespace msdump_sim {

// The `mask` argument of a call: a number of lanes, or an array with one bit for each.
struct MaskArgument {
    template <typename Number, std::enable_if_t<std::is_convertible_v<Number, uint64_t>, int> = 0>
    MSDUMP_INLINE MaskArgument(Number lanes) : length(static_cast<uint64_t>(lanes)) {}
    MSDUMP_INLINE MaskArgument(const uint64_t* words) : bits(words) {}

    uint64_t length = 0;
    const uint64_t* bits = nullptr;
};

MSDUMP_INLINE LaneChoice counted(int64_t count, bool sets_mask = true) {
    return sets_mask ? LaneChoice{LaneChoice::Form::kCount, count}
                     : LaneChoice{LaneChoice::Form::kRegister, 1};
}

MSDUMP_INLINE LaneChoice masked(MaskArgument mask, int64_t repeats, bool sets_mask = true) {
    return {sets_mask ? LaneChoice::Form::kMask : LaneChoice::Form::kRegister, repeats, mask.length,
            mask.bits};
}

}  // namespace msdump_sim

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};
inline constexpr uint64_t FULL_MASK = ~0ULL;

MSDUMP_CALL void SetMaskCount() {
    msdump_sim::control("SetMaskCount", msdump_sim::Control::kSetMaskMode, true);
}

MSDUMP_CALL void SetMaskNorm() {
    msdump_sim::control("SetMaskNorm", msdump_sim::Control::kSetMaskMode, false);
}

MSDUMP_CALL void ResetMask() {
    msdump_sim::control("ResetMask", msdump_sim::Control::kSetMask, FULL_MASK, FULL_MASK);
}

template <typename Element, MaskMode kMode = MaskMode::NORMAL>
MSDUMP_CALL void SetVectorMask(uint64_t high, uint64_t low) {
    msdump_sim::control("SetVectorMask", msdump_sim::Control::kSetMask, high, low);
}

template <typename Element, MaskMode kMode = MaskMode::NORMAL>
MSDUMP_CALL void SetVectorMask(int32_t length) {
    if (length < 0)
        msdump_sim::fault("SetVectorMask", "the length is %" PRId32 ", which is negative", length);
    if (kMode == MaskMode::COUNTER) {
        msdump_sim::control("SetVectorMask", msdump_sim::Control::kSetMask, 0, length);
    } else {
        msdump_sim::control("SetVectorMask", msdump_sim::Control::kSetMaskLength, length);
    }
}

}  // namespace AscendC

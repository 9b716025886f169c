// The mask register, and which lanes each form of a vector call selects through it.
#pragma once

#include <type_traits>

#include "core.h"

namespace msdump_sim {

inline constexpr uint32_t kRepeatBytes = 256;
inline constexpr uint32_t kMaxLanes = 128;

// The widest operand decides how many lanes a repeat has.
template <typename... Elements>
inline constexpr uint32_t lanes_per_repeat = kRepeatBytes / (((sizeof(Elements) == 8) || ...)   ? 8
                                                             : ((sizeof(Elements) == 4) || ...) ? 4
                                                                                                : 2);

// The `mask` argument of a call: a number of lanes, or an array with one bit for each.
struct MaskArgument {
    template <typename Number, std::enable_if_t<std::is_convertible_v<Number, uint64_t>, int> = 0>
    MaskArgument(Number lanes) : length(static_cast<uint64_t>(lanes)) {}
    MaskArgument(const uint64_t* words) : bits(words) {}

    uint64_t length = 0;
    const uint64_t* bits = nullptr;
};

inline uint64_t low_bits(uint64_t count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

inline void set_mask(uint64_t high, uint64_t low) {
    core().vector.mask[0] = low;
    core().vector.mask[1] = high;
}

inline void set_mask_length(uint64_t length) {
    set_mask(length > 64 ? low_bits(length - 64) : 0, low_bits(length));
}

inline void restore_default_mask() {
    core().vector.counter_mode = false;
    set_mask(~0ULL, ~0ULL);
}

// The lanes that one call works on.
struct Lanes {
    const char* call;
    uint32_t per_repeat;
    uint64_t repeats;
    // Lanes from this one on, counted across repeats, are off whatever the mask says.
    uint64_t total;
    // Has no bit beyond `per_repeat`.
    uint64_t mask[2];

    bool is_on(uint32_t lane) const { return (mask[lane / 64] >> lane % 64 & 1U) != 0; }

    bool has_full_mask() const {
        return mask[0] == low_bits(per_repeat) && (per_repeat <= 64 || mask[1] == ~0ULL);
    }

    // One past the last lane of `repeat` that is on.
    uint32_t end(uint64_t repeat) const {
        const uint32_t highest =
            mask[1] != 0 ? 128 - __builtin_clzll(mask[1]) : 64 - __builtin_clzll(mask[0]);
        const uint64_t left = total - repeat * per_repeat;
        return left < highest ? static_cast<uint32_t>(left) : highest;
    }
};

// The first `count` lanes, with no effect on the mask register.
[[gnu::noinline]] inline Lanes first_lanes(const char* call, uint32_t per_repeat, int64_t count) {
    if (count < 0 || count > INT32_MAX) fault(call, "the count is %" PRId64, count);
    const auto total = static_cast<uint64_t>(count);
    const uint64_t repeats = (total + per_repeat - 1) / per_repeat;
    return {call, per_repeat, repeats, total, {low_bits(per_repeat), per_repeat > 64 ? ~0ULL : 0}};
}

// What the mask register selects now.
[[gnu::noinline]] inline Lanes register_lanes(const char* call, uint32_t per_repeat, int64_t repeats) {
    const VectorState& state = core().vector;
    if (state.counter_mode) return first_lanes(call, per_repeat, static_cast<int64_t>(state.mask[0]));
    if (repeats < 0) fault(call, "the repeat count is %" PRId64, repeats);
    const uint64_t low = state.mask[0] & low_bits(per_repeat);
    const uint64_t high = per_repeat > 64 ? state.mask[1] : 0;
    const uint64_t effective = (low | high) != 0 ? repeats : 0;
    return {call, per_repeat, effective, effective * per_repeat, {low, high}};
}

// The count form. It goes through counter mode on the device, and leaves the default mask behind.
[[gnu::noinline]] inline Lanes counted_lanes(const char* call, uint32_t per_repeat, int64_t count,
                                             bool sets_mask = true) {
    if (!sets_mask) return register_lanes(call, per_repeat, 1);
    restore_default_mask();
    return first_lanes(call, per_repeat, count);
}

// The mask forms. Their mask stays in the register for later calls.
[[gnu::noinline]] inline Lanes masked_lanes(const char* call, uint32_t per_repeat, MaskArgument mask,
                                            int64_t repeats, bool sets_mask = true) {
    if (sets_mask) {
        if (core().vector.counter_mode) {
            set_mask(0, mask.bits != nullptr ? mask.bits[0] : mask.length);
        } else if (mask.bits != nullptr) {
            // With 64 lanes or fewer, the array may have a single word.
            set_mask(per_repeat > 64 ? mask.bits[1] : 0, mask.bits[0]);
        } else {
            set_mask_length(mask.length);
        }
    }
    return register_lanes(call, per_repeat, repeats);
}

}  // namespace msdump_sim

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};
inline constexpr uint64_t FULL_MASK = ~0ULL;

inline void SetMaskCount() { msdump_sim::core().vector.counter_mode = true; }
inline void SetMaskNorm() { msdump_sim::core().vector.counter_mode = false; }
inline void ResetMask() { msdump_sim::set_mask(FULL_MASK, FULL_MASK); }

template <typename Element, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    msdump_sim::set_mask(high, low);
}

template <typename Element, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
    if (length < 0) msdump_sim::fault("SetVectorMask", "the length is %" PRId32, length);
    if (kMode == MaskMode::COUNTER) {
        msdump_sim::set_mask(0, length);
    } else {
        msdump_sim::set_mask_length(length);
    }
}

}  // namespace AscendC

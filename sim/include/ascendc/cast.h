// Cast, for the pairs of types that the device converts.
#pragma once

#include "call_forms.h"
#include "rounding.h"

namespace AscendC {

// Tensors hold two of these in a byte, low half first. Only Cast reads or writes them.
struct int4b_t {
    uint8_t pair;
};

}  // namespace AscendC

using AscendC::int4b_t;

namespace msdump_sim {

// A set of RoundMode values, one bit each. It is empty if the device lacks the pair.
template <typename To, typename From>
constexpr unsigned cast_modes() {
    constexpr unsigned kNone = 0x01;
    constexpr unsigned kFive = 0x3e;
    constexpr unsigned kAll = 0x7f;
    if (std::is_same_v<From, float>) {
        if (std::is_same_v<To, half>) return kAll;
        if (is_one_of<To, bfloat16_t, float, int16_t, int32_t, int64_t>) return kFive;
    } else if (is_one_of<From, half, bfloat16_t>) {
        if (std::is_same_v<To, float>) return kNone;
        if (std::is_same_v<To, int32_t>) return kFive;
        if (std::is_same_v<From, half> && std::is_same_v<To, int16_t>) return kFive;
        if (std::is_same_v<From, half> && is_one_of<To, int4b_t, int8_t, uint8_t>) return kNone | kFive;
    } else if (is_one_of<From, int4b_t, int8_t, uint8_t>) {
        if (std::is_same_v<To, half>) return kNone;
    } else if (std::is_same_v<From, int16_t>) {
        if (std::is_same_v<To, half>) return kNone | kFive;
        if (std::is_same_v<To, float>) return kNone;
    } else if (std::is_same_v<From, int32_t>) {
        if (std::is_same_v<To, half>) return kAll;
        if (std::is_same_v<To, float>) return kNone | kFive;
        if (is_one_of<To, int16_t, int64_t>) return kNone;
    } else if (std::is_same_v<From, int64_t>) {
        if (std::is_same_v<To, float>) return kFive;
        if (std::is_same_v<To, int32_t>) return kNone;
    }
    return 0;
}

// Shows the loop each 4-bit lane as an int8_t.
template <>
class Operand<int4b_t> {
public:
    using Lane = int8_t;

    template <typename Tensor>
    Operand(const Lanes& lanes, const Tensor& tensor, Strides strides)
        : bytes_(lanes, address_of(tensor), 4, strides) {}

    const int8_t* load(uint64_t repeat) {
        const auto* pairs = static_cast<const uint8_t*>(bytes_.load(repeat, pairs_));
        for (uint32_t lane = 0; lane < kMaxLanes; ++lane) {
            values_[lane] = static_cast<int8_t>(((pairs[lane / 2] >> lane % 2 * 4 & 0xf) ^ 8) - 8);
        }
        return values_;
    }

    void store(uint64_t repeat, const int8_t* values) {
        const auto nibble = [](int value) { return (value > 7 ? 7 : value < -8 ? -8 : value) & 0xf; };
        for (size_t pair = 0; pair < kMaxLanes / 2; ++pair) {
            pairs_[pair] = nibble(values[2 * pair]) | nibble(values[2 * pair + 1]) << 4;
        }
        bytes_.store(repeat, pairs_);
    }

    OperandBytes* bytes() { return &bytes_; }

private:
    OperandBytes bytes_;
    uint8_t pairs_[kMaxLanes / 2] = {};
    int8_t values_[kMaxLanes] = {};
};

template <typename To, typename From>
struct Conversion {
    template <typename Value>
    To operator()(Value value) const {
        return convert<To>(value, mode);
    }

    RoundMode mode;
};

inline VectorForm vector_form(const Conversion<float, half>& /*conversion*/) {
    return {MSDUMP_VECTOR_CONVERT};
}

inline VectorForm vector_form(const Conversion<half, float>& conversion) {
    const bool is_nearest =
        conversion.mode == RoundMode::CAST_NONE || conversion.mode == RoundMode::CAST_RINT;
    return {is_nearest ? MSDUMP_VECTOR_CONVERT : MSDUMP_VECTOR_NONE};
}

template <typename To, typename From>
void cast_lanes(const Lanes& lanes, const OperandStrides& strides, const AscendC::LocalTensor<To>& dst,
                const AscendC::LocalTensor<From>& src, RoundMode mode) {
    constexpr unsigned kModes = cast_modes<To, From>();
    static_assert(kModes != 0, "Cast cannot convert between these two types on an Atlas A2");
    if ((kModes >> static_cast<unsigned>(mode) & 1U) == 0) {
        warn("rounding-mode", "Cast",
             "the device lacks this rounding mode for these two types, so its result may differ");
    }
    if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>) {
        if (!core().vector.has_deq_scale)
            fault("Cast", "int32_t to half needs a scale: call SetDeqScale first");
        const double scale = core().vector.deq_scale;
        map_tensors(
            lanes, strides, [scale](From value) { return convert<To>(value * scale, RoundMode::CAST_RINT); },
            dst, src);
    } else if constexpr (kModes != 0) {
        using Result = typename Operand<To>::Lane;
        map_tensors(lanes, strides, Conversion<Result, From>{mode}, dst, src);
    }
}

}  // namespace msdump_sim

namespace AscendC {

template <typename To, typename From, bool kSetsMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, int32_t count) {
    msdump_sim::cast_lanes(MSDUMP_COUNTED(Cast, To, From), {}, dst, src, mode);
}

template <typename To, typename From, bool kSetsMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
          msdump_sim::MaskArgument mask, uint8_t repeats, const UnaryRepeatParams& params) {
    msdump_sim::cast_lanes(MSDUMP_MASKED(Cast, To, From), params, dst, src, mode);
}

inline void SetDeqScale(half scale) {
    msdump_sim::core().vector.has_deq_scale = true;
    msdump_sim::core().vector.deq_scale = scale;
}

}  // namespace AscendC

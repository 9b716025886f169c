// Comparisons, which give one bit per lane, and Select, which consumes such bits.
#pragma once

#include "call_forms.h"
#include "float16.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace msdump_sim {

// One bit per lane, least significant first: in a tensor or, given none, in the compare register.
class BitOperand {
public:
    using Lane = bool;

    struct Bits {
        const uint8_t* bytes;
        bool operator[](size_t lane) const { return (bytes[lane / 8] >> lane % 8 & 1U) != 0; }
    };

    explicit BitOperand(const Lanes& lanes) : lanes_(lanes), in_register_(true) {}

    // Unless it `advances`, every repeat uses the same bits.
    BitOperand(const Lanes& lanes, const LocalAddress& address, bool advances = true)
        : lanes_(lanes), address_(address), repeat_bytes_(advances ? lanes.per_repeat / 8 : 0) {
        if (lanes.repeats != 0) address.aligned(lanes.call);
    }

    [[gnu::noinline]] Bits load(uint64_t repeat) const {
        if (in_register_) return {core().vector.compare_bits};
        return {
            address_.advanced(repeat * repeat_bytes_).readable(lanes_.call, (lanes_.end(repeat) + 7) / 8)};
    }

    [[gnu::noinline]] void store(uint64_t repeat, const bool* values) const {
        const uint32_t end = lanes_.end(repeat);
        uint8_t packed[kMaxLanes / 8] = {};
        for (uint32_t lane = 0; lane < end; ++lane)
            packed[lane / 8] |= (values[lane] && lanes_.is_on(lane)) << lane % 8;
        if (in_register_) {
            __builtin_memcpy(core().vector.compare_bits, packed, sizeof packed);
        } else {
            __builtin_memcpy(address_.advanced(repeat * repeat_bytes_).writable(lanes_.call, end / 8), packed,
                             end / 8);
        }
    }

private:
    const Lanes& lanes_;
    bool in_register_ = false;
    LocalAddress address_;
    uint64_t repeat_bytes_ = 0;
};

// A scalar in the place of a source tensor.
template <typename Element>
struct SameLanes {
    SameLanes load(uint64_t /*repeat*/) const { return *this; }
    Element operator[](size_t /*lane*/) const { return value; }

    Element value;
};

template <typename Element>
Operand<Element> second_source(const Lanes& lanes, const AscendC::LocalTensor<Element>& tensor,
                               Strides strides) {
    return {lanes, tensor, strides};
}

template <typename Element>
SameLanes<Element> second_source(const Lanes& /*lanes*/, Scalar<Element> scalar, Strides /*strides*/) {
    return {scalar};
}

// The count form of a comparison leaves out a last repeat that is not full.
inline Lanes whole_repeats(const char* call, uint32_t per_repeat, int32_t count) {
    const Lanes asked = counted_lanes(call, per_repeat, count);
    const uint64_t dropped = asked.total % per_repeat;
    if (dropped != 0) {
        warn(kDroppedTail, call,
             "the last %" PRIu64 " of %" PRId32
             " elements are not compared: the count rounds down to a multiple of %" PRIu32,
             dropped, count, per_repeat);
    }
    return first_lanes(call, per_repeat, static_cast<int64_t>(asked.total - dropped));
}

// Its mask forms compare every lane, whatever the mask.
inline Lanes unmasked(const Lanes& masked, uint8_t repeats) {
    return first_lanes(masked.call, masked.per_repeat, int64_t{repeats} * masked.per_repeat);
}

template <typename Element, typename Second>
void compare_lanes(const Lanes& lanes, const OperandStrides& strides, const LocalAddress* dst,
                   const AscendC::LocalTensor<Element>& src0, const Second& src1, AscendC::CMPMODE mode) {
    using AscendC::CMPMODE;
    MSDUMP_REQUIRE_TYPES(Compare, Element, half, float, int32_t);
    if (std::is_integral_v<Element> && mode != CMPMODE::EQ)
        fault(lanes.call, "int32_t can be compared only with CMPMODE::EQ");
    // NE is the opposite of EQ, which makes it the one mode that a NaN satisfies.
    const bool if_less = mode == CMPMODE::LT || mode == CMPMODE::LE;
    const bool if_greater = mode == CMPMODE::GT || mode == CMPMODE::GE;
    const bool if_equal = mode != CMPMODE::LT && mode != CMPMODE::GT;
    const bool inverted = mode == CMPMODE::NE;
    const auto holds = [=](Element left, Element right) {
        return ((if_less & (left < right)) | (if_greater & (left > right)) | (if_equal & (left == right))) !=
               inverted;
    };
    map_lanes(lanes, holds, dst != nullptr ? BitOperand(lanes, *dst) : BitOperand(lanes),
              Operand(lanes, src0, strides.src0), second_source<Element>(lanes, src1, strides.src1));
}

template <typename Element, typename Second>
void select_lanes(const Lanes& lanes, const OperandStrides& strides, const AscendC::LocalTensor<Element>& dst,
                  const LocalAddress* bits, const AscendC::LocalTensor<Element>& src0, const Second& src1,
                  AscendC::SELMODE mode) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Select, Element);
    const bool advances = mode != AscendC::SELMODE::VSEL_CMPMASK_SPR;
    const auto pick = [](bool first, Element left, Element right) { return first ? left : right; };
    map_lanes(lanes, pick, Operand(lanes, dst, strides.dst),
              bits != nullptr ? BitOperand(lanes, *bits, advances) : BitOperand(lanes),
              Operand(lanes, src0, strides.src0), second_source<Element>(lanes, src1, strides.src1));
}

}  // namespace msdump_sim

namespace AscendC {

#define MSDUMP_COMPARE(Name, Second, Params)                                                               \
    template <typename Element, typename Bits>                                                             \
    void Name(const LocalTensor<Bits>& dst, const LocalTensor<Element>& src0, const Second& src1,          \
              CMPMODE mode, int32_t count) {                                                               \
        const auto lanes = msdump_sim::whole_repeats(#Name, msdump_sim::lanes_per_repeat<Element>, count); \
        msdump_sim::compare_lanes(lanes, {}, &address_of(dst), src0, src1, mode);                          \
    }                                                                                                      \
    template <typename Element, typename Bits, bool kSetsMask = true>                                      \
    void Name(const LocalTensor<Bits>& dst, const LocalTensor<Element>& src0, const Second& src1,          \
              CMPMODE mode, msdump_sim::MaskArgument mask, uint8_t repeats, const Params& params) {        \
        const auto lanes = msdump_sim::unmasked(MSDUMP_MASKED(Name, Element), repeats);                    \
        msdump_sim::compare_lanes(lanes, params, &address_of(dst), src0, src1, mode);                      \
    }

#define MSDUMP_SELECT(Second)                                                                                \
    template <typename Element, typename Bits, bool kSetsMask = true>                                        \
    void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits,                              \
                const LocalTensor<Element>& src0, const Second& src1, SELMODE mode, int32_t count) {         \
        msdump_sim::select_lanes(MSDUMP_COUNTED(Select, Element), {}, dst, &address_of(bits), src0, src1,    \
                                 mode);                                                                      \
    }                                                                                                        \
    template <typename Element, typename Bits, bool kSetsMask = true>                                        \
    void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits,                              \
                const LocalTensor<Element>& src0, const Second& src1, SELMODE mode,                          \
                msdump_sim::MaskArgument mask, uint8_t repeats, const BinaryRepeatParams& params) {          \
        msdump_sim::select_lanes(MSDUMP_MASKED(Select, Element), params, dst, &address_of(bits), src0, src1, \
                                 mode);                                                                      \
    }

MSDUMP_COMPARE(Compare, LocalTensor<Element>, BinaryRepeatParams)
MSDUMP_COMPARE(CompareScalar, msdump_sim::Scalar<Element>, UnaryRepeatParams)
MSDUMP_COMPARE(Compares, msdump_sim::Scalar<Element>, UnaryRepeatParams)
MSDUMP_SELECT(LocalTensor<Element>)
MSDUMP_SELECT(msdump_sim::Scalar<Element>)

#undef MSDUMP_SELECT
#undef MSDUMP_COMPARE

// Compares one repeat into the compare register.
template <typename Element, bool kSetsMask = true>
void Compare(const LocalTensor<Element>& src0, const LocalTensor<Element>& src1, CMPMODE mode,
             msdump_sim::MaskArgument mask, const BinaryRepeatParams& params) {
    constexpr int repeats = 1;
    msdump_sim::compare_lanes(MSDUMP_MASKED(Compare, Element), params, nullptr, src0, src1, mode);
}

template <typename Element>
void GetCmpMask(const LocalTensor<Element>& dst) {
    const auto& bits = msdump_sim::core().vector.compare_bits;
    __builtin_memcpy(address_of(dst).writable("GetCmpMask", sizeof bits), bits, sizeof bits);
}

template <typename Element>
void SetCmpMask(const LocalTensor<Element>& src) {
    auto& bits = msdump_sim::core().vector.compare_bits;
    __builtin_memcpy(bits, address_of(src).readable("SetCmpMask", sizeof bits), sizeof bits);
}

// The compare register holds the bits in VSEL_CMPMASK_SPR mode, and otherwise their address.
template <typename Element, SELMODE kMode>
void Select(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,
            const LocalTensor<Element>& src1, uint8_t repeats, const BinaryRepeatParams& params) {
    const auto lanes = msdump_sim::register_lanes("Select", msdump_sim::lanes_per_repeat<Element>, repeats);
    if constexpr (kMode == SELMODE::VSEL_CMPMASK_SPR) {
        msdump_sim::select_lanes(lanes, params, dst, nullptr, src0, src1, kMode);
    } else {
        uint32_t address = 0;
        __builtin_memcpy(&address, msdump_sim::core().vector.compare_bits, sizeof address);
        const msdump_sim::LocalAddress bits{
            msdump_sim::addressed_buffer("Select", address, (lanes.total + 7) / 8)};
        msdump_sim::select_lanes(lanes, params, dst, &bits, src0, src1, kMode);
    }
}

// The compare register holds the scalar.
template <typename Element, typename Bits>
void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits, const LocalTensor<Element>& src0,
            uint8_t repeats, const BinaryRepeatParams& params) {
    Element scalar;
    __builtin_memcpy(&scalar, msdump_sim::core().vector.compare_bits, sizeof scalar);
    Select<Element, Bits, false>(dst, bits, src0, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE, MASK_PLACEHOLDER,
                                 repeats, params);
}

}  // namespace AscendC

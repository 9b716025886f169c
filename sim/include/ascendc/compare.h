// Comparisons, which give one bit per lane, and Select, which consumes such bits.
#pragma once

#include "call_forms.h"
#include "modes.h"

namespace msdump_sim {

template <typename Element>
MSDUMP_INLINE Operand second_source(const AscendC::LocalTensor<Element>& tensor) {
    return operand(tensor);
}

template <typename Element>
MSDUMP_INLINE Operand second_source(Scalar<Element> scalar) {
    return value_operand(scalar);
}

template <typename Element, typename Second>
MSDUMP_INLINE void compare_lanes(const char* call, const LaneChoice& lanes, const OperandStrides& strides,
                                 const Operand& bits, const AscendC::LocalTensor<Element>& src0,
                                 const Second& src1, AscendC::CMPMODE mode) {
    MSDUMP_REQUIRE_TYPES(Compare, Element, half, float, int32_t);
    Operand second = second_source<Element>(src1);
    second.strides = strides.src1;
    issue({call,
           Operation::kCompare,
           lanes,
           bits,
           {operand(src0, strides.src0), second},
           static_cast<uint8_t>(mode)});
}

template <typename Element, typename Second>
MSDUMP_INLINE void select_lanes(const LaneChoice& lanes, const OperandStrides& strides,
                                const AscendC::LocalTensor<Element>& dst, const Address& bits,
                                const AscendC::LocalTensor<Element>& src0, const Second& src1,
                                AscendC::SELMODE mode) {
    MSDUMP_REQUIRE_16_OR_32_BITS(Select, Element);
    // In this mode every repeat uses the same bits.
    const Strides bit_strides{1, mode == AscendC::SELMODE::VSEL_CMPMASK_SPR ? 0 : Strides::kContiguous};
    Operand second = second_source<Element>(src1);
    second.strides = strides.src1;
    issue({"Select",
           Operation::kSelect,
           lanes,
           operand(dst, strides.dst),
           {{bits, Type::kBit, bit_strides}, operand(src0, strides.src0), second}});
}

MSDUMP_INLINE void copy_compare_bits(const char* call, const Address& to, const Address& from) {
    issue({call,
           Operation::kCopyRegister,
           {},
           {to, Type::kUint8},
           {{from, Type::kUint8}},
           0,
           0,
           {kSum - kCompareBits}});
}

MSDUMP_INLINE Operand compare_register() { return register_operand(kCompareBits, Type::kBit); }

}  // namespace msdump_sim

namespace AscendC {

#define MSDUMP_COMPARE(Name, Second, Params)                                                                \
    template <typename Element, typename Bits>                                                              \
    MSDUMP_CALL void Name(const LocalTensor<Bits>& dst, const LocalTensor<Element>& src0,                   \
                          const Second& src1, CMPMODE mode, int32_t count) {                                \
        msdump_sim::compare_lanes(#Name, msdump_sim::counted(count), {},                                    \
                                  msdump_sim::operand_as(msdump_sim::Type::kBit, dst), src0, src1, mode);   \
    }                                                                                                       \
    template <typename Element, typename Bits, bool kSetsMask = true>                                       \
    MSDUMP_CALL void Name(const LocalTensor<Bits>& dst, const LocalTensor<Element>& src0,                   \
                          const Second& src1, CMPMODE mode, MSDUMP_MASK_PARAMETERS, const Params& params) { \
        msdump_sim::compare_lanes(#Name, MSDUMP_MASKED, params,                                             \
                                  msdump_sim::operand_as(msdump_sim::Type::kBit, dst), src0, src1, mode);   \
    }

#define MSDUMP_SELECT(Second)                                                                     \
    template <typename Element, typename Bits, bool kSetsMask = true>                             \
    MSDUMP_CALL void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits,       \
                            const LocalTensor<Element>& src0, const Second& src1, SELMODE mode,   \
                            int32_t count) {                                                      \
        msdump_sim::select_lanes(MSDUMP_COUNTED, {}, dst, address_of(bits), src0, src1, mode);    \
    }                                                                                             \
    template <typename Element, typename Bits, bool kSetsMask = true>                             \
    MSDUMP_CALL void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits,       \
                            const LocalTensor<Element>& src0, const Second& src1, SELMODE mode,   \
                            MSDUMP_MASK_PARAMETERS, const BinaryRepeatParams& params) {           \
        msdump_sim::select_lanes(MSDUMP_MASKED, params, dst, address_of(bits), src0, src1, mode); \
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
MSDUMP_CALL void Compare(const LocalTensor<Element>& src0, const LocalTensor<Element>& src1, CMPMODE mode,
                         msdump_sim::MaskArgument mask, const BinaryRepeatParams& params) {
    msdump_sim::compare_lanes("Compare", msdump_sim::masked(mask, 1, kSetsMask), params,
                              msdump_sim::compare_register(), src0, src1, mode);
}

template <typename Element>
MSDUMP_CALL void GetCmpMask(const LocalTensor<Element>& dst) {
    msdump_sim::copy_compare_bits("GetCmpMask", address_of(dst), msdump_sim::compare_register().address);
}

template <typename Element>
MSDUMP_CALL void SetCmpMask(const LocalTensor<Element>& src) {
    msdump_sim::copy_compare_bits("SetCmpMask", msdump_sim::compare_register().address, address_of(src));
}

// The compare register holds the bits in VSEL_CMPMASK_SPR mode, and otherwise their address.
template <typename Element, SELMODE kMode>
MSDUMP_CALL void Select(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,
                        const LocalTensor<Element>& src1, msdump_sim::Narrow8 repeats,
                        const BinaryRepeatParams& params) {
    using namespace msdump_sim;
    Address bits = compare_register().address;
    if constexpr (kMode != SELMODE::VSEL_CMPMASK_SPR) {
        bits = placed_buffer("Select", load_register<uint32_t>("Select", kCompareBits, Access::kOperand), 0);
        bits.size = UINT32_MAX;
    }
    select_lanes(masked(MASK_PLACEHOLDER, repeats, false), params, dst, bits, src0, src1, kMode);
}

// The compare register holds the scalar.
template <typename Element, typename Bits>
MSDUMP_CALL void Select(const LocalTensor<Element>& dst, const LocalTensor<Bits>& bits,
                        const LocalTensor<Element>& src0, msdump_sim::Narrow8 repeats,
                        const BinaryRepeatParams& params) {
    using namespace msdump_sim;
    select_lanes(masked(MASK_PLACEHOLDER, repeats, false), params, dst, address_of(bits), src0,
                 load_register<Element>("Select", kCompareBits, Access::kOperand),
                 SELMODE::VSEL_TENSOR_SCALAR_MODE);
}

}  // namespace AscendC

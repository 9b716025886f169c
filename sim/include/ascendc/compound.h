// Arithmetic that ends with a cast, and the casts that scale their values.
#pragma once

#include "../msdump_sim/rearrangement_abi.h"
#include "cast.h"

namespace AscendC {

inline constexpr uint8_t VDEQ_TENSOR_SIZE = 16;

// One conversion for each lane of a data block.
struct VdeqInfo {
    VdeqInfo() = default;
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* are_signed) {
        for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
            vdeqScale[lane] = scales[lane];
            vdeqOffset[lane] = offsets[lane];
            vdeqSignMode[lane] = are_signed[lane];
        }
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

}  // namespace AscendC

namespace msdump_sim {

// The device ignores these bits of the register. Here they tell which form of SetDeqScale has filled it.
inline constexpr uint64_t kHoldsDeqWord = 1ULL << 63U;
inline constexpr uint64_t kHoldsDeqTable = 1ULL << 62U;

inline uint64_t deq_word(float scale, int16_t offset, bool is_signed) {
    return bits_as<uint32_t>(scale) |
           static_cast<uint64_t>(offset) % (1U << kDeqOffsetBits) << kDeqOffsetShift |
           uint64_t{is_signed} << kDeqSignShift;
}

template <bool kUsesTable, bool kToHighHalves, typename To, typename From>
MSDUMP_INLINE void cast_scaled(const char* call, const LaneChoice& lanes, const OperandStrides& strides,
                               const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src) {
    if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>) {
        cast_lanes(lanes, strides, dst, src, RoundMode::CAST_RINT, call);
    } else {
        static_assert(std::is_same_v<From, int16_t> && is_one_of<To, int8_t, uint8_t>,
                      "CastDequant takes only int32_t to half, and int16_t to int8_t or uint8_t");
        const auto word = load_register<uint64_t>(call, kDeqWord, Access::kOperand);
        if ((word & (kUsesTable ? kHoldsDeqTable : kHoldsDeqWord)) == 0) {
            fault(call, "isVecDeq is %s first",
                  kUsesTable ? "true: call SetDeqScale(tensor, VdeqInfo)"
                             : "false: call SetDeqScale(scale, offset, signMode)");
        }
        const Operand words = kUsesTable
                                  ? Operand{unified_address(static_cast<uint32_t>(word)), Type::kUint64}
                                  : value_operand(word);
        map_lanes(call, kCastToHalfBlocks, lanes, strides, operand(dst), operand(src), words, kToHighHalves);
    }
}

template <typename To, typename From>
inline constexpr bool can_rectify_and_cast = (is_one_of<From, half, int16_t> && std::is_same_v<To, int8_t>) ||
                                             (std::is_same_v<From, float> && std::is_same_v<To, half>);

}  // namespace msdump_sim

namespace AscendC {

MSDUMP_CALL void SetDeqScale(float scale, int16_t offset, bool is_signed) {
    using namespace msdump_sim;
    store_register("SetDeqScale", kDeqWord, deq_word(scale, offset, is_signed) | kHoldsDeqWord);
}

template <typename Word>
MSDUMP_CALL void SetDeqScale(const LocalTensor<Word>& table, const VdeqInfo& info) {
    MSDUMP_REQUIRE_TYPES(SetDeqScale, Word, uint64_t, int64_t);
    using namespace msdump_sim;
    for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane)
        table.SetValue(lane, deq_word(info.vdeqScale[lane], info.vdeqOffset[lane], info.vdeqSignMode[lane]));
    store_register("SetDeqScale", kDeqWord, address_of(table).at | kHoldsDeqTable);
}

#define MSDUMP_CAST_SCALED(Name)                                                                             \
    template <typename To, typename From, bool kUsesTable = true, bool kToHighHalves = true>                 \
    MSDUMP_CALL void Name(const LocalTensor<To>& dst, const LocalTensor<From>& src, int32_t count) {         \
        msdump_sim::cast_scaled<kUsesTable, kToHighHalves>(#Name, msdump_sim::counted(count), {}, dst, src); \
    }                                                                                                        \
    template <typename To, typename From, bool kSetsMask = true, bool kUsesTable = true,                     \
              bool kToHighHalves = true>                                                                     \
    MSDUMP_CALL void Name(const LocalTensor<To>& dst, const LocalTensor<From>& src, MSDUMP_MASK_PARAMETERS,  \
                          const UnaryRepeatParams& params) {                                                 \
        msdump_sim::cast_scaled<kUsesTable, kToHighHalves>(#Name, MSDUMP_MASKED, params, dst, src);          \
    }

MSDUMP_CAST_SCALED(CastDequant)
MSDUMP_CAST_SCALED(CastDeq)

#define MSDUMP_MAP_AND_CAST(Name, operation, lanes, strides, types, ...)                                 \
    static_assert(__VA_ARGS__, #Name " takes only " types);                                              \
    MSDUMP_MAP(Name, operation, lanes, strides, msdump_sim::operand(src0), msdump_sim::operand(src1), 0, \
               msdump_sim::kSaturatesFloats ? msdump_sim::kSaturates : 0)

#define MSDUMP_COMPOUND(Name, operation, ...)                                        \
    template <typename To, typename From, bool kSetsMask = true>                     \
    MSDUMP_CALL void Name(const LocalTensor<To>& dst, const LocalTensor<From>& src0, \
                          const LocalTensor<From>& src1, int32_t count) {            \
        MSDUMP_MAP_AND_CAST(Name, operation, MSDUMP_COUNTED, {}, __VA_ARGS__);       \
    }                                                                                \
    template <typename To, typename From, bool kSetsMask = true>                     \
    MSDUMP_CALL void Name(const LocalTensor<To>& dst, const LocalTensor<From>& src0, \
                          const LocalTensor<From>& src1, MSDUMP_MASK_PARAMETERS,     \
                          const BinaryRepeatParams& params) {                        \
        MSDUMP_MAP_AND_CAST(Name, operation, MSDUMP_MASKED, params, __VA_ARGS__);    \
    }

MSDUMP_COMPOUND(AddReluCast, kAddRectify, "half or int16_t to int8_t, and float to half",
                msdump_sim::can_rectify_and_cast<To, From>)
MSDUMP_COMPOUND(SubReluCast, kSubtractRectify, "half or int16_t to int8_t, and float to half",
                msdump_sim::can_rectify_and_cast<To, From>)
MSDUMP_COMPOUND(MulCast, kMultiply, "half to int8_t or uint8_t",
                (std::is_same_v<From, half> && msdump_sim::is_one_of<To, int8_t, uint8_t>))
MSDUMP_COMPOUND(AddDeqRelu, kAddRectify, "int32_t to half",
                (std::is_same_v<From, int32_t> && std::is_same_v<To, half>))

#undef MSDUMP_COMPOUND
#undef MSDUMP_MAP_AND_CAST
#undef MSDUMP_CAST_SCALED

template <bool kSetsMask>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                const LocalTensor<int32_t>& src1, MSDUMP_MASK_PARAMETERS, const BinaryRepeatParams& params) {
    AddDeqRelu<half, int32_t, kSetsMask>(dst, src0, src1, mask, repeats, params);
}

}  // namespace AscendC

// The built-ins that compute lane by lane, and those that reduce.
#pragma once

#include "../arithmetic.h"
#include "../reduce.h"
#include "pointers.h"

namespace msdump_builtins {

#define MSDUMP_RAW_UNARY(name, operation, ...)                                                            \
    template <typename Element, typename... Numbers>                                                      \
    MSDUMP_CALL void name(Element* dst, const Element* src, Numbers... numbers) {                         \
        MSDUMP_REQUIRE_TYPES(name, Element, __VA_ARGS__);                                                 \
        using namespace msdump_sim;                                                                       \
        map_repeats(#name, Operation::operation, repeats_for<1>(numbers...), pointed(dst), pointed(src)); \
    }

#define MSDUMP_RAW_BINARY(name, operation, ...)                                                           \
    template <typename Element, typename... Numbers>                                                      \
    MSDUMP_CALL void name(Element* dst, const Element* src0, const Element* src1, Numbers... numbers) {   \
        MSDUMP_REQUIRE_TYPES(name, Element, __VA_ARGS__);                                                 \
        using namespace msdump_sim;                                                                       \
        map_repeats(#name, Operation::operation, repeats_for<2>(numbers...), pointed(dst), pointed(src0), \
                    pointed(src1));                                                                       \
    }

#define MSDUMP_RAW_WITH_SCALAR(name, operation, ...)                                                     \
    template <typename Element, typename... Numbers>                                                     \
    MSDUMP_CALL void name(Element* dst, const Element* src, msdump_sim::Scalar<Element> scalar,          \
                          Numbers... numbers) {                                                          \
        MSDUMP_REQUIRE_TYPES(name, Element, __VA_ARGS__);                                                \
        using namespace msdump_sim;                                                                      \
        map_repeats(#name, Operation::operation, repeats_for<1>(numbers...), pointed(dst), pointed(src), \
                    value_operand(scalar));                                                              \
    }

#define MSDUMP_RAW_ACCUMULATING(name, operation, Second, second, sources)                                    \
    template <typename Result, typename Element, typename... Numbers>                                        \
    MSDUMP_CALL void name(Result* dst, const Element* src0, Second src1, Numbers... numbers) {               \
        using namespace msdump_sim;                                                                          \
        static_assert(can_accumulate<Result, Element>, #name " takes only half, float, or half into float"); \
        const Repeats repeats = repeats_for<sources>(numbers...);                                            \
        accumulate(#name, Operation::operation, repeats.lanes, repeats.strides, pointed(dst), pointed(src0), \
                   second(src1));                                                                            \
    }

MSDUMP_RAW_UNARY(vabs, kAbsolute, half, float)
MSDUMP_RAW_UNARY(vrelu, kRectify, half, float, int32_t)
MSDUMP_RAW_UNARY(vexp, kExponential, half, float)
MSDUMP_RAW_UNARY(vln, kLogarithm, half, float)
MSDUMP_RAW_UNARY(vsqrt, kSquareRoot, half, float)
MSDUMP_RAW_UNARY(vrsqrt, kReciprocalRoot, half, float)
MSDUMP_RAW_UNARY(vrec, kReciprocal, half, float)
MSDUMP_RAW_UNARY(vnot, kNot, int16_t, uint16_t)
MSDUMP_RAW_BINARY(vadd, kAdd, half, float, int16_t, int32_t)
MSDUMP_RAW_BINARY(vsub, kSubtract, half, float, int16_t, int32_t)
MSDUMP_RAW_BINARY(vmul, kMultiply, half, float, int16_t, int32_t)
MSDUMP_RAW_BINARY(vdiv, kDivide, half, float)
MSDUMP_RAW_BINARY(vmax, kMaximum, half, float, int16_t, int32_t)
MSDUMP_RAW_BINARY(vmin, kMinimum, half, float, int16_t, int32_t)
MSDUMP_RAW_BINARY(vaddrelu, kAddRectify, half, float, int16_t)
MSDUMP_RAW_BINARY(vsubrelu, kSubtractRectify, half, float, int16_t)
MSDUMP_RAW_BINARY(vand, kAnd, int16_t, uint16_t)
MSDUMP_RAW_BINARY(vor, kOr, int16_t, uint16_t)
MSDUMP_RAW_WITH_SCALAR(vadds, kAdd, half, float, int16_t, int32_t)
MSDUMP_RAW_WITH_SCALAR(vmuls, kMultiply, half, float, int16_t, int32_t)
MSDUMP_RAW_WITH_SCALAR(vmaxs, kMaximum, half, float, int16_t, int32_t)
MSDUMP_RAW_WITH_SCALAR(vmins, kMinimum, half, float, int16_t, int32_t)
MSDUMP_RAW_WITH_SCALAR(vlrelu, kLeakyRectify, half, float)
MSDUMP_RAW_WITH_SCALAR(vshl, kShiftLeft, int16_t, uint16_t, int32_t, uint32_t)
MSDUMP_RAW_ACCUMULATING(vmla, kAddProduct, const Element*, pointed, 2)
MSDUMP_RAW_ACCUMULATING(vmadd, kScaleAndAdd, const Element*, pointed, 2)
MSDUMP_RAW_ACCUMULATING(vmaddrelu, kScaleAddRectify, const Element*, pointed, 2)
MSDUMP_RAW_ACCUMULATING(vaxpy, kAddProduct, msdump_sim::Scalar<Element>, value_operand, 1)

#undef MSDUMP_RAW_ACCUMULATING
#undef MSDUMP_RAW_WITH_SCALAR
#undef MSDUMP_RAW_BINARY
#undef MSDUMP_RAW_UNARY

template <typename Element>
MSDUMP_CALL void vshr(Element* dst, const Element* src, msdump_sim::Scalar<Element> places,
                      msdump_sim::Narrow8 repeats, msdump_sim::Narrow16 dst_block,
                      msdump_sim::Narrow16 src_block, msdump_sim::Narrow16 dst_repeat,
                      msdump_sim::Narrow16 src_repeat, bool rounds) {
    MSDUMP_REQUIRE_TYPES(vshr, Element, int16_t, uint16_t, int32_t, uint32_t);
    using namespace msdump_sim;
    const bool is_rounded = rounds && std::is_signed_v<Element> && places != 0;
    map_repeats("vshr", is_rounded ? Operation::kShiftRightRounded : Operation::kShiftRight,
                {repeats, dst_block, src_block, dst_repeat, src_repeat}, pointed(dst), pointed(src),
                value_operand(places));
}

template <typename Element, typename... Numbers>
MSDUMP_CALL void vector_dup(Element* dst, msdump_sim::Scalar<Element> scalar, Numbers... numbers) {
    MSDUMP_REQUIRE_16_OR_32_BITS(vector_dup, Element);
    using namespace msdump_sim;
    map_repeats("vector_dup", Operation::kMove, repeats_for<1>(numbers...), pointed(dst),
                value_operand(scalar));
}

template <typename Element, typename... Numbers>
MSDUMP_CALL void vcopy(Element* dst, const Element* src, Numbers... numbers) {
    MSDUMP_REQUIRE_16_OR_32_BITS(vcopy, Element);
    using namespace msdump_sim;
    map_repeats("vcopy", Operation::kMove, repeats_for<1>(numbers...), pointed(dst), pointed(src), {}, 0,
                kCountsPerRepeat);
}

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define MSDUMP_RAW_REDUCTION(name, type, group, order, ...)                                   \
    template <typename Element>                                                               \
    MSDUMP_CALL void name(Element* dst, const Element* src, msdump_sim::Narrow8 repeats,      \
                          msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride, \
                          msdump_sim::Narrow16 repeat_stride, ##__VA_ARGS__) {                \
        using namespace msdump_sim;                                                           \
        reduce_groups(#name, ReduceType::type, {LaneChoice::Form::kRegister, repeats}, group, \
                      local_at<Element>(dst), local_at<Element>(src), dst_stride,             \
                      {block_stride, repeat_stride}, static_cast<ReduceOrder>(order));        \
    }

MSDUMP_RAW_REDUCTION(vcmax, MAX, lanes_per_repeat<Element>, order, Order_t order)
MSDUMP_RAW_REDUCTION(vcmin, MIN, lanes_per_repeat<Element>, order, Order_t order)
MSDUMP_RAW_REDUCTION(vcadd, SUM, lanes_per_repeat<Element>, ONLY_VALUE)
MSDUMP_RAW_REDUCTION(vcgmax, MAX, kDataBlockBytes / sizeof(Element), ONLY_VALUE)
MSDUMP_RAW_REDUCTION(vcgmin, MIN, kDataBlockBytes / sizeof(Element), ONLY_VALUE)
MSDUMP_RAW_REDUCTION(vcgadd, SUM, kDataBlockBytes / sizeof(Element), ONLY_VALUE)
MSDUMP_RAW_REDUCTION(vcpadd, SUM, 2, ONLY_VALUE)

#undef MSDUMP_RAW_REDUCTION

// With `accumulates`, the sum of all repeats goes only to the register that get_acc_val reads.
template <typename Element>
MSDUMP_CALL void vcadd(Element* dst, const Element* src, msdump_sim::Narrow8 repeats,
                       msdump_sim::Narrow16 dst_stride, msdump_sim::Narrow16 block_stride,
                       msdump_sim::Narrow16 repeat_stride, bool accumulates) {
    using namespace msdump_sim;
    if (!accumulates) return vcadd(dst, src, repeats, dst_stride, block_stride, repeat_stride);
    issue({"vcadd",
           Operation::kReduceInTurn,
           {LaneChoice::Form::kRegister, repeats},
           {{}, type_of<Element>},
           {pointed(src, {block_stride, repeat_stride})},
           static_cast<uint8_t>(ReduceType::SUM)});
}

}  // namespace msdump_builtins

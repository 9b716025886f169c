// Element-wise arithmetic. Each call takes only the types that the device does, bfloat16_t never among them.
#pragma once

#include "call_forms.h"
#include "float16.h"

namespace msdump_sim {

// Integers become unsigned so that overflow wraps, instead of being undefined.
template <typename Element>
auto widen(Element value) {
    return static_cast<std::conditional_t<std::is_integral_v<Element>, uint32_t, float>>(value);
}

// One object per operation, shared by all its call forms.
namespace lane {
inline constexpr auto add = [](auto left, auto right) { return widen(left) + widen(right); };
inline constexpr auto subtract = [](auto left, auto right) { return widen(left) - widen(right); };
inline constexpr auto multiply = [](auto left, auto right) { return widen(left) * widen(right); };
inline constexpr auto divide = [](auto left, auto right) { return widen(left) / widen(right); };
inline constexpr auto is_nan = [](auto value) { return __builtin_isnan(static_cast<float>(value)) != 0; };
inline constexpr auto maximum = [](auto left, auto right) {
    return left > right || is_nan(left) ? left : right;
};
inline constexpr auto minimum = [](auto left, auto right) {
    return left < right || is_nan(left) ? left : right;
};
inline constexpr auto absolute = [](auto value) { return __builtin_fabsf(value); };
inline constexpr auto rectify = [](auto value) { return maximum(value, decltype(value){0}); };
inline constexpr auto leaky_rectify = [](auto value, auto slope) {
    return value < 0 ? value * slope : value;
};
inline constexpr auto add_rectify = [](auto left, auto right) {
    return rectify(static_cast<decltype(left)>(add(left, right)));
};
inline constexpr auto subtract_rectify = [](auto left, auto right) {
    return rectify(static_cast<decltype(left)>(subtract(left, right)));
};
// Only the float builtins are safe: a kernel's entry may be called `exp` or `sqrt`.
inline constexpr auto exponential = [](auto value) { return __builtin_expf(value); };
inline constexpr auto logarithm = [](auto value) { return __builtin_logf(value); };
inline constexpr auto square_root = [](auto value) { return __builtin_sqrtf(value); };
inline constexpr auto reciprocal = [](auto value) { return 1 / widen(value); };
inline constexpr auto reciprocal_root = [](auto value) { return 1 / __builtin_sqrtf(value); };
// These take the destination's old value first.
inline constexpr auto add_product = [](auto old, auto left, auto right) {
    return widen(old) + multiply(left, right);
};
inline constexpr auto scale_and_add = [](auto old, auto left, auto right) {
    return multiply(old, left) + widen(right);
};
inline constexpr auto scale_add_rectify = [](auto old, auto left, auto right) {
    return rectify(scale_and_add(old, left, right));
};

inline VectorForm vector_form(decltype(add)& /*operation*/) { return {MSDUMP_VECTOR_ADD}; }
inline VectorForm vector_form(decltype(subtract)& /*operation*/) { return {MSDUMP_VECTOR_SUBTRACT}; }
inline VectorForm vector_form(decltype(multiply)& /*operation*/) { return {MSDUMP_VECTOR_MULTIPLY}; }
inline VectorForm vector_form(decltype(divide)& /*operation*/) { return {MSDUMP_VECTOR_DIVIDE}; }
inline VectorForm vector_form(decltype(maximum)& /*operation*/) { return {MSDUMP_VECTOR_MAXIMUM}; }
inline VectorForm vector_form(decltype(minimum)& /*operation*/) { return {MSDUMP_VECTOR_MINIMUM}; }
inline VectorForm vector_form(decltype(absolute)& /*operation*/) { return {MSDUMP_VECTOR_ABSOLUTE}; }
inline VectorForm vector_form(decltype(rectify)& /*operation*/) { return {MSDUMP_VECTOR_RECTIFY}; }
inline VectorForm vector_form(decltype(square_root)& /*operation*/) { return {MSDUMP_VECTOR_SQUARE_ROOT}; }
inline VectorForm vector_form(decltype(reciprocal)& /*operation*/) { return {MSDUMP_VECTOR_RECIPROCAL}; }
}  // namespace lane

template <typename Result, typename Source>
inline constexpr bool can_accumulate = is_one_of<Source, half, float> && is_one_of<Result, Source, float>;

template <typename Operation, typename Result, typename Source>
void accumulate(const Lanes& lanes, const OperandStrides& strides, Operation operation,
                const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Source>& src0,
                const AscendC::LocalTensor<Source>& src1) {
    Operand sums(lanes, dst, strides.dst);
    map_operands<Source>(lanes, operation, sums, sums, Operand(lanes, src0, strides.src0),
                         Operand(lanes, src1, strides.src1));
}

template <typename Result, typename Source>
void accumulate_scaled(const Lanes& lanes, const OperandStrides& strides,
                       const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Source>& src,
                       Source scalar) {
    static_assert(can_accumulate<Result, Source>, "Axpy takes only half, float, or half into float");
    Operand sums(lanes, dst, strides.dst);
    const auto operation = [scalar](Result old, Source value) {
        return lane::add_product(old, value, scalar);
    };
    map_operands<Source>(lanes, operation, sums, sums, Operand(lanes, src, strides.src0));
}

}  // namespace msdump_sim

namespace AscendC {

MSDUMP_BINARY(Add, add, half, float, int16_t, int32_t)
MSDUMP_BINARY(Sub, subtract, half, float, int16_t, int32_t)
MSDUMP_BINARY(Mul, multiply, half, float, int16_t, int32_t)
MSDUMP_BINARY(Div, divide, half, float)
MSDUMP_BINARY(Max, maximum, half, float, int16_t, int32_t)
MSDUMP_BINARY(Min, minimum, half, float, int16_t, int32_t)
MSDUMP_BINARY(AddRelu, add_rectify, half, float, int16_t)
MSDUMP_BINARY(SubRelu, subtract_rectify, half, float, int16_t)
MSDUMP_WITH_SCALAR(Adds, add, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Muls, multiply, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Maxs, maximum, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Mins, minimum, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(LeakyRelu, leaky_rectify, half, float)
MSDUMP_UNARY(Abs, absolute, half, float)
MSDUMP_UNARY(Relu, rectify, half, float, int32_t)
MSDUMP_UNARY(Exp, exponential, half, float)
MSDUMP_UNARY(Ln, logarithm, half, float)
MSDUMP_UNARY(Sqrt, square_root, half, float)
MSDUMP_UNARY(Rsqrt, reciprocal_root, half, float)
MSDUMP_UNARY(Reciprocal, reciprocal, half, float)

template <typename Result, typename Source, bool kSetsMask = true>
void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src, msdump_sim::Scalar<Source> scalar,
          int32_t count) {
    msdump_sim::accumulate_scaled(MSDUMP_COUNTED(Axpy, Result), {}, dst, src, scalar);
}

template <typename Result, typename Source, bool kSetsMask = true>
void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src, msdump_sim::Scalar<Source> scalar,
          msdump_sim::MaskArgument mask, uint8_t repeats, const UnaryRepeatParams& params) {
    msdump_sim::accumulate_scaled(MSDUMP_MASKED(Axpy, Result), params, dst, src, scalar);
}

// The library's version, whose scratch buffer is not needed here.
template <typename Result, typename Source, bool kReusesSource = false>
void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src, msdump_sim::Scalar<Source> scalar,
          const LocalTensor<uint8_t>& /*scratch*/, int32_t count) {
    Axpy(dst, src, scalar, count);
}

template <typename Result, typename Source, bool kSetsMask = true>
void MulAddDst(const LocalTensor<Result>& dst, const LocalTensor<Source>& src0,
               const LocalTensor<Source>& src1, int32_t count) {
    static_assert(msdump_sim::can_accumulate<Result, Source>,
                  "MulAddDst takes only half, float, or half into float");
    msdump_sim::accumulate(MSDUMP_COUNTED(MulAddDst, Result), {}, msdump_sim::lane::add_product, dst, src0,
                           src1);
}

template <typename Result, typename Source, bool kSetsMask = true>
void MulAddDst(const LocalTensor<Result>& dst, const LocalTensor<Source>& src0,
               const LocalTensor<Source>& src1, msdump_sim::MaskArgument mask, uint8_t repeats,
               const BinaryRepeatParams& params) {
    static_assert(msdump_sim::can_accumulate<Result, Source>,
                  "MulAddDst takes only half, float, or half into float");
    msdump_sim::accumulate(MSDUMP_MASKED(MulAddDst, Result), params, msdump_sim::lane::add_product, dst, src0,
                           src1);
}

#define MSDUMP_ACCUMULATING(Name, operation)                                                                 \
    template <typename Element, bool kSetsMask = true>                                                       \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                             \
              const LocalTensor<Element>& src1, int32_t count) {                                             \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                                    \
        msdump_sim::accumulate(MSDUMP_COUNTED(Name, Element), {}, msdump_sim::lane::operation, dst, src0,    \
                               src1);                                                                        \
    }                                                                                                        \
    template <typename Element, bool kSetsMask = true>                                                       \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                             \
              const LocalTensor<Element>& src1, msdump_sim::MaskArgument mask, uint8_t repeats,              \
              const BinaryRepeatParams& params) {                                                            \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                                    \
        msdump_sim::accumulate(MSDUMP_MASKED(Name, Element), params, msdump_sim::lane::operation, dst, src0, \
                               src1);                                                                        \
    }

MSDUMP_ACCUMULATING(FusedMulAdd, scale_and_add)
MSDUMP_ACCUMULATING(MulAddRelu, scale_add_rectify)
MSDUMP_ACCUMULATING(FusedMulAddRelu, scale_add_rectify)

#undef MSDUMP_ACCUMULATING

}  // namespace AscendC

// Element-wise arithmetic. Each call takes only the types that the device does, bfloat16_t never among them.
#pragma once

#include "call_forms.h"

namespace msdump_sim {

template <typename Result, typename Source>
inline constexpr bool can_accumulate = is_one_of<Source, half, float> && is_one_of<Result, Source, float>;

// An instruction whose first source is its result.
[[gnu::noinline]] MSDUMP_CALL void accumulate(const char* call, Operation operation, const LaneChoice& lanes,
                                              const OperandStrides& strides, const Operand& dst,
                                              const Operand& src0, const Operand& src1) {
    const Operand sums{dst.address, dst.type, strides.dst};
    issue({call,
           operation,
           lanes,
           sums,
           {sums, {src0.address, src0.type, strides.src0}, {src1.address, src1.type, strides.src1}}});
}

}  // namespace msdump_sim

namespace AscendC {

MSDUMP_BINARY(Add, kAdd, half, float, int16_t, int32_t)
MSDUMP_BINARY(Sub, kSubtract, half, float, int16_t, int32_t)
MSDUMP_BINARY(Mul, kMultiply, half, float, int16_t, int32_t)
MSDUMP_BINARY(Div, kDivide, half, float)
MSDUMP_BINARY(Max, kMaximum, half, float, int16_t, int32_t)
MSDUMP_BINARY(Min, kMinimum, half, float, int16_t, int32_t)
MSDUMP_BINARY(AddRelu, kAddRectify, half, float, int16_t)
MSDUMP_BINARY(SubRelu, kSubtractRectify, half, float, int16_t)
MSDUMP_WITH_SCALAR(Adds, kAdd, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Muls, kMultiply, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Maxs, kMaximum, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Mins, kMinimum, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(LeakyRelu, kLeakyRectify, half, float)
MSDUMP_UNARY(Abs, kAbsolute, half, float)
MSDUMP_UNARY(Relu, kRectify, half, float, int32_t)
MSDUMP_UNARY(Exp, kExponential, half, float)
MSDUMP_UNARY(Ln, kLogarithm, half, float)
MSDUMP_UNARY(Sqrt, kSquareRoot, half, float)
MSDUMP_UNARY(Rsqrt, kReciprocalRoot, half, float)
MSDUMP_UNARY(Reciprocal, kReciprocal, half, float)

// These two come with the Ascend 950, where the scalar may stand on either side. Template libraries use them.
#define MSDUMP_WITH_SCALAR_ON_EITHER_SIDE(Name, operation, ...)                                \
    MSDUMP_WITH_SCALAR(Name, operation, __VA_ARGS__)                                           \
    template <typename Element, bool kSetsMask = true>                                         \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar, \
                          const LocalTensor<Element>& src, int32_t count) {                    \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                      \
        MSDUMP_MAP(Name, operation, MSDUMP_COUNTED, {}, msdump_sim::value_operand(scalar),     \
                   msdump_sim::operand(src));                                                  \
    }

MSDUMP_WITH_SCALAR_ON_EITHER_SIDE(Subs, kSubtract, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR_ON_EITHER_SIDE(Divs, kDivide, half, float)

#undef MSDUMP_WITH_SCALAR_ON_EITHER_SIDE

#define MSDUMP_ACCUMULATE(Name, operation, lanes, strides, first, second)           \
    static_assert(msdump_sim::can_accumulate<Result, Source>,                       \
                  #Name " takes only half, float, or half into float");             \
    msdump_sim::accumulate(#Name, msdump_sim::Operation::operation, lanes, strides, \
                           msdump_sim::operand(dst), msdump_sim::operand(first), second)

template <typename Result, typename Source, bool kSetsMask = true>
MSDUMP_CALL void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src,
                      msdump_sim::Scalar<Source> scalar, int32_t count) {
    MSDUMP_ACCUMULATE(Axpy, kAddProduct, MSDUMP_COUNTED, {}, src, msdump_sim::value_operand(scalar));
}

template <typename Result, typename Source, bool kSetsMask = true>
MSDUMP_CALL void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src,
                      msdump_sim::Scalar<Source> scalar, MSDUMP_MASK_PARAMETERS,
                      const UnaryRepeatParams& params) {
    MSDUMP_ACCUMULATE(Axpy, kAddProduct, MSDUMP_MASKED, params, src, msdump_sim::value_operand(scalar));
}

// The library's version, whose scratch buffer is not needed here.
template <typename Result, typename Source, bool kReusesSource = false>
void Axpy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src, msdump_sim::Scalar<Source> scalar,
          const LocalTensor<uint8_t>& /*scratch*/, int32_t count) {
    msdump_sim::control("Axpy", msdump_sim::Control::kBarrier, msdump_sim::Pipe::kVector);
    Axpy(dst, src, scalar, count);
    msdump_sim::control("Axpy", msdump_sim::Control::kBarrier, msdump_sim::Pipe::kVector);
}

template <typename Result, typename Source, bool kSetsMask = true>
MSDUMP_CALL void MulAddDst(const LocalTensor<Result>& dst, const LocalTensor<Source>& src0,
                           const LocalTensor<Source>& src1, int32_t count) {
    MSDUMP_ACCUMULATE(MulAddDst, kAddProduct, MSDUMP_COUNTED, {}, src0, msdump_sim::operand(src1));
}

template <typename Result, typename Source, bool kSetsMask = true>
MSDUMP_CALL void MulAddDst(const LocalTensor<Result>& dst, const LocalTensor<Source>& src0,
                           const LocalTensor<Source>& src1, MSDUMP_MASK_PARAMETERS,
                           const BinaryRepeatParams& params) {
    MSDUMP_ACCUMULATE(MulAddDst, kAddProduct, MSDUMP_MASKED, params, src0, msdump_sim::operand(src1));
}

#define MSDUMP_ACCUMULATING(Name, operation)                                                   \
    template <typename Element, bool kSetsMask = true>                                         \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,   \
                          const LocalTensor<Element>& src1, int32_t count) {                   \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                      \
        msdump_sim::accumulate(#Name, msdump_sim::Operation::operation, MSDUMP_COUNTED, {},    \
                               msdump_sim::operand(dst), msdump_sim::operand(src0),            \
                               msdump_sim::operand(src1));                                     \
    }                                                                                          \
    template <typename Element, bool kSetsMask = true>                                         \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,   \
                          const LocalTensor<Element>& src1, MSDUMP_MASK_PARAMETERS,            \
                          const BinaryRepeatParams& params) {                                  \
        MSDUMP_REQUIRE_TYPES(Name, Element, half, float);                                      \
        msdump_sim::accumulate(#Name, msdump_sim::Operation::operation, MSDUMP_MASKED, params, \
                               msdump_sim::operand(dst), msdump_sim::operand(src0),            \
                               msdump_sim::operand(src1));                                     \
    }

MSDUMP_ACCUMULATING(FusedMulAdd, kScaleAndAdd)
MSDUMP_ACCUMULATING(MulAddRelu, kScaleAddRectify)
MSDUMP_ACCUMULATING(FusedMulAddRelu, kScaleAddRectify)

#undef MSDUMP_ACCUMULATING
#undef MSDUMP_ACCUMULATE

}  // namespace AscendC

// Macros that give an operation on lanes its count form and its mask forms. They end with the allowed types.
#pragma once

#include "lanes.h"

namespace msdump_sim {

template <typename Operation, typename Element>
struct WithScalar {
    auto operator()(Element value) const { return operation(value, scalar); }

    Operation operation;
    Element scalar;
};

template <typename Operation, typename Element>
WithScalar<Operation, Element> with_scalar(Operation operation, Element scalar) {
    return {operation, scalar};
}

template <typename Operation, typename Element>
VectorForm vector_form(const WithScalar<Operation, Element>& bound) {
    return {vector_form(bound.operation).operation, static_cast<float>(bound.scalar)};
}

}  // namespace msdump_sim

// These two are for use where `count`, or `mask` and `repeats`, and `kSetsMask` are in scope.
#define MSDUMP_COUNTED(Name, ...) \
    msdump_sim::counted_lanes(#Name, msdump_sim::lanes_per_repeat<__VA_ARGS__>, count, kSetsMask)
#define MSDUMP_MASKED(Name, ...) \
    msdump_sim::masked_lanes(#Name, msdump_sim::lanes_per_repeat<__VA_ARGS__>, mask, repeats, kSetsMask)

#define MSDUMP_UNARY(Name, operation, ...)                                                                 \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, int32_t count) {           \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        msdump_sim::map_tensors(MSDUMP_COUNTED(Name, Element), {}, msdump_sim::lane::operation, dst, src); \
    }                                                                                                      \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              msdump_sim::MaskArgument mask, uint8_t repeats, const UnaryRepeatParams& params) {           \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        msdump_sim::map_tensors(MSDUMP_MASKED(Name, Element), params, msdump_sim::lane::operation, dst,    \
                                src);                                                                      \
    }

#define MSDUMP_BINARY(Name, operation, ...)                                                                \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                           \
              const LocalTensor<Element>& src1, int32_t count) {                                           \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        msdump_sim::map_tensors(MSDUMP_COUNTED(Name, Element), {}, msdump_sim::lane::operation, dst, src0, \
                                src1);                                                                     \
    }                                                                                                      \
    template <typename Element, bool kSetsMask = true>                                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                           \
              const LocalTensor<Element>& src1, msdump_sim::MaskArgument mask, uint8_t repeats,            \
              const BinaryRepeatParams& params) {                                                          \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        msdump_sim::map_tensors(MSDUMP_MASKED(Name, Element), params, msdump_sim::lane::operation, dst,    \
                                src0, src1);                                                               \
    }

// The last two overloads are for kernels that also name the scalar's type: `Adds<half, half, false>(...)`.
#define MSDUMP_WITH_SCALAR(Name, operation, ...)                                                         \
    template <typename Element, bool kSetsMask = true>                                                   \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                          \
              msdump_sim::Scalar<Element> scalar, int32_t count) {                                       \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                \
        msdump_sim::map_tensors(MSDUMP_COUNTED(Name, Element), {},                                       \
                                msdump_sim::with_scalar(msdump_sim::lane::operation, scalar), dst, src); \
    }                                                                                                    \
    template <typename Element, bool kSetsMask = true>                                                   \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                          \
              msdump_sim::Scalar<Element> scalar, msdump_sim::MaskArgument mask, uint8_t repeats,        \
              const UnaryRepeatParams& params) {                                                         \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                \
        msdump_sim::map_tensors(MSDUMP_MASKED(Name, Element), params,                                    \
                                msdump_sim::with_scalar(msdump_sim::lane::operation, scalar), dst, src); \
    }                                                                                                    \
    template <typename Element, typename Value, bool kSetsMask = true>                                   \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                          \
              msdump_sim::Scalar<Value> scalar, int32_t count) {                                         \
        Name<Element, kSetsMask>(dst, src, scalar, count);                                               \
    }                                                                                                    \
    template <typename Element, typename Value, bool kSetsMask = true>                                   \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                          \
              msdump_sim::Scalar<Value> scalar, msdump_sim::MaskArgument mask, uint8_t repeats,          \
              const UnaryRepeatParams& params) {                                                         \
        Name<Element, kSetsMask>(dst, src, scalar, mask, repeats, params);                               \
    }

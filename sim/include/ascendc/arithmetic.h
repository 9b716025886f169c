// Element-wise arithmetic. Each call takes only the types that the device does, bfloat16_t never among them.
#pragma once

#include "float16.h"
#include "lanes.h"

namespace msdump_sim {

// Integers are widened so that overflow wraps on the way back, instead of being undefined.
template <typename Element>
auto widen(Element value) {
    return static_cast<std::conditional_t<std::is_integral_v<Element>, int64_t, float>>(value);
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
inline constexpr auto absolute = [](float value) { return __builtin_fabsf(value); };
inline constexpr auto rectify = [](auto value) { return maximum(value, decltype(value){0}); };
}  // namespace lane

}  // namespace msdump_sim

namespace AscendC {

#define MSDUMP_REQUIRE_TYPES(Name, ...) \
    static_assert(msdump_sim::is_one_of<Element, __VA_ARGS__>, #Name " takes only " #__VA_ARGS__)

#define MSDUMP_UNARY(Name, operation, ...)                                                       \
    template <typename Element>                                                                  \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, int32_t count) { \
        MSDUMP_REQUIRE_TYPES(Name, __VA_ARGS__);                                                 \
        msdump_sim::map_lanes(#Name, {count}, msdump_sim::lane::operation, dst, src);            \
    }

#define MSDUMP_BINARY(Name, operation, ...)                                                  \
    template <typename Element>                                                              \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,             \
              const LocalTensor<Element>& src1, int32_t count) {                             \
        MSDUMP_REQUIRE_TYPES(Name, __VA_ARGS__);                                             \
        msdump_sim::map_lanes(#Name, {count}, msdump_sim::lane::operation, dst, src0, src1); \
    }

#define MSDUMP_WITH_SCALAR(Name, operation, ...)                                                           \
    template <typename Element>                                                                            \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              msdump_sim::Scalar<Element> scalar, int32_t count) {                                         \
        MSDUMP_REQUIRE_TYPES(Name, __VA_ARGS__);                                                           \
        const auto bound = [scalar](Element value) { return msdump_sim::lane::operation(value, scalar); }; \
        msdump_sim::map_lanes(#Name, {count}, bound, dst, src);                                            \
    }

MSDUMP_BINARY(Add, add, half, float, int16_t, int32_t)
MSDUMP_BINARY(Sub, subtract, half, float, int16_t, int32_t)
MSDUMP_BINARY(Mul, multiply, half, float, int16_t, int32_t)
MSDUMP_BINARY(Div, divide, half, float)
MSDUMP_BINARY(Max, maximum, half, float, int16_t, int32_t)
MSDUMP_BINARY(Min, minimum, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Adds, add, half, float, int16_t, int32_t)
MSDUMP_WITH_SCALAR(Muls, multiply, half, float, int16_t, int32_t)
MSDUMP_UNARY(Abs, absolute, half, float)
MSDUMP_UNARY(Relu, rectify, half, float, int32_t)

#undef MSDUMP_WITH_SCALAR
#undef MSDUMP_BINARY
#undef MSDUMP_UNARY
#undef MSDUMP_REQUIRE_TYPES

}  // namespace AscendC

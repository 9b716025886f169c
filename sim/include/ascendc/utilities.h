// Helpers for numbers and types.
#pragma once

#include <cstdint>

#include "door.h"
#include "standard.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t step) {
    return step == 0 ? 0 : (value + step - 1) / step;
}

constexpr uint32_t Ceil(uint32_t value, uint32_t step) { return DivCeil(value, step); }

constexpr uint32_t ConstCeil(uint32_t value, uint32_t step) { return DivCeil(value, step); }

constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return DivCeil(value, step) * step; }

constexpr int32_t CeilDivision(int32_t value, int32_t step) {
    return step == 0 ? 0 : (value + step - 1) / step;
}

template <bool kValue>
struct BoolInst : std::bool_constant<kValue> {
    using Type = BoolInst;
};

using TrueType = BoolInst<true>;
using FalseType = BoolInst<false>;

template <typename First, typename Second>
struct IsSameType : BoolInst<std::is_same_v<First, Second>> {};

template <typename... Types>
struct Tuple {};

template <bool kCondition, typename IfTrue, typename IfFalse>
struct Conditional : std::conditional<kCondition, IfTrue, IfFalse> {};

template <typename Type, typename... Supported>
constexpr bool SupportType() {
    return (std::is_same_v<Type, Supported> || ...);
}

template <auto kValue, auto... kSupported>
constexpr bool SupportEnum() {
    return ((kValue == kSupported) || ...);
}

template <typename Type, int... kSizes>
constexpr bool SupportBytes() {
    return ((sizeof(Type) == kSizes) || ...);
}

template <typename Element>
constexpr bool IsHalfByteDataType() {
    return std::is_same_v<Element, int4b_t>;
}

template <typename Element>
struct SizeOfBits : std::integral_constant<uint32_t, msdump_sim::bytes_for<Element>(8)> {};

}  // namespace AscendC

// The device compiler has these built in. The empty pack makes them lose to a kernel's own functions of the
// same name, and the namespace lets an entry be called `abs`.
namespace msdump_builtins {

template <typename First, typename Second, typename... None>
constexpr auto min(First first, Second second, None... /*none*/) {
    using Result = decltype(first + second);
    using Kept = std::conditional_t<std::is_same_v<First, Second>, First, Result>;
    return static_cast<Kept>(second) < static_cast<Kept>(first) ? static_cast<Kept>(second)
                                                                : static_cast<Kept>(first);
}

template <typename First, typename Second, typename... None>
constexpr auto max(First first, Second second, None... /*none*/) {
    using Result = decltype(first + second);
    using Kept = std::conditional_t<std::is_same_v<First, Second>, First, Result>;
    return static_cast<Kept>(first) < static_cast<Kept>(second) ? static_cast<Kept>(second)
                                                                : static_cast<Kept>(first);
}

template <typename Number, typename... None>
constexpr Number abs(Number value, None... /*none*/) {
    return AscendC::Std::abs(value);
}

}  // namespace msdump_builtins

using namespace msdump_builtins;

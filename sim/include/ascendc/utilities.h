// Scalar helpers, and the part of the standard library that Ascend C repeats as AscendC::Std.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "float16.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t step) {
    return step == 0 ? 0 : (value + step - 1) / step;
}

constexpr uint32_t Ceil(uint32_t value, uint32_t step) { return DivCeil(value, step); }

constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return DivCeil(value, step) * step; }

constexpr int32_t CeilDivision(int32_t value, int32_t step) {
    return step == 0 ? 0 : (value + step - 1) / step;
}

template <typename First, typename Second>
struct IsSameType : std::is_same<First, Second> {};

template <bool kCondition, typename IfTrue, typename IfFalse>
struct Conditional : std::conditional<kCondition, IfTrue, IfFalse> {};

template <typename Type, typename... Supported>
constexpr bool SupportType() {
    return (std::is_same_v<Type, Supported> || ...);
}

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * 8; }
};

namespace Std {

// NOLINTBEGIN(misc-unused-using-decls): kernels use them.
using std::add_const, std::add_const_t, std::add_pointer, std::add_pointer_t, std::bool_constant,
    std::conditional, std::conditional_t, std::decay, std::decay_t, std::declval, std::enable_if,
    std::enable_if_t, std::false_type, std::forward, std::index_sequence, std::integral_constant,
    std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_signed,
    std::is_signed_v, std::is_unsigned, std::is_unsigned_v, std::is_void, std::is_void_v,
    std::make_index_sequence, std::move, std::remove_const, std::remove_const_t, std::remove_cv,
    std::remove_cv_t, std::remove_pointer, std::remove_pointer_t, std::remove_reference,
    std::remove_reference_t, std::true_type;
// NOLINTEND(misc-unused-using-decls)

template <typename Type>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<Type> || SupportType<std::remove_cv_t<Type>, half, bfloat16_t>();

template <typename Type>
struct is_floating_point : bool_constant<is_floating_point_v<Type>> {};

template <typename First, typename Second>
constexpr First min(First first, Second second) {
    return second < first ? static_cast<First>(second) : first;
}

template <typename First, typename Second>
constexpr First max(First first, Second second) {
    return first < second ? static_cast<First>(second) : first;
}

template <typename... Elements>
class tuple {};

// Deriving from the tail puts the last element first in memory, which a tuple passed to a kernel relies on.
template <typename Head, typename... Tail>
class tuple<Head, Tail...> : public tuple<Tail...> {
public:
    constexpr tuple() : head() {}
    constexpr tuple(const Head& first, const Tail&... rest) : tuple<Tail...>(rest...), head(first) {}

    template <typename OtherHead, typename... OtherTail>
    constexpr tuple& operator=(const tuple<OtherHead, OtherTail...>& other) {
        head = other.head;
        tuple<Tail...>::operator=(static_cast<const tuple<OtherTail...>&>(other));
        return *this;
    }

    Head head;
};

template <size_t kIndex, typename Head, typename... Tail>
constexpr auto& get(tuple<Head, Tail...>& values) {
    if constexpr (kIndex == 0) {
        return values.head;
    } else {
        return Std::get<kIndex - 1>(static_cast<tuple<Tail...>&>(values));
    }
}

template <size_t kIndex, typename... Elements>
constexpr const auto& get(const tuple<Elements...>& values) {
    return Std::get<kIndex>(const_cast<tuple<Elements...>&>(values));
}

template <typename... Elements>
constexpr tuple<Elements...> make_tuple(Elements... values) {
    return {values...};
}

template <typename... Elements>
constexpr tuple<Elements&...> tie(Elements&... values) {
    return {values...};
}

template <typename Tuple>
struct tuple_size;

template <typename... Elements>
struct tuple_size<tuple<Elements...>> : integral_constant<size_t, sizeof...(Elements)> {};

template <typename Tuple>
inline constexpr size_t tuple_size_v = tuple_size<Tuple>::value;

template <size_t kIndex, typename Tuple>
struct tuple_element;

template <size_t kIndex, typename Head, typename... Tail>
struct tuple_element<kIndex, tuple<Head, Tail...>> : tuple_element<kIndex - 1, tuple<Tail...>> {};

template <typename Head, typename... Tail>
struct tuple_element<0, tuple<Head, Tail...>> {
    using type = Head;
};

}  // namespace Std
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
    // Subtracting from zero also clears the sign of -0.0.
    return value <= Number(0) ? static_cast<Number>(Number(0) - value) : value;
}

}  // namespace msdump_builtins

using namespace msdump_builtins;

#ifndef likely
#define likely(...) __builtin_expect(static_cast<bool>(__VA_ARGS__), 1)
#define unlikely(...) __builtin_expect(static_cast<bool>(__VA_ARGS__), 0)
#endif

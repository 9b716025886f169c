// The part of the standard library that Ascend C repeats as AscendC::Std.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "float16.h"

namespace AscendC::Std {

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
    std::remove_reference_t, std::true_type, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t, std::add_volatile,
    std::add_volatile_t, std::integer_sequence, std::is_class, std::is_class_v, std::is_function,
    std::is_function_v, std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_rvalue_reference,
    std::is_rvalue_reference_v, std::is_union, std::is_union_v, std::make_integer_sequence,
    std::remove_extent, std::remove_extent_t, std::remove_volatile, std::remove_volatile_t, std::void_t;
// NOLINTEND(misc-unused-using-decls)

template <size_t kValue>
using Int = integral_constant<size_t, kValue>;

template <auto kValue, typename Type>
struct is_constant : false_type {};

template <auto kValue, typename Number, Number kHeld>
struct is_constant<kValue, integral_constant<Number, kHeld>> : bool_constant<kValue == kHeld> {};

template <typename Type>
struct remove_cvref : remove_cv<remove_reference_t<Type>> {};

template <typename Type>
using remove_cvref_t = typename remove_cvref<Type>::type;

template <typename Type, typename... Candidates>
inline constexpr bool is_one_of_v = (is_same_v<Type, Candidates> || ...);

template <typename Type, typename... Candidates>
struct is_one_of : bool_constant<is_one_of_v<Type, Candidates...>> {};

template <typename Type>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<Type> || is_one_of_v<remove_cv_t<Type>, half, bfloat16_t>;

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

template <typename Number>
constexpr Number abs(Number value) {
    // Subtracting from zero also clears the sign of -0.0.
    return value <= Number(0) ? static_cast<Number>(Number(0) - value) : value;
}

template <typename Number>
Number sqrt(Number value) {
    return static_cast<std::conditional_t<is_integral_v<Number>, Number, double>>(__builtin_sqrtl(value));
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

template <typename... Elements>
constexpr tuple<const Elements&...> forward_as_tuple(const Elements&... values) {
    return {values...};
}

template <typename Type>
struct is_tuple : false_type {};

template <typename... Elements>
struct is_tuple<tuple<Elements...>> : true_type {};

template <typename Type>
struct is_tuple<const Type> : is_tuple<Type> {};

template <typename Type>
inline constexpr bool is_tuple_v = is_tuple<Type>::value;

template <typename Tuple>
struct tuple_size;

template <typename Tuple>
struct tuple_size<const Tuple> : tuple_size<Tuple> {};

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

template <size_t kIndex, typename Tuple>
struct tuple_element<kIndex, const Tuple> : add_const<typename tuple_element<kIndex, Tuple>::type> {};

}  // namespace AscendC::Std

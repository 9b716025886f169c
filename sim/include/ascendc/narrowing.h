// The counts and strides of instructions have 8 or 16 bits, and a larger number is cut without a word. The
// engine hears of each cut, and reports it if an instruction then depends on the result.
#pragma once

#include "door.h"

namespace msdump_sim {

[[gnu::cold, gnu::noinline]] inline void note_narrowed(int64_t before, int64_t after, unsigned bits) {
    if (engine != nullptr) control("", Control::kNoteNarrowed, before, after, bits);
}

template <typename Small, typename Number>
MSDUMP_INLINE constexpr Small narrowed(Number number) {
    const auto small = static_cast<Small>(number);
    if constexpr (std::is_integral_v<Number> && std::is_integral_v<Small> && sizeof(Number) > sizeof(Small)) {
        if (static_cast<int64_t>(small) != static_cast<int64_t>(number) && !__builtin_is_constant_evaluated())
            note_narrowed(static_cast<int64_t>(number), static_cast<int64_t>(small), 8 * sizeof(Small));
    }
    return small;
}

// A parameter of the type `Small`, which sees what the caller had.
template <typename Small>
struct Narrow {
    // By value, because a bit-field or a packed member cannot be referred to.
    template <typename Number,
              std::enable_if_t<std::is_scalar_v<Number> && std::is_convertible_v<Number, Small>, int> = 0>
    MSDUMP_INLINE constexpr Narrow(Number number) : value(narrowed<Small>(number)) {}
    template <typename Object, std::enable_if_t<std::is_class_v<std::decay_t<Object>> &&
                                                    !std::is_same_v<std::decay_t<Object>, Narrow> &&
                                                    std::is_convertible_v<Object, Small>,
                                                int> = 0>
    MSDUMP_INLINE constexpr Narrow(Object&& object) : value(object) {}
    MSDUMP_INLINE constexpr Narrow() : value(0) {}
    MSDUMP_INLINE constexpr operator Small() const { return value; }

    Small value;
};

using Narrow8 = Narrow<uint8_t>;
using Narrow16 = Narrow<uint16_t>;
using Narrow32 = Narrow<uint32_t>;

// Kernels mostly narrow a number before a call gets it. msdump/_build/narrowing.py numbers those conversions
// and puts the functions below into the kernel's text. They add these bits to the width, as
// sim/checks/narrowing.h expects.
inline constexpr unsigned kConversionBit = 1U << 8U;
inline constexpr unsigned kUseBit = 1U << 9U;
inline constexpr unsigned kConversionShift = 16;

[[gnu::noinline]] MSDUMP_CALL void note_conversion(int64_t before, int64_t after, unsigned what) {
    if (engine != nullptr) control("", Control::kNoteNarrowed, before, after, what);
}

// Passes on a number that is about to become a `Target`. One that fits is noted too, as it replaces an
// earlier cut.
template <typename Target, unsigned kConversion, typename Number,
          std::enable_if_t<std::is_scalar_v<Number>, int> = 0>
[[gnu::artificial]] MSDUMP_INLINE constexpr Number converting(Number number) {
    using Small = std::remove_cv_t<std::remove_reference_t<Target>>;
    if constexpr (std::is_integral_v<Number> && std::is_integral_v<Small>) {
        const auto before = static_cast<int64_t>(number);
        if (!__builtin_is_constant_evaluated()) {
            note_conversion(before, sizeof(Number) > sizeof(Small) ? static_cast<Small>(number) : before,
                            8 * sizeof(Small) | kConversionBit | kConversion << kConversionShift);
        }
    }
    return number;
}

template <typename Target, unsigned kConversion, typename Other,
          std::enable_if_t<!std::is_scalar_v<std::decay_t<Other>>, int> = 0>
[[gnu::artificial]] MSDUMP_INLINE constexpr Other&& converting(Other&& other) {
    return static_cast<Other&&>(other);
}

// The next instruction may get the results of these conversions, of which each has a bit.
[[gnu::artificial]] MSDUMP_INLINE constexpr void using_conversions(uint64_t conversions) {
    if (!__builtin_is_constant_evaluated()) note_conversion(static_cast<int64_t>(conversions), 0, kUseBit);
}

}  // namespace msdump_sim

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
    template <typename Number, std::enable_if_t<std::is_convertible_v<Number, Small>, int> = 0>
    MSDUMP_INLINE constexpr Narrow(Number number) : value(narrowed<Small>(number)) {}
    MSDUMP_INLINE constexpr Narrow() : value(0) {}
    MSDUMP_INLINE constexpr operator Small() const { return value; }

    Small value;
};

using Narrow8 = Narrow<uint8_t>;
using Narrow16 = Narrow<uint16_t>;
using Narrow32 = Narrow<uint32_t>;

}  // namespace msdump_sim

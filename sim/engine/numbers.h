// Moves lanes between their packed form and the numbers that the engine computes with.
#pragma once

#include <algorithm>
#include <cstring>

#include "ascendc/float16.h"
#include "engine/step.h"

namespace sim {

// Calls `use` with a zero of the C++ type. Elements that are smaller than a byte count as int8_t, and opaque
// ones as bytes.
template <typename Use>
void with_type(Type type, Use use) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types.
    switch (type) {
        case Type::kBit:
        case Type::kInt4:
        case Type::kInt8:
            return use(int8_t{});
        case Type::kInt16:
            return use(int16_t{});
        case Type::kUint16:
            return use(uint16_t{});
        case Type::kInt32:
            return use(int32_t{});
        case Type::kUint32:
            return use(uint32_t{});
        case Type::kInt64:
            return use(int64_t{});
        case Type::kUint64:
            return use(uint64_t{});
        case Type::kHalf:
            return use(half{});
        case Type::kBfloat16:
            return use(bfloat16_t{});
        case Type::kFloat:
            return use(float{});
        case Type::kDouble:
            return use(double{});
        default:
            return use(uint8_t{});
    }
    // NOLINTEND(bugprone-branch-clone)
}

template <typename Stored>
Stored lane_of(const void* packed, size_t lane) {
    Stored value;
    std::memcpy(static_cast<void*>(&value), static_cast<const uint8_t*>(packed) + lane * sizeof value,
                sizeof value);
    return value;
}

template <typename Stored>
void set_lane(void* packed, size_t lane, Stored value) {
    std::memcpy(static_cast<uint8_t*>(packed) + lane * sizeof value, &value, sizeof value);
}

inline bool bit_of(const void* packed, size_t lane) {
    return (lane_of<uint8_t>(packed, lane / 8) >> lane % 8 & 1U) != 0;
}

inline int8_t nibble_of(const void* packed, size_t lane) {
    return static_cast<int8_t>(((lane_of<uint8_t>(packed, lane / 2) >> lane % 2 * 4 & 0xf) ^ 8) - 8);
}

// NOLINTBEGIN(bugprone-signed-char-misuse): an int8_t lane is a number.
template <typename Number>
void unpack(Type type, const void* packed, Number* __restrict values, size_t count) {
    if (type == Type::kInt4) {
        for (size_t lane = 0; lane < count; ++lane) values[lane] = nibble_of(packed, lane);
        return;
    }
    with_type(type, [&](auto zero) {
        for (size_t lane = 0; lane < count; ++lane)
            values[lane] = static_cast<Number>(lane_of<decltype(zero)>(packed, lane));
    });
}

// NOLINTEND(bugprone-signed-char-misuse)

// An integer keeps its low bits, and a float is rounded to nearest.
template <typename Number>
void pack(Type type, const Number* __restrict values, void* packed, size_t count) {
    with_type(type, [&](auto zero) {
        using Stored = decltype(zero);
        if constexpr (std::is_integral_v<Stored> == std::is_integral_v<Number>) {
            for (size_t lane = 0; lane < count; ++lane)
                set_lane(packed, lane, static_cast<Stored>(values[lane]));
        }
    });
}

}  // namespace sim

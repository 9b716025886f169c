#include "engine/cube/quantisation.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/numbers.h"

namespace sim::cube {
namespace {

struct Mode {
    const char* name;
    Type source;
    Type result;
};

constexpr Mode kModes[] = {
    {"NoQuant", Type::kOpaque, Type::kOpaque},   {"F322F16", Type::kFloat, Type::kHalf},
    {"F322BF16", Type::kFloat, Type::kBfloat16}, {"DEQF16", Type::kInt32, Type::kHalf},
    {"VDEQF16", Type::kInt32, Type::kHalf},      {"QF322B8_PRE", Type::kFloat, Type::kInt8},
    {"VQF322B8_PRE", Type::kFloat, Type::kInt8}, {"REQ8", Type::kInt32, Type::kInt8},
    {"VREQ8", Type::kInt32, Type::kInt8}};

// The fields of a quantisation word.
struct Word {
    // A float of which the unit keeps ten bits of the fraction.
    float scale() const { return msdump_sim::float_of_bits(static_cast<uint32_t>(bits) & ~0x1fffU); }
    bool shifts() const { return (bits >> 36U & 1U) != 0; }
    unsigned shift() const { return (bits >> 32U & 0xfU) + 1; }
    int offset() const { return static_cast<int>((bits >> 37U & 0x1ffU) ^ 0x100U) - 0x100; }
    bool is_signed() const { return (bits >> 46U & 1U) != 0; }

    uint64_t bits;
};

float scaled(const Conversion& conversion, const uint8_t* sums, uint64_t index) {
    const Word word{conversion.words[index]};
    auto value = lane_of<float>(sums, index);
    if (conversion.source == Type::kInt32) {
        const auto whole = lane_of<int32_t>(sums, index);
        value = static_cast<float>(
            word.shifts() ? std::clamp<int32_t>(whole >> word.shift(), INT16_MIN, INT16_MAX) : whole);
    }
    return conversion.rectifies && value < 0 ? 0 : value * word.scale();
}

template <typename Narrow>
Narrow saturated(float value) {
    const float largest = std::numeric_limits<Narrow>::max();
    return std::isnan(value) ? 0 : std::clamp(value, -largest, largest);
}

uint8_t quantised(float value, Word word) {
    const float nine_bits = std::isnan(value) ? 0 : std::nearbyint(std::clamp(value, -256.0F, 255.0F));
    const int moved = static_cast<int>(nine_bits) + word.offset();
    return word.is_signed() ? std::clamp(moved, INT8_MIN, INT8_MAX) : std::clamp(moved, 0, UINT8_MAX);
}

template <typename Sum, typename Result>
void cast(const Conversion& conversion, const uint8_t* sums, uint8_t* results, uint64_t count) {
    for (uint64_t index = 0; index < count; ++index) {
        auto value = lane_of<Sum>(sums, index);
        if (conversion.rectifies && value < 0) value = 0;
        if constexpr (!std::is_same_v<Sum, Result>) {
            if (conversion.saturates) value = saturated<Result>(value);
        }
        set_lane<Result>(results, index, value);
    }
}

}  // namespace

void require_conversion(const Core& core, const Step& step, QuantMode_t mode) {
    if (mode >= std::size(kModes))
        fault(core, kFault, step, "quantPre names a mode that an Atlas A2 does not have");
    const Type source = step.sources[0].type;
    const Type result = step.result.type == Type::kUint8 ? Type::kInt8 : step.result.type;
    const auto fits = [&](const Mode& each) {
        return each.source == Type::kOpaque ? source == result && bits_of(source) == 32
                                            : each.source == source && each.result == result;
    };
    if (fits(kModes[mode])) return;
    const Mode* const better = std::find_if(std::begin(kModes), std::end(kModes), fits);
    fault(core, kFault, step, "quantPre is %s, which does not turn %s into %s: %s%s", kModes[mode].name,
          name_of(source), name_of(step.result.type),
          better != std::end(kModes) ? "use " : "an Atlas A2 has no mode for that",
          better != std::end(kModes) ? better->name : "");
}

void convert(const Conversion& conversion, const uint8_t* sums, uint8_t* results, uint64_t count) {
    switch (conversion.mode) {
        case NoQuant:
            if (!conversion.rectifies) {
                std::memcpy(results, sums, count * sizeof(float));
                return;
            }
            return (conversion.source == Type::kFloat
                        ? cast<float, float>
                        : cast<int32_t, int32_t>)(conversion, sums, results, count);
        case F322F16:
            return cast<float, half>(conversion, sums, results, count);
        case F322BF16:
            return cast<float, bfloat16_t>(conversion, sums, results, count);
        case DEQF16:
        case VDEQF16:
            for (uint64_t index = 0; index < count; ++index)
                set_lane(results, index, saturated<half>(scaled(conversion, sums, index)));
            return;
        default:
            for (uint64_t index = 0; index < count; ++index)
                results[index] = quantised(scaled(conversion, sums, index), {conversion.words[index]});
    }
}

}  // namespace sim::cube

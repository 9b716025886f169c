#include "engine/casts.h"

#include "ascendc/rounding.h"
#include "engine/formulas.h"
#include "engine/numbers.h"

namespace sim {
namespace {

using AscendC::RoundMode;

template <typename Number>
constexpr bool kIsCast = !std::is_same_v<Number, double> &&
                         (std::is_signed_v<Number> || sizeof(Number) == 1 || std::is_class_v<Number>);

// The device has no pair of an 8-bit integer and another type than half.
template <typename To, typename From>
constexpr bool kIsPair = kIsCast<To> && kIsCast<From> && (sizeof(To) > 1 || std::is_same_v<From, half>) &&
                         (sizeof(From) > 1 || std::is_same_v<To, half>);

template <typename To, typename From>
void convert_lanes(const Step& step, const void* source, void* result, size_t count) {
    const auto mode = static_cast<RoundMode>(step.mode);
    const bool saturates = (step.flags & msdump_sim::kSaturates) != 0;
    for (size_t lane = 0; lane < count; ++lane) {
        const auto value = lane_of<From>(source, lane);
        if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>) {
            const double scale = lane_of<float>(&step.sources[1].address.at, 0);
            set_lane(result, lane, msdump_sim::convert<To>(value * scale, RoundMode::CAST_RINT, saturates));
        } else {
            set_lane(result, lane, msdump_sim::convert<To>(value, mode, saturates));
        }
    }
}

}  // namespace

void cast_lanes(const Step& step, const Packed& source, Packed& result, size_t count) {
    int8_t nibbles[kMaxLanes];
    const void* values = source.bytes;
    if (step.sources[0].type == Type::kInt4) {
        unpack(Type::kInt4, source.bytes, nibbles, count);
        values = nibbles;
    }
    with_type(step.sources[0].type, [&](auto from) {
        with_type(step.result.type, [&](auto to) {
            if constexpr (kIsPair<decltype(to), decltype(from)>)
                convert_lanes<decltype(to), decltype(from)>(step, values, result.bytes, count);
        });
    });
    if (step.result.type != Type::kInt4) return;
    const auto nibble = [&](size_t lane) {
        return std::clamp<int>(lane_of<int8_t>(result.bytes, lane), -8, 7) & 0xf;
    };
    for (size_t pair = 0; 2 * pair < count; ++pair)
        result.bytes[pair] = nibble(2 * pair) | nibble(2 * pair + 1) << 4;
}

void narrow_lanes(const Step& step, const float* values, Packed& result, size_t count) {
    const bool saturates = (step.flags & msdump_sim::kSaturates) != 0;
    with_type(step.result.type, [&](auto zero) {
        using To = decltype(zero);
        if constexpr (sizeof(To) == 1 || std::is_same_v<To, half>) {
            for (size_t lane = 0; lane < count; ++lane)
                set_lane(result.bytes, lane,
                         msdump_sim::convert<To>(values[lane], RoundMode::CAST_RINT, saturates));
        }
    });
}

void add_scaled_lanes(const Step& step, const Packed* sources, Packed& result, size_t count) {
    const auto scale = lane_of<float>(&step.sources[2].address.at, 0);
    float values[kMaxLanes];
    for (size_t lane = 0; lane < count; ++lane) {
        const auto sum = static_cast<int32_t>(lane_of<uint32_t>(sources[0].bytes, lane) +
                                              lane_of<uint32_t>(sources[1].bytes, lane));
        values[lane] = maximum(static_cast<float>(sum) * scale, 0.0F);
    }
    narrow_lanes(step, values, result, count);
}

}  // namespace sim

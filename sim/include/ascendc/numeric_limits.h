// The extreme and special values of each element type, alone or filling a tensor.
#pragma once

#include "fill.h"

namespace AscendC {

template <typename Element>
struct NumericLimits {
private:
    using Limits = std::numeric_limits<Element>;

    static constexpr Element special(uint16_t half_bits, uint32_t float_bits) {
        static_assert(msdump_sim::is_one_of<Element, half, float>, "only half and float have this value");
        if constexpr (std::is_same_v<Element, half>) {
            return half::from_bits(half_bits);
        } else {
            return msdump_sim::float_of_bits(float_bits);
        }
    }

public:
#define MSDUMP_LIMIT(Name, value)                     \
    static constexpr Element Name() { return value; } \
    static void Name(const LocalTensor<Element>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

    MSDUMP_LIMIT(Max, Limits::max())
    MSDUMP_LIMIT(Lowest, Limits::lowest())
    MSDUMP_LIMIT(Min, Limits::min())
    MSDUMP_LIMIT(Infinity, special(0x7c00, 0x7f800000))
    MSDUMP_LIMIT(NegativeInfinity, special(0xfc00, 0xff800000))
    MSDUMP_LIMIT(QuietNaN, special(0x7e00, 0x7fc00000))
    MSDUMP_LIMIT(SignalingNaN, special(0x7d00, 0x7fa00000))
    MSDUMP_LIMIT(DeNormMin, special(1, 1))
#undef MSDUMP_LIMIT
};

}  // namespace AscendC

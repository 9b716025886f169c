// The vconv built-ins. A letter after the two types names the rounding mode.
#pragma once

#include "../cast.h"
#include "pointers.h"

namespace msdump_sim {

template <typename To, typename From, typename... Numbers>
MSDUMP_CALL void convert_repeats(const char* call, RoundMode mode, const void* dst, const void* src,
                                 Numbers... numbers) {
    const Repeats repeats = repeats_for<1>(numbers...);
    cast_lanes(repeats.lanes, repeats.strides, local_at<To>(dst), local_at<From>(src), mode, call);
}

}  // namespace msdump_sim

namespace msdump_builtins {

#define MSDUMP_VCONV(pair, To, From, mode)                                                             \
    template <typename... Arguments>                                                                   \
    void vconv_##pair(Arguments... arguments) {                                                        \
        msdump_sim::convert_repeats<To, From>("vconv_" #pair, AscendC::RoundMode::mode, arguments...); \
    }

#define MSDUMP_VCONV_ROUNDED(pair, To, From)    \
    MSDUMP_VCONV(pair##r, To, From, CAST_RINT)  \
    MSDUMP_VCONV(pair##a, To, From, CAST_ROUND) \
    MSDUMP_VCONV(pair##f, To, From, CAST_FLOOR) \
    MSDUMP_VCONV(pair##c, To, From, CAST_CEIL)  \
    MSDUMP_VCONV(pair##z, To, From, CAST_TRUNC)

#define MSDUMP_VCONV_ALL(pair, To, From)    \
    MSDUMP_VCONV(pair, To, From, CAST_NONE) \
    MSDUMP_VCONV_ROUNDED(pair, To, From)

MSDUMP_VCONV_ALL(f322f16, half, float)
MSDUMP_VCONV(f322f16o, half, float, CAST_ODD)
MSDUMP_VCONV_ROUNDED(f322bf16, bfloat16_t, float)
MSDUMP_VCONV_ROUNDED(f322f32, float, float)
MSDUMP_VCONV_ROUNDED(f322s16, int16_t, float)
MSDUMP_VCONV_ROUNDED(f322s32, int32_t, float)
MSDUMP_VCONV_ROUNDED(f322s64, int64_t, float)
MSDUMP_VCONV(f162f32, float, half, CAST_NONE)
MSDUMP_VCONV_ALL(f162s4, int4b_t, half)
MSDUMP_VCONV_ALL(f162s8, int8_t, half)
MSDUMP_VCONV_ALL(f162u8, uint8_t, half)
MSDUMP_VCONV_ROUNDED(f162s16, int16_t, half)
MSDUMP_VCONV_ROUNDED(f162s32, int32_t, half)
MSDUMP_VCONV(bf162f32, float, bfloat16_t, CAST_NONE)
MSDUMP_VCONV_ROUNDED(bf162s32, int32_t, bfloat16_t)
MSDUMP_VCONV(s42f16, half, int4b_t, CAST_NONE)
MSDUMP_VCONV(s82f16, half, int8_t, CAST_NONE)
MSDUMP_VCONV(u82f16, half, uint8_t, CAST_NONE)
MSDUMP_VCONV_ALL(s162f16, half, int16_t)
MSDUMP_VCONV(s162f32, float, int16_t, CAST_NONE)
MSDUMP_VCONV_ALL(s322f32, float, int32_t)
MSDUMP_VCONV(s322s16, int16_t, int32_t, CAST_NONE)
MSDUMP_VCONV(s322s64, int64_t, int32_t, CAST_NONE)
MSDUMP_VCONV(deq, half, int32_t, CAST_NONE)
MSDUMP_VCONV_ROUNDED(s642f32, float, int64_t)
MSDUMP_VCONV(s642s32, int32_t, int64_t, CAST_NONE)

#undef MSDUMP_VCONV_ALL
#undef MSDUMP_VCONV_ROUNDED
#undef MSDUMP_VCONV

}  // namespace msdump_builtins

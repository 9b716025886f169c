// The scratch sizes of the calls that need none here. They are not 0, because hosts reserve a buffer of that
// size and divide by the factor.
#pragma once

#include "structs.h"

namespace AscendC {

#define MSDUMP_PLATFORM const platform_ascendc::PlatformAscendC&

// Each macro ends with the types of the parameters that come before the results.
#define MSDUMP_SIZES(Name, ...)                                           \
    inline void Get##Name(__VA_ARGS__, uint32_t& most, uint32_t& least) { \
        most = least = msdump_sim::library::scratch_for();                \
    }

#define MSDUMP_CHECKED_SIZES(Name, ...)                                   \
    inline bool Get##Name(__VA_ARGS__, uint32_t& most, uint32_t& least) { \
        most = least = msdump_sim::library::scratch_for();                \
        return true;                                                      \
    }

#define MSDUMP_SEPARATE_SIZES(Name, ...)                                                              \
    MSDUMP_SIZES(Name##MaxMinTmpSize, __VA_ARGS__)                                                    \
    inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) { return msdump_sim::library::scratch_for(); } \
    inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { return msdump_sim::library::scratch_for(); }

#define MSDUMP_FACTOR(Name, ...)                                                                       \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__, uint32_t& factor, uint32_t& extra_bytes) { \
        factor = 1;                                                                                    \
        extra_bytes = 0;                                                                               \
    }

#define MSDUMP_ELEMENTWISE(Name)                                          \
    MSDUMP_SIZES(Name##MaxMinTmpSize, const TensorShape&, uint32_t, bool) \
    MSDUMP_FACTOR(Name, uint32_t)

#define MSDUMP_ALONG_AXIS(Name) \
    MSDUMP_SIZES(Reduce##Name##MaxMinTmpSize, const TensorShape&, TensorDataType, ReducePattern, bool, bool)

MSDUMP_ELEMENTWISE(Acos)
MSDUMP_ELEMENTWISE(Acosh)
MSDUMP_ELEMENTWISE(Asin)
MSDUMP_ELEMENTWISE(Asinh)
MSDUMP_ELEMENTWISE(Atan)
MSDUMP_ELEMENTWISE(Atanh)
MSDUMP_ELEMENTWISE(Axpy)
MSDUMP_ELEMENTWISE(Ceil)
MSDUMP_ELEMENTWISE(Clamp)
MSDUMP_ELEMENTWISE(Cos)
MSDUMP_ELEMENTWISE(Cosh)
MSDUMP_ELEMENTWISE(Digamma)
MSDUMP_ELEMENTWISE(Erf)
MSDUMP_ELEMENTWISE(Erfc)
MSDUMP_ELEMENTWISE(Floor)
MSDUMP_ELEMENTWISE(Fmod)
MSDUMP_ELEMENTWISE(Frac)
MSDUMP_ELEMENTWISE(GeGLU)
MSDUMP_ELEMENTWISE(Lgamma)
MSDUMP_ELEMENTWISE(Log)
MSDUMP_ELEMENTWISE(Log10)
MSDUMP_ELEMENTWISE(Log2)
MSDUMP_ELEMENTWISE(Sign)
MSDUMP_ELEMENTWISE(Sin)
MSDUMP_ELEMENTWISE(Sinh)
MSDUMP_ELEMENTWISE(Tan)
MSDUMP_ELEMENTWISE(Tanh)
MSDUMP_ELEMENTWISE(Trunc)
MSDUMP_ELEMENTWISE(Xor)

MSDUMP_ALONG_AXIS(All)
MSDUMP_ALONG_AXIS(Any)
MSDUMP_ALONG_AXIS(Max)
MSDUMP_ALONG_AXIS(Mean)
MSDUMP_ALONG_AXIS(Min)
MSDUMP_ALONG_AXIS(Prod)
MSDUMP_ALONG_AXIS(Sum)

MSDUMP_SIZES(AscendDequantMaxMinTmpSize, const TensorShape&, uint32_t)
MSDUMP_SIZES(AscendQuantMaxMinTmpSize, const TensorShape&, uint32_t)
MSDUMP_SIZES(BroadCastMaxMinTmpSize, MSDUMP_PLATFORM, const TensorShape&, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(ConfusionTransposeMaxMinTmpSize, const TensorShape&, uint32_t, uint32_t)
MSDUMP_SIZES(CumSumMaxMinTmpSize, const TensorShape&, uint32_t, bool, bool)
MSDUMP_SIZES(MeanMaxMinTmpSize, uint32_t, uint32_t, uint32_t, bool)
MSDUMP_SIZES(PadMaxMinTmpSize, const TensorShape&, uint32_t)
MSDUMP_SIZES(PowerMaxMinTmpSize, const TensorShape&, const TensorShape&, bool, uint32_t, bool)
MSDUMP_SIZES(ReGluMaxMinTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(ReduceXorSumMaxMinTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(RoundMaxMinTmpSize, MSDUMP_PLATFORM, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(SigmoidMaxMinTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(SiluTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(SumMaxMinTmpSize, uint32_t, uint32_t, bool)
MSDUMP_SIZES(SwishTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(TransposeMaxMinTmpSize, const TensorShape&, uint32_t, uint32_t)
MSDUMP_SIZES(UnPadMaxMinTmpSize, MSDUMP_PLATFORM, const TensorShape&, uint32_t)
MSDUMP_SIZES(WelfordFinalizeMaxMinTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_SIZES(WelfordUpdateMaxMinTmpSize, const TensorShape&, uint32_t, uint32_t, bool, bool)

MSDUMP_CHECKED_SIZES(ExpMaxMinTmpSize, const TensorShape&, uint32_t, bool)
MSDUMP_CHECKED_SIZES(TopKMaxMinTmpSize, MSDUMP_PLATFORM, int32_t, int32_t, bool, bool, TopKMode, bool,
                     uint32_t)
MSDUMP_CHECKED_SIZES(TransDataMaxMinTmpSize, MSDUMP_PLATFORM, const TensorShape&, const TensorShape&,
                     TensorDataType, const TransDataConfig&)

MSDUMP_SEPARATE_SIZES(AscendAntiQuant, const TensorShape&, const TensorShape&, bool, TensorDataType,
                      TensorDataType)
MSDUMP_SEPARATE_SIZES(DropOut, const TensorShape&, uint32_t, bool)
MSDUMP_SEPARATE_SIZES(Gelu, const TensorShape&, uint32_t)
MSDUMP_SEPARATE_SIZES(Select, const TensorShape&, const TensorShape&, uint32_t, const TensorShape&, uint32_t,
                      bool)
MSDUMP_SEPARATE_SIZES(SelectWithBytesMask, const TensorShape&, const TensorShape&, uint32_t,
                      const TensorShape&, uint32_t, bool)

MSDUMP_FACTOR(AscendAntiQuant, const TensorShape&, const TensorShape&, bool, TensorDataType, TensorDataType)
MSDUMP_FACTOR(AscendDequant, const TensorShape&)
MSDUMP_FACTOR(Exp, uint32_t)
MSDUMP_FACTOR(Mean, uint32_t)
MSDUMP_FACTOR(Power, bool, bool, bool, uint32_t)
MSDUMP_FACTOR(Round, MSDUMP_PLATFORM, uint32_t)
MSDUMP_FACTOR(SwiGLU, uint32_t)

inline void GetAscendQuantTmpBufferFactorSize(uint32_t& factor, uint32_t& extra_bytes) {
    GetExpTmpBufferFactorSize(0, factor, extra_bytes);
}

inline void GetSwiGLUMaxMinTmpSize(const TensorShape& /*shape*/, uint32_t /*element_bytes*/, uint32_t& most,
                                   uint32_t& least, bool /*reuses_source*/) {
    most = least = msdump_sim::library::scratch_for();
}

// Arange takes no scratch tensor, and Concat only passes its own over.
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline uint32_t GetConcatTmpSize(MSDUMP_PLATFORM, uint32_t /*count*/, uint32_t /*element_bytes*/) {
    return 0;
}

// Sort does need its scratch: a record of 8 bytes for each score.
inline uint32_t GetSortTmpSize(MSDUMP_PLATFORM, uint32_t count, uint32_t /*element_bytes*/) {
    return count * 8;
}

enum class SortType { RADIX_SORT, MERGE_SORT };

// An Atlas A2 has one way to sort, so this changes no size.
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
    bool hasSrcIndex = false;
    bool hasDstIndex = false;
};

inline void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType /*score_type*/,
                                 TensorDataType /*index_type*/, bool /*reuses_source*/,
                                 const SortConfig& /*config*/, uint32_t& most, uint32_t& least) {
    most = least = static_cast<uint32_t>(shape.GetShapeSize()) * 8;
}

#undef MSDUMP_ALONG_AXIS
#undef MSDUMP_ELEMENTWISE
#undef MSDUMP_FACTOR
#undef MSDUMP_SEPARATE_SIZES
#undef MSDUMP_CHECKED_SIZES
#undef MSDUMP_SIZES
#undef MSDUMP_PLATFORM

}  // namespace AscendC

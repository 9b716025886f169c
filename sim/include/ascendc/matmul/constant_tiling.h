// A tiling that is known when the kernel is compiled.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "types.h"

// The fields that TCubeTiling and MatmulApiStaticTiling share, in the order of the second.
// clang-format off
#define MSDUMP_CONSTANT_TILING_FIELDS(X)                                                                   \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN)    \
    X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder) X(shareMode) \
    X(shareL1Size) X(shareL0CSize) X(shareUbSize) X(stepKa) X(stepKb) X(depthAL1CacheUB)                   \
    X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C) X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN)          \
    X(ALayoutInfoG) X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG)        \
    X(BLayoutInfoD) X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2)      \
    X(BatchNum) X(mxTypePara)
// clang-format on

// A field of -1 is left to the tiling that the kernel gets at run time.
struct MatmulApiStaticTiling {
#define MSDUMP_FIELD(name) int32_t name = -1;
    MSDUMP_CONSTANT_TILING_FIELDS(MSDUMP_FIELD)
#undef MSDUMP_FIELD
    MatmulConfig cfg = CFG_NORM;
};

namespace msdump_sim::matmul {

inline constexpr int32_t kL0Bytes = 64 * 1024;
inline constexpr int32_t kL1Bytes = 512 * 1024;

MSDUMP_CALL void override_with(const MatmulApiStaticTiling& constants, AscendC::tiling::TCubeTiling& tiling) {
#define MSDUMP_FIELD(name) tiling.name = constants.name == -1 ? tiling.name : constants.name;
    MSDUMP_CONSTANT_TILING_FIELDS(MSDUMP_FIELD)
#undef MSDUMP_FIELD
}

}  // namespace msdump_sim::matmul

#undef MSDUMP_CONSTANT_TILING_FIELDS

namespace AscendC {

namespace Impl {
inline constexpr int32_t L1_SIZE = msdump_sim::matmul::kL1Bytes;
}  // namespace Impl

constexpr const MatmulConfig& ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// The steps and the order are valid, but need not be those that the vendor's library would choose.
template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1_bytes = Impl::L1_SIZE) {
    using namespace msdump_sim::matmul;
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
    tiling.baseM = static_cast<int32_t>(config.basicM);
    tiling.baseN = static_cast<int32_t>(config.basicN);
    tiling.baseK = static_cast<int32_t>(config.basicK);
    const int32_t a_bytes = tiling.baseM * tiling.baseK * bits_in<typename A::T> / 8;
    const int32_t b_bytes = tiling.baseN * tiling.baseK * bits_in<typename B::T> / 8;
    tiling.dbL0A = 2 * a_bytes <= kL0Bytes ? 2 : 1;
    tiling.dbL0B = 2 * b_bytes <= kL0Bytes ? 2 : 1;
    tiling.isBias = config.enableSetBias;
    if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return tiling;

    tiling.M = tiling.singleCoreM = static_cast<int32_t>(config.singleCoreM);
    tiling.N = tiling.singleCoreN = static_cast<int32_t>(config.singleCoreN);
    tiling.Ka = tiling.Kb = tiling.singleCoreK = static_cast<int32_t>(config.singleCoreK);
    tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.dbL0C = 1;
    tiling.depthA1 = tiling.depthB1 = 2 * (a_bytes + b_bytes) <= l1_bytes ? 2 : 1;
    tiling.iterateOrder = tiling.transLength = tiling.shareMode = tiling.shareUbSize = 0;
    tiling.shareL1Size = tiling.depthA1 * (a_bytes + b_bytes);
    tiling.shareL0CSize = tiling.baseM * tiling.baseN * static_cast<int32_t>(sizeof(float));
    return tiling;
}

}  // namespace AscendC

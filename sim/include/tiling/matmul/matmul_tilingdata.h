// The host's form of TCubeTiling, with accessors. Its bytes are those of the kernel's struct.
#pragma once

#include "../../register/tilingdata_base.h"
#include "kernel_tiling/kernel_tiling.h"

// clang-format off
#define MSDUMP_CUBE_TILING_FIELDS(X)                                                                        \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN)     \
    X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder) X(shareMode)  \
    X(shareL1Size) X(shareL0CSize) X(shareUbSize) X(batchM) X(batchN) X(singleBatchM) X(singleBatchN)       \
    X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C) X(ALayoutInfoB)    \
    X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS)         \
    X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD) X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN)        \
    X(CLayoutInfoG) X(CLayoutInfoS2) X(BatchNum) X(mxTypePara)

namespace optiling {

#define MSDUMP_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name);
BEGIN_TILING_DATA_DEF(TCubeTiling)
MSDUMP_CUBE_TILING_FIELDS(MSDUMP_FIELD)
END_TILING_DATA_DEF
#undef MSDUMP_FIELD

}  // namespace optiling
// clang-format on

namespace msdump_sim {

inline void assign(optiling::TCubeTiling& to, const AscendC::tiling::TCubeTiling& from) {
#define MSDUMP_FIELD(name) to.set_##name(from.name);
    MSDUMP_CUBE_TILING_FIELDS(MSDUMP_FIELD)
#undef MSDUMP_FIELD
}

}  // namespace msdump_sim

#undef MSDUMP_CUBE_TILING_FIELDS

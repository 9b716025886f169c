// Stands in for CANN's header of this name: the structs that its libraries add to an operator's tiling data.
#pragma once

#include <cstdint>

#include "library_fields.h"

#pragma pack(push, 8)
namespace AscendC::tiling {

struct TCubeTiling {
    int32_t usedCoreNum;
    int32_t M, N, Ka, Kb;
    int32_t singleCoreM, singleCoreN, singleCoreK;
    int32_t baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN;
    int32_t isBias, transLength, iterateOrder;
    int32_t shareMode, shareL1Size, shareL0CSize, shareUbSize;
    int32_t batchM, batchN, singleBatchM, singleBatchN;
    int32_t stepKa, stepKb, depthAL1CacheUB, depthBL1CacheUB;
    int32_t dbL0A, dbL0B, dbL0C;
    int32_t ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD;
    int32_t BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD;
    int32_t CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2;
    int32_t BatchNum, mxTypePara;
};

#define MSDUMP_FIELD(Type, name) Type name = {};
#define MSDUMP_UNSIGNED_FIELD(name) MSDUMP_FIELD(uint32_t, name)
#define MSDUMP_STRUCT(Name, FIELDS)                 \
    struct Name {                                   \
        FIELDS(MSDUMP_UNSIGNED_FIELD, MSDUMP_FIELD) \
    };
MSDUMP_LIBRARY_TILINGS(MSDUMP_STRUCT)
#undef MSDUMP_STRUCT
#undef MSDUMP_UNSIGNED_FIELD
#undef MSDUMP_FIELD

struct Mc2ServerCfg {
    uint32_t version;
    uint8_t debugMode, sendArgIndex, recvArgIndex, commOutArgIndex;
    uint8_t reserved[8];
};

struct Mc2HcommCfg {
    uint8_t skipLocalRankCopy, skipBufferWindowCopy, stepSize;
    char reserved[13], groupName[128], algConfig[128];
    uint32_t opType, reduceType;
};

struct Mc2InitTiling {
    uint8_t reserved[64];
};

struct Mc2CcTiling {
    uint8_t reserved[280];
};

}  // namespace AscendC::tiling
#pragma pack(pop)

using AscendC::tiling::BatchNormTiling;
using AscendC::tiling::ConfusionTransposeTiling;
using AscendC::tiling::DeepNormTiling;
using AscendC::tiling::GroupNormTiling;
using AscendC::tiling::LayerNormGradBetaTiling;
using AscendC::tiling::LayerNormGradTiling;
using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::LogSoftMaxTiling;
using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2HcommCfg;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::Mc2ServerCfg;
using AscendC::tiling::PadTiling;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
using AscendC::tiling::TopkTiling;
using AscendC::tiling::UnPadTiling;

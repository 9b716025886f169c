// Stands in for CANN's header of this name: the structs that its libraries add to an operator's tiling data.
#pragma once

#include <cstdint>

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

struct SoftMaxTiling {
    uint32_t srcM, srcK, srcSize;
    uint32_t outMaxM, outMaxK, outMaxSize;
    uint32_t splitM, splitK, splitSize;
    uint32_t reduceM, reduceK, reduceSize;
    uint32_t rangeM, tailM, tailSplitSize, tailReduceSize;
};

struct LogSoftMaxTiling {
    uint32_t srcM, srcK, srcSize;
    uint32_t outMaxM, outMaxK, outMaxSize;
    uint32_t splitM, splitK, splitSize;
    uint32_t reduceM, reduceK, reduceSize;
    uint32_t rangeM, tailM, tailSplitSize, tailReduceSize;
};

struct RmsNormTiling {
    uint32_t bLength, sLength, hLength, originalHLength;
    float reciprocalOfHLength;
    uint32_t mainBshLength, mainBsLength, mainBsLengthAlign;
    uint32_t loopRound, inputTailPos, tailBshLength, tailBsLength;
};

struct UnPadTiling {
    uint32_t srcHeight, srcWidth;
    uint32_t tmpBuffer1BlockNum, tmpBuffer1RowNum, tmpBuffer2Offset;
    uint32_t widthTiling, widthFractal, widthFractalTail;
};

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

using AscendC::tiling::LogSoftMaxTiling;
using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2HcommCfg;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::Mc2ServerCfg;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
using AscendC::tiling::UnPadTiling;

// The fields of the high-level calls' tiling structs, in CANN's order. Kernels and hosts make different
// structs from them. U(name) is a uint32_t, and T(type, name) has another type.
#pragma once

// clang-format off
#define MSDUMP_BATCH_NORM_FIELDS(U, T) \
    U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputTailSize) U(inputTailPos) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) \
    T(float, firstDimValueBack) U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)

#define MSDUMP_CONFUSION_TRANSPOSE_FIELDS(U, T) \
    U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) U(param8) U(param9) \
    U(param10) U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17)

#define MSDUMP_DEEP_NORM_FIELDS(U, T) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) \
    U(meanVarTailPos) U(bshCurLength) U(bsCurLength) T(float, lastDimValueBack)

#define MSDUMP_GROUP_NORM_FIELDS(U, T) \
    U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) \
    U(numberOfTmpBuf) U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) \
    U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) \
    U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) U(inputTailPos) \
    U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(bsCurLength) \
    T(float, factor) T(bool, smallShape)

#define MSDUMP_LAYER_NORM_GRAD_BETA_FIELDS(U, T) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) U(bsLength) \
    U(oneCalSize) U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) \
    U(bshCurLength) U(bsCurLength) U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) \
    U(resForGammaTmpTensorPos) U(reserved)

#define MSDUMP_LAYER_NORM_GRAD_FIELDS(U, T) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) U(nohCalSize) \
    U(loopNum) U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) \
    U(pdVarTensorSize) U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) \
    U(x2TensorPos) U(x2TensorSize) U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) \
    U(tmpTensor1Pos) U(tmpTensor1Size) U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) \
    U(lastDimValueBackMulTwo)

#define MSDUMP_LAYER_NORM_SEPARATE_FIELDS(U, T) \
    U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) T(float, k2Rec) T(float, k2RRec) \
    U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) \
    U(meanVarTailPos) U(arCurLength) U(aCurLength) T(float, rValueBack)

#define MSDUMP_LAYER_NORM_FIELDS(U, T) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) \
    U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
    U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) \
    U(meanVarTailPos) U(bshCurLength) U(bsCurLength) T(float, lastDimValueBack)

#define MSDUMP_PAD_FIELDS(U, T) \
    U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) \
    U(heightFractal) U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) \
    U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) \
    U(widthFractalTailAlingned) U(brcbTiling) U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) \
    U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail) U(brcbFractalTailRepeatTimes) \
    U(brcbFractalTailRepeatTimesTail) U(reserved)

#define MSDUMP_RMS_NORM_FIELDS(U, T) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) T(float, reciprocalOfHLength) U(mainBshLength) \
    U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)

#define MSDUMP_SOFTMAX_FIELDS(U, T) \
    U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) \
    U(reduceM) U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)

#define MSDUMP_TOPK_FIELDS(U, T) \
    T(int32_t, tmpLocalSize) T(int32_t, allDataSize) T(int32_t, innerDataSize) U(sortRepeat) \
    T(int32_t, mrgSortRepeat) T(int32_t, kAlignFourBytes) T(int32_t, kAlignTwoBytes) \
    T(int32_t, maskOffset) T(int32_t, maskVreducev2FourBytes) T(int32_t, maskVreducev2TwoBytes) \
    T(int32_t, mrgSortSrc1offset) T(int32_t, mrgSortSrc2offset) T(int32_t, mrgSortSrc3offset) \
    T(int32_t, mrgSortTwoQueueSrc1Offset) T(int32_t, mrgFourQueueTailPara1) \
    T(int32_t, mrgFourQueueTailPara2) T(int32_t, srcIndexOffset) U(copyUbToUbBlockCount) \
    T(int32_t, topkMrgSrc1MaskSizeOffset) T(int32_t, topkNSmallSrcIndexOffset) U(vreduceValMask0) \
    U(vreduceValMask1) U(vreduceIdxMask0) U(vreduceIdxMask1) T(uint16_t, vreducehalfValMask0) \
    T(uint16_t, vreducehalfValMask1) T(uint16_t, vreducehalfValMask2) T(uint16_t, vreducehalfValMask3) \
    T(uint16_t, vreducehalfValMask4) T(uint16_t, vreducehalfValMask5) T(uint16_t, vreducehalfValMask6) \
    T(uint16_t, vreducehalfValMask7)

#define MSDUMP_UNPAD_FIELDS(U, T) \
    U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) \
    U(widthFractal) U(widthFractalTail)

#define MSDUMP_LIBRARY_TILINGS(STRUCT) \
    STRUCT(BatchNormTiling, MSDUMP_BATCH_NORM_FIELDS) \
    STRUCT(ConfusionTransposeTiling, MSDUMP_CONFUSION_TRANSPOSE_FIELDS) \
    STRUCT(DeepNormTiling, MSDUMP_DEEP_NORM_FIELDS) \
    STRUCT(GroupNormTiling, MSDUMP_GROUP_NORM_FIELDS) \
    STRUCT(LayerNormGradBetaTiling, MSDUMP_LAYER_NORM_GRAD_BETA_FIELDS) \
    STRUCT(LayerNormGradTiling, MSDUMP_LAYER_NORM_GRAD_FIELDS) \
    STRUCT(LayerNormSeparateTiling, MSDUMP_LAYER_NORM_SEPARATE_FIELDS) \
    STRUCT(LayerNormTiling, MSDUMP_LAYER_NORM_FIELDS) \
    STRUCT(LogSoftMaxTiling, MSDUMP_SOFTMAX_FIELDS) \
    STRUCT(PadTiling, MSDUMP_PAD_FIELDS) \
    STRUCT(RmsNormTiling, MSDUMP_RMS_NORM_FIELDS) \
    STRUCT(SoftMaxTiling, MSDUMP_SOFTMAX_FIELDS) \
    STRUCT(TopkTiling, MSDUMP_TOPK_FIELDS) \
    STRUCT(UnPadTiling, MSDUMP_UNPAD_FIELDS)
// clang-format on

// Copies out of L0C, which may cast, quantise and rectify the values and change their layout.
#pragma once

#include "../rounding.h"
#include "instruction.h"

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    constexpr FixpipeConfig(CO2Layout layout, bool /*is_to_ub*/ = false) : format(layout) {}

    CO2Layout format;
};

inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(msdump_sim::Narrow16 columns, msdump_sim::Narrow16 rows,
                                msdump_sim::Narrow16 source_stride, msdump_sim::Narrow32 result_stride,
                                bool rectifies, QuantMode_t quantisation = NoQuant, uint64_t word = 0,
                                msdump_sim::Narrow16 count = 1, msdump_sim::Narrow16 source_matrix_stride = 0,
                                msdump_sim::Narrow16 result_matrix_stride = 0,
                                msdump_sim::Narrow8 unit_flag = 0, bool splits_channels = false)
        : nSize(columns),
          mSize(rows),
          srcStride(source_stride),
          dstStride(result_stride),
          quantPre(quantisation),
          deqScalar(word),
          ndNum(count),
          srcNdStride(source_matrix_stride),
          dstNdStride(result_matrix_stride),
          reluEn(rectifies),
          unitFlag(unit_flag),
          isChannelSplit(splits_channels) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct QuantParams {
    constexpr QuantParams(QuantMode_t quantisation = NoQuant, uint64_t word = 0)
        : quantPre(quantisation), deqScalar(word) {}

    QuantMode_t quantPre;
    uint64_t deqScalar;
};

struct Nz2NdParams {
    constexpr Nz2NdParams() = default;
    constexpr Nz2NdParams(bool is_row_major, msdump_sim::Narrow16 count,
                          msdump_sim::Narrow16 source_matrix_stride,
                          msdump_sim::Narrow16 result_matrix_stride, msdump_sim::Narrow16 columns)
        : nz2ndEn(is_row_major),
          ndNum(count),
          srcNdStride(source_matrix_stride),
          dstNdStride(result_matrix_stride),
          originalNSize(columns) {}

    bool nz2ndEn = false;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint16_t originalNSize = 0;
};

// The older form, which counts in blocks of 16 columns and in gaps.
template <typename Source = int32_t>
struct FixpipeParams {
    constexpr FixpipeParams() = default;
    constexpr FixpipeParams(msdump_sim::Narrow16 count, msdump_sim::Narrow16 length,
                            msdump_sim::Narrow16 source_gap, msdump_sim::Narrow32 result_gap)
        : cburstNum(count), burstLen(length), dstStride(result_gap), srcStride(source_gap) {}

    uint16_t cburstNum = 1;
    uint16_t burstLen = 1;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
};

struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(msdump_sim::Narrow16 columns, msdump_sim::Narrow16 rows,
                                    msdump_sim::Narrow32 result_stride, msdump_sim::Narrow16 source_stride,
                                    QuantMode_t quantisation, msdump_sim::Narrow8 rectifies,
                                    bool splits_channels, bool is_row_major)
        : nSize(columns),
          mSize(rows),
          dstStride(result_stride),
          srcStride(source_stride),
          quantPre(quantisation),
          reluPre(rectifies),
          channelSplit(splits_channels),
          nz2ndEn(is_row_major) {}

    uint8_t sid = 0;
    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0;
    // An Atlas A2 ignores these two.
    uint8_t clipReluPre = 0;
    uint8_t eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
};

MSDUMP_CALL void SetFixpipeNz2ndFlag(uint16_t count, uint16_t source_stride, uint16_t result_stride) {
    msdump_sim::cube::set_register("SetFixpipeNz2ndFlag", msdump_sim::cube::kResultMatrices,
                                   count | uint64_t{source_stride} << 16U | uint64_t{result_stride} << 32U);
}

MSDUMP_CALL void SetFixpipePreQuantFlag(uint64_t word) {
    msdump_sim::cube::set_register("SetFixpipePreQuantFlag", msdump_sim::cube::kQuantisationWord, word);
}

}  // namespace AscendC

namespace msdump_sim::cube {

MSDUMP_INLINE void copy_result(const char* call, const Operand& dst, const Operand& src, const Operand& words,
                               const ResultCopy& copy, uint8_t unit_flag) {
    Instruction made = instruction(call, kFixpipe, copy, dst, src, words);
    made.mode = unit_flag;
    made.flags = kSaturatesFloats ? kSaturates : 0;
    issue_cube(made);
}

MSDUMP_INLINE void copy_result(const char* call, const Operand& dst, const Operand& src,
                               const AscendC::DataCopyCO12DstParams& how) {
    if (how.reluPre > 1) fault(call, "reluPre is %d, and an Atlas A2 has only 0 and 1", how.reluPre);
    copy_result(call, dst, src, {},
                {how.dstStride, how.srcStride, how.nSize, how.mSize, how.quantPre, how.reluPre != 0,
                 how.channelSplit, how.nz2ndEn},
                how.unitFlag);
}

MSDUMP_INLINE void set_quantisation_table(const char* call, uint64_t address, bool clears_unit_flags) {
    set_register(call, kQuantisationTable, address);
    if (clears_unit_flags) copy_result(call, {}, {}, {}, {}, kClearsUnitFlags);
}

MSDUMP_INLINE void fixpipe(const Operand& dst, const Operand& src, const Operand& words,
                           const AscendC::FixpipeParamsV220& how, AscendC::CO2Layout layout) {
    if (layout == AscendC::CO2Layout::COLUMN_MAJOR)
        fault("Fixpipe", "an Atlas A2 cannot write column-major results");
    const bool is_row_major = layout == AscendC::CO2Layout::ROW_MAJOR;
    if (is_row_major) AscendC::SetFixpipeNz2ndFlag(how.ndNum, how.srcNdStride, how.dstNdStride);
    if (how.quantPre == DEQF16 || how.quantPre == QF322B8_PRE || how.quantPre == REQ8)
        AscendC::SetFixpipePreQuantFlag(how.deqScalar);
    // The library has this barrier too.
    if (dst.address.space == Space::kGlobal || words.address.space != Space::kNone)
        control("Fixpipe", Control::kBarrier, Pipe::kFix);
    copy_result("Fixpipe", dst, src, words,
                {how.dstStride, how.srcStride, how.nSize, how.mSize, how.quantPre, how.reluEn,
                 how.isChannelSplit, is_row_major},
                how.unitFlag);
}

template <typename Result, typename Source>
MSDUMP_INLINE void fixpipe(const Operand& dst, const Operand& src, const Operand& words,
                           const AscendC::FixpipeParams<Source>& how) {
    const AscendC::Nz2NdParams& nd = how.nz2ndParams;
    const uint32_t rows = how.burstLen / 2;
    fixpipe(
        dst, src, words,
        {nd.nz2ndEn ? nd.originalNSize : how.cburstNum * 16, rows, (how.srcStride + (rows + 15) / 16) * 16,
         how.dstStride + (nd.nz2ndEn ? 0 : how.burstLen * sizeof(Result) / sizeof(Source)), how.reluEn,
         how.quantParams.quantPre, how.quantParams.deqScalar, nd.ndNum, nd.srcNdStride, nd.dstNdStride,
         how.unitFlag},
        nd.nz2ndEn ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ);
}

}  // namespace msdump_sim::cube

namespace AscendC {

// Only the tensor of quantisation words counts on an Atlas A2.
template <typename Word, bool kIsForRelu = false>
MSDUMP_CALL void SetFixPipeConfig(const LocalTensor<Word>& words, bool clears_unit_flags = false) {
    using namespace msdump_sim;
    cube::set_quantisation_table("SetFixPipeConfig", kIsForRelu ? 0 : address_of(words).at % kSpacePitch,
                                 clears_unit_flags);
}

template <typename Word>
MSDUMP_CALL void SetFixPipeConfig(const LocalTensor<Word>& /*relu*/, const LocalTensor<Word>& words,
                                  bool clears_unit_flags = false) {
    SetFixPipeConfig(words, clears_unit_flags);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template name.
#define MSDUMP_COPIES_FROM_L0C(Destination)                                                   \
    template <typename Result, typename Source, const FixpipeConfig& kConfig = CFG_ROW_MAJOR> \
    MSDUMP_CALL void Fixpipe(const Destination<Result>& dst, const LocalTensor<Source>& src,  \
                             const FixpipeParamsV220& how) {                                  \
        using namespace msdump_sim;                                                           \
        cube::fixpipe(operand(dst), operand(src), {}, how, kConfig.format);                   \
    }                                                                                         \
    template <typename Result, typename Source, const FixpipeConfig& kConfig = CFG_ROW_MAJOR, \
              typename Word = uint64_t>                                                       \
    MSDUMP_CALL void Fixpipe(const Destination<Result>& dst, const LocalTensor<Source>& src,  \
                             const LocalTensor<Word>& words, const FixpipeParamsV220& how) {  \
        using namespace msdump_sim;                                                           \
        cube::fixpipe(operand(dst), operand(src), operand(words), how, kConfig.format);       \
    }                                                                                         \
    template <typename Result, typename Source, typename Sum = PrimT<Source>>                 \
    MSDUMP_CALL void Fixpipe(const Destination<Result>& dst, const LocalTensor<Source>& src,  \
                             const FixpipeParams<Sum>& how) {                                 \
        using namespace msdump_sim;                                                           \
        cube::fixpipe<PrimT<Result>>(operand(dst), operand(src), {}, how);                    \
    }                                                                                         \
    template <typename Result, typename Source, typename Word, typename Sum = PrimT<Source>>  \
    MSDUMP_CALL void Fixpipe(const Destination<Result>& dst, const LocalTensor<Source>& src,  \
                             const LocalTensor<Word>& words, const FixpipeParams<Sum>& how) { \
        using namespace msdump_sim;                                                           \
        cube::fixpipe<PrimT<Result>>(operand(dst), operand(src), operand(words), how);        \
    }                                                                                         \
    template <typename Result, typename Source>                                               \
    MSDUMP_CALL void DataCopy(const Destination<Result>& dst, const LocalTensor<Source>& src, \
                              const DataCopyCO12DstParams& how) {                             \
        using namespace msdump_sim;                                                           \
        cube::copy_result("DataCopy", operand(dst), operand(src), how);                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

MSDUMP_COPIES_FROM_L0C(GlobalTensor)
MSDUMP_COPIES_FROM_L0C(LocalTensor)

#undef MSDUMP_COPIES_FROM_L0C

}  // namespace AscendC

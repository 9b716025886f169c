// The forms of DataCopy that change a matrix's layout between ND and NZ, and the one that widens a bias.
#pragma once

#include "../copy_pad.h"
#include "instruction.h"

namespace AscendC {

struct Nd2NzParams {
    constexpr Nd2NzParams() = default;
    constexpr Nd2NzParams(msdump_sim::Narrow16 count, msdump_sim::Narrow16 rows, msdump_sim::Narrow16 columns,
                          msdump_sim::Narrow16 source_matrix_stride, msdump_sim::Narrow16 source_row_stride,
                          msdump_sim::Narrow16 result_block_stride, msdump_sim::Narrow16 result_row_stride,
                          msdump_sim::Narrow16 result_matrix_stride)
        : ndNum(count),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(source_matrix_stride),
          srcDValue(source_row_stride),
          dstNzC0Stride(result_block_stride),
          dstNzNStride(result_row_stride),
          dstNzMatrixStride(result_matrix_stride) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 0;
    uint16_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint16_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    constexpr Nz2NdParamsFull() = default;
    constexpr Nz2NdParamsFull(msdump_sim::Narrow16 count, msdump_sim::Narrow16 rows,
                              msdump_sim::Narrow16 columns, msdump_sim::Narrow16 source_matrix_stride,
                              msdump_sim::Narrow16 source_block_stride,
                              msdump_sim::Narrow16 result_row_stride,
                              msdump_sim::Narrow16 result_matrix_stride)
        : ndNum(count),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(source_matrix_stride),
          srcNStride(source_block_stride),
          dstDStride(result_row_stride),
          dstNdMatrixStride(result_matrix_stride) {}

    uint16_t ndNum = 1;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 1;
    uint16_t srcNStride = 0;
    uint16_t dstDStride = 0;
    uint16_t dstNdMatrixStride = 1;
};

}  // namespace AscendC

namespace msdump_sim::cube {

// A vector core has no instruction that changes a layout, so it copies one block of columns at a time.
// Offsets and pitches count bytes.
struct ColumnBlock {
    uint64_t rows;
    uint64_t length;
    uint64_t global_offset;
    uint64_t global_pitch;
    uint64_t local_offset;
    uint64_t local_pitch;
};

MSDUMP_CALL void copy_column_block(const Operand& dst, const Operand& src, const ColumnBlock& block,
                                   uint64_t size) {
    constexpr uint64_t kMaxRows = 4095;
    const bool is_read = src.address.space == Space::kGlobal;
    const uint64_t padding = -block.length % kDataBlockBytes;
    const uint64_t global_gap = block.global_pitch - block.length;
    const uint64_t local_gap = (block.local_pitch - block.length - padding) / kDataBlockBytes;
    for (uint64_t row = 0; row < block.rows; row += kMaxRows) {
        const uint64_t global = block.global_offset + row * block.global_pitch;
        const uint64_t local = block.local_offset + row * block.local_pitch;
        issue_copy({"DataCopy",
                    Operation::kCopyPadded,
                    {},
                    {moved(dst.address, is_read ? local : global), dst.type},
                    {{moved(src.address, is_read ? global : local), src.type},
                     {{0, 0, 0, 0, Space::kValue}, src.type}},
                    0,
                    0,
                    {block.rows - row < kMaxRows ? block.rows - row : kMaxRows, block.length,
                     is_read ? global_gap : local_gap, is_read ? local_gap : global_gap, 0, padding / size}});
    }
}

MSDUMP_INLINE NdMatrices nd_matrices(const AscendC::Nd2NzParams& how) {
    return {how.ndNum,     how.nValue,        how.dValue,       how.srcNdMatrixStride,
            how.srcDValue, how.dstNzC0Stride, how.dstNzNStride, how.dstNzMatrixStride};
}

}  // namespace msdump_sim::cube

namespace AscendC {

template <typename Element>
MSDUMP_CALL void DataCopy(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                          const Nd2NzParams& how) {
    using namespace msdump_sim;
    if (address_of(dst).space != Space::kUnified) {
        issue_copy(cube::instruction("DataCopy", cube::kNdToNz, cube::nd_matrices(how), copy_operand(dst),
                                     copy_operand(src)));
        return;
    }
    constexpr uint64_t kSize = sizeof(PrimT<Element>);
    // In UB a block of floats is as wide as a tile of L0C.
    constexpr uint64_t kWidth = std::is_same_v<PrimT<Element>, float> ? 16 : kDataBlockBytes / kSize;
    const uint64_t stated_pitch = how.dstNzNStride * kDataBlockBytes;
    for (uint64_t matrix = 0; matrix < how.ndNum; ++matrix) {
        for (uint64_t column = 0; column < how.dValue; column += kWidth) {
            const uint64_t width = how.dValue - column < kWidth ? how.dValue - column : kWidth;
            cube::copy_column_block(copy_operand(dst), copy_operand(src),
                                    {how.nValue, width * kSize,
                                     (matrix * how.srcNdMatrixStride + column) * kSize, how.srcDValue * kSize,
                                     matrix * how.dstNzMatrixStride * kSize +
                                         column / kWidth * how.dstNzC0Stride * kDataBlockBytes,
                                     stated_pitch < kWidth * kSize ? kWidth * kSize : stated_pitch},
                                    kSize);
        }
    }
}

template <typename Element>
MSDUMP_CALL void DataCopy(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                          const Nd2NzParams& how) {
    using namespace msdump_sim;
    issue_copy(cube::instruction("DataCopy", cube::kNdToNz, cube::nd_matrices(how), copy_operand(dst),
                                 copy_operand(src)));
}

template <typename Element>
MSDUMP_CALL void DataCopy(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src,
                          const Nz2NdParamsFull& how) {
    using namespace msdump_sim;
    constexpr uint64_t kSize = sizeof(PrimT<Element>);
    constexpr uint64_t kWidth = 16;
    if (kSize == 1) fault("DataCopy", "the copy from NZ to ND takes only elements of 16 or 32 bits");
    for (uint64_t matrix = 0; matrix < how.ndNum; ++matrix) {
        for (uint64_t column = 0; column < how.dValue; column += kWidth) {
            const uint64_t width = how.dValue - column < kWidth ? how.dValue - column : kWidth;
            cube::copy_column_block(
                copy_operand(dst), copy_operand(src),
                {how.nValue, width * kSize, (matrix * how.dstNdMatrixStride + column) * kSize,
                 how.dstDStride * kSize,
                 (matrix * how.srcNdMatrixStride * kWidth * kWidth + column * how.srcNStride) * kSize,
                 kWidth * kSize},
                kSize);
        }
    }
}

// From UB to L1.
template <typename Element, typename Rows = DataCopyExtParams>
MSDUMP_CALL void DataCopyPad(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                             const Rows& rows, const Nd2NzParams& how) {
    using namespace msdump_sim;
    const cube::PaddedMatrices copy{cube::nd_matrices(how), rows.blockCount, rows.blockLen, rows.srcStride,
                                    rows.dstStride};
    issue_copy(
        cube::instruction("DataCopyPad", cube::kPaddedNdToNz, copy, copy_operand(dst), copy_operand(src)));
}

// From L1 to the bias table.
template <typename Result, typename Source, std::enable_if_t<!std::is_same_v<Result, Source>, int> = 0>
MSDUMP_CALL void DataCopy(const LocalTensor<Result>& dst, const LocalTensor<Source>& src,
                          const DataCopyParams& how) {
    using namespace msdump_sim;
    issue_cube(cube::instruction("DataCopy", cube::kWidenBias,
                                 cube::Bursts{how.blockCount, how.blockLen, how.srcStride, how.dstStride},
                                 operand(dst), operand(src)));
}

}  // namespace AscendC

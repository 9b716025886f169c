// The instructions of the cube core. As in engine_abi.h, enumerators keep their numbers and structs their
// layout.
#pragma once

#include "engine_abi.h"

// What the copy out of L0C does to each value. The device compiler supplies these names.
enum QuantMode_t : uint8_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
    // An Atlas A2 lacks the rest, but sources that serve several chips name them.
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE
};

namespace msdump_sim::cube {

constexpr Operation numbered(uint16_t number) {
    return static_cast<Operation>(static_cast<uint16_t>(Operation::kFirstCube) + number);
}

// The comments name the struct that an instruction's parameters hold.
// NdMatrices
inline constexpr Operation kNdToNz = numbered(0);
// Fractals
inline constexpr Operation kLoadFractals = numbered(1);
// Fractals, which counts in squares of one, two or four fractals.
inline constexpr Operation kLoadSquares = numbered(2);
// Fractals. The third source holds the indices.
inline constexpr Operation kLoadSparse = numbered(3);
// ImageWindow
inline constexpr Operation kLoadImage = numbered(4);
// Bursts. The second source is the value.
inline constexpr Operation kFill = numbered(5);
// Bursts, from half to float.
inline constexpr Operation kWidenBias = numbered(6);
// Product. The third source, if any, is what the sums start from. The mode is a UnitFlag.
inline constexpr Operation kMmad = numbered(7);
// ResultCopy. The second source, if any, has a quantisation word for each column. The mode is a UnitFlag.
inline constexpr Operation kFixpipe = numbered(8);
// PaddedMatrices. A vector core copies rows to GM, and the cube core goes on with kNdToNz.
inline constexpr Operation kPaddedNdToNz = numbered(9);

enum UnitFlag : uint8_t { kNoUnitFlag = 0, kKeepsUnitFlag = 2, kFlipsUnitFlag = 3, kClearsUnitFlags = 0x80 };

// For Control::kSetCubeRegister. Each holds 0 when a block starts.
enum CubeRegister : uint8_t {
    // The width and the height in 16 bits each, and then the left, right, top and bottom padding in 8.
    kLeftFeatureMap,
    kRightFeatureMap,
    kImagePadding,
    // The stride in 16 bits, the count in 8, and then whether the repeats go along K. The lowest bit of the
    // count is inverted, so that 0 stands for one repeat.
    kImageRepeat,
    kImageBoundary,
    // The count, the source stride and the result stride, in 16 bits each.
    kResultMatrices,
    kQuantisationWord,
    // An address in the Fixpipe buffer.
    kQuantisationTable,
    kUsesHf32,
    kHf32TiesToZero
};

inline constexpr uint64_t kOneImageRepeat = 1U << 16U;

// Source strides count elements. The result's count data blocks, but that between matrices elements.
struct NdMatrices {
    uint16_t count;
    uint16_t rows;
    uint16_t columns;
    uint16_t source_matrix_stride;
    uint16_t source_row_stride;
    uint16_t result_block_stride;
    uint16_t result_row_stride;
    uint16_t result_matrix_stride;
};

// The gap in UB counts data blocks, and the rest bytes.
struct PaddedMatrices {
    NdMatrices matrices;
    uint32_t count;
    uint32_t length;
    uint32_t source_gap;
    uint32_t result_gap;
};

struct Fractals {
    uint16_t first;
    uint16_t count;
    uint16_t source_stride;
    uint16_t result_gap;
    // Between the fractals of one square.
    uint16_t inner_gap;
    bool transposes;
    bool goes_backwards;
};

// A part of the matrix that has a row (M) for each place of a filter, and a column (K) for each value under
// it.
struct ImageWindow {
    uint16_t k_extent;
    uint16_t m_extent;
    uint16_t k_start;
    uint16_t m_start;
    uint16_t channels;
    uint16_t filter_width;
    uint16_t filter_height;
    uint8_t stride_across;
    uint8_t stride_down;
    uint8_t dilation_across;
    uint8_t dilation_down;
    bool transposes;
    bool uses_right_map;
};

struct Bursts {
    uint16_t count;
    uint16_t length;
    uint16_t source_gap;
    uint16_t result_gap;
};

struct Product {
    uint16_t m;
    uint16_t k;
    uint16_t n;
    bool aligns_k_to_16;
    bool is_sparse;
};

struct ResultCopy {
    uint32_t result_stride;
    uint16_t source_stride;
    uint16_t n;
    uint16_t m;
    QuantMode_t quantisation;
    bool rectifies;
    bool splits_channels;
    bool is_row_major;
};

}  // namespace msdump_sim::cube

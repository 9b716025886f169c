// The form of LoadData that unfolds an image in L1 into the matrix of a convolution, and its registers.
#pragma once

#include "instruction.h"

namespace AscendC {

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool sets_feature_map, bool sets_padding)
        : isSetFMatrix(sets_feature_map), isSetPadding(sets_padding) {}

    bool isSetFMatrix;
    bool isSetPadding;
};

inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{true, true};

template <typename Element>
struct LoadData3DParamsV2 {
    constexpr LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t padding[4], msdump_sim::Narrow16 height,
                                 msdump_sim::Narrow16 width, msdump_sim::Narrow16 channels,
                                 msdump_sim::Narrow16 k_extent, msdump_sim::Narrow16 m_extent,
                                 msdump_sim::Narrow16 k_start, msdump_sim::Narrow16 m_start,
                                 msdump_sim::Narrow8 stride_across, msdump_sim::Narrow8 stride_down,
                                 msdump_sim::Narrow8 filter_width, msdump_sim::Narrow8 filter_height,
                                 msdump_sim::Narrow8 dilation_across, msdump_sim::Narrow8 dilation_down,
                                 bool transposes, bool has_small_k, Element padding_value,
                                 bool is_filter_wide = false, bool is_filter_high = false,
                                 bool uses_right_map = false)
        : padList{padding[0], padding[1], padding[2], padding[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(k_extent),
          mExtension(m_extent),
          kStartPt(k_start),
          mStartPt(m_start),
          strideW(stride_across),
          strideH(stride_down),
          filterW(filter_width),
          filterH(filter_height),
          dilationFilterW(dilation_across),
          dilationFilterH(dilation_down),
          enTranspose(transposes),
          enSmallK(has_small_k),
          padValue(padding_value),
          filterSizeW(is_filter_wide),
          filterSizeH(is_filter_high),
          fMatrixCtrl(uses_right_map) {}

    uint8_t padList[4] = {};
    uint16_t l1H = 0;
    uint16_t l1W = 0;
    uint16_t channelSize = 0;
    uint16_t kExtension = 0;
    uint16_t mExtension = 0;
    uint16_t kStartPt = 0;
    uint16_t mStartPt = 0;
    uint8_t strideW = 1;
    uint8_t strideH = 1;
    uint8_t filterW = 1;
    uint8_t filterH = 1;
    uint8_t dilationFilterW = 1;
    uint8_t dilationFilterH = 1;
    bool enTranspose = false;
    // An Atlas A2 ignores it.
    bool enSmallK = false;
    Element padValue{};
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    constexpr LoadData3DParamsV2Pro() = default;
    constexpr LoadData3DParamsV2Pro(msdump_sim::Narrow16 channels, bool transposes, bool has_small_k,
                                    bool is_filter_wide, bool is_filter_high, bool uses_right_map,
                                    uint64_t extents, uint64_t filter)
        : channelSize(channels),
          enTranspose(transposes),
          enSmallK(has_small_k),
          filterSizeW(is_filter_wide),
          filterSizeH(is_filter_high),
          fMatrixCtrl(uses_right_map),
          extConfig(extents),
          filterConfig(filter) {}

    uint16_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x010101010101;
};

struct LoadDataRepeatParam {
    constexpr LoadDataRepeatParam() = default;
    constexpr LoadDataRepeatParam(msdump_sim::Narrow16 stride, msdump_sim::Narrow8 count,
                                  msdump_sim::Narrow8 goes_along_k)
        : repeatStride(stride), repeatTime(count), repeatMode(goes_along_k) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1;
    uint8_t repeatMode = 0;
    uint8_t reserved = 0;
};

MSDUMP_CALL void SetFmatrix(uint16_t height, uint16_t width, const uint8_t padding[4],
                            const FmatrixMode& mode) {
    using namespace msdump_sim::cube;
    uint64_t word = width | uint64_t{height} << 16U;
    for (unsigned side = 0; side < 4; ++side) word |= uint64_t{padding[side]} << (32 + 8 * side);
    set_register("SetFmatrix", mode == FmatrixMode::FMATRIX_LEFT ? kLeftFeatureMap : kRightFeatureMap, word);
}

template <typename Element>
MSDUMP_CALL void SetLoadDataPaddingValue(Element value) {
    using namespace msdump_sim;
    cube::set_register("SetLoadDataPaddingValue", cube::kImagePadding, value_operand(value).address.at);
}

MSDUMP_CALL void SetLoadDataRepeat(const LoadDataRepeatParam& how) {
    using namespace msdump_sim::cube;
    const uint64_t word =
        how.repeatStride | uint64_t{how.repeatTime} << 16U | uint64_t{how.repeatMode} << 24U;
    set_register("SetLoadDataRepeat", kImageRepeat, word ^ kOneImageRepeat);
}

MSDUMP_CALL void SetLoadDataBoundary(uint32_t bytes) {
    msdump_sim::cube::set_register("SetLoadDataBoundary", msdump_sim::cube::kImageBoundary, bytes);
}

}  // namespace AscendC

namespace msdump_sim::cube {

// The parameters come in the order of the built-in.
MSDUMP_INLINE void load_image(const char* call, const Operand& dst, const Operand& src, uint16_t k_extent,
                              uint16_t m_extent, uint16_t k_start, uint16_t m_start, uint8_t stride_across,
                              uint8_t stride_down, uint8_t filter_width, uint8_t filter_height,
                              uint8_t dilation_across, uint8_t dilation_down, bool is_filter_wide,
                              bool is_filter_high, bool transposes, bool uses_right_map, uint16_t channels) {
    const ImageWindow window{k_extent,
                             m_extent,
                             k_start,
                             m_start,
                             channels,
                             static_cast<uint16_t>(filter_width + (is_filter_wide ? 256 : 0)),
                             static_cast<uint16_t>(filter_height + (is_filter_high ? 256 : 0)),
                             stride_across,
                             stride_down,
                             dilation_across,
                             dilation_down,
                             transposes,
                             uses_right_map};
    issue_cube(instruction(call, kLoadImage, window, dst, src));
}

}  // namespace msdump_sim::cube

namespace AscendC {

template <typename Element, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename Value = PrimT<Element>>
MSDUMP_CALL void LoadData(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                          const LoadData3DParamsV2<Value>& how) {
    if constexpr (kConfig.isSetFMatrix) SetFmatrix(how.l1H, how.l1W, how.padList, FmatrixMode::FMATRIX_LEFT);
    if constexpr (kConfig.isSetPadding) SetLoadDataPaddingValue(how.padValue);
    msdump_sim::cube::load_image("LoadData", msdump_sim::operand(dst), msdump_sim::operand(src),
                                 how.kExtension, how.mExtension, how.kStartPt, how.mStartPt, how.strideW,
                                 how.strideH, how.filterW, how.filterH, how.dilationFilterW,
                                 how.dilationFilterH, how.filterSizeW, how.filterSizeH, how.enTranspose,
                                 how.fMatrixCtrl, how.channelSize);
}

template <typename Element>
MSDUMP_CALL void LoadData(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                          const LoadData3DParamsV2Pro& how) {
    const uint64_t extents = how.extConfig;
    const uint64_t filter = how.filterConfig;
    msdump_sim::cube::load_image("LoadData", msdump_sim::operand(dst), msdump_sim::operand(src), extents,
                                 extents >> 16U, extents >> 32U, extents >> 48U, filter, filter >> 8U,
                                 filter >> 16U, filter >> 24U, filter >> 32U, filter >> 40U, how.filterSizeW,
                                 how.filterSizeH, how.enTranspose, how.fMatrixCtrl, how.channelSize);
}

}  // namespace AscendC

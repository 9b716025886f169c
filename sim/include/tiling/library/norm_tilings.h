// The host functions of the norms. They fill the fields that give the shape, and leave at 0 those that place
// the vendor's own buffers. `Tiling` is the kernel's struct or the one in optiling.
#pragma once

#include "structs.h"

namespace msdump_sim::library {

// `shape` starts with B, S and H. `real_columns` is H without its padding.
template <typename Plain>
Plain row_tiling(const TensorShape& shape, uint32_t real_columns) {
    Plain tiling;
    tiling.bLength = length_of(shape, 0);
    tiling.sLength = length_of(shape, 1);
    tiling.hLength = length_of(shape, 2);
    tiling.originalHLength = real_columns;
    return tiling;
}

template <typename Plain>
Plain layer_tiling(const TensorShape& shape, uint32_t real_columns) {
    auto tiling = row_tiling<Plain>(shape, real_columns);
    tiling.meanVarSize = tiling.bLength * tiling.sLength;
    tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
    tiling.lastDimValueBack = 1 / static_cast<float>(real_columns);
    return tiling;
}

// Only a norm of half keeps a row in its scratch.
inline uint32_t norm_scratch(uint32_t columns, uint32_t element_bytes) {
    return scratch_for(element_bytes == sizeof(float) ? 0 : in_whole_blocks(columns, element_bytes));
}

inline bool fits_padded(const TensorShape& padded, const TensorShape& real, uint32_t element_bytes) {
    return padded.GetDimNum() == 3 && real.GetDimNum() == 3 && padded.GetDim(0) == real.GetDim(0) &&
           padded.GetDim(1) == real.GetDim(1) && real.GetDim(2) > 0 && padded.GetDim(2) >= real.GetDim(2) &&
           length_of(padded, 2) * element_bytes % 32 == 0;
}

inline uint32_t area_of(const TensorShape& images) { return length_of(images, 2) * length_of(images, 3); }

}  // namespace msdump_sim::library

namespace AscendC {

// The shape is B, S, H and H without its padding.
inline void GetLayerNormMaxMinTmpSize(const TensorShape& shape, uint32_t element_bytes,
                                      bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
    most = least = msdump_sim::library::norm_scratch(shape.GetDim(2), element_bytes);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/,
                              uint32_t /*element_bytes*/, bool /*reuses_source*/, Tiling& result) {
    using namespace msdump_sim::library;
    if (has_rank("GetLayerNormNDTilingInfo", shape, 4))
        assign(result, layer_tiling<tiling::LayerNormTiling>(shape, length_of(shape, 3)));
}

template <typename Tiling>
void GetLayerNormNDTillingInfo(const TensorShape& shape, uint32_t scratch_bytes, uint32_t element_bytes,
                               bool reuses_source, Tiling& result) {
    AscendC::GetLayerNormNDTilingInfo(shape, scratch_bytes, element_bytes, reuses_source, result);
}

// The shape is A and R.
inline void GetLayerNormMaxMinTmpSize(const TensorShape& shape, uint32_t element_bytes,
                                      bool /*reuses_source*/, bool /*gives_rstd*/, bool /*gives_only_rows*/,
                                      uint32_t& most, uint32_t& least) {
    most = least = msdump_sim::library::norm_scratch(shape.GetDim(1), element_bytes);
}

inline void GetNormalizeMaxMinTmpSize(const TensorShape& shape, uint32_t /*weight_bytes*/,
                                      uint32_t element_bytes, bool /*reuses_source*/, bool /*gives_rstd*/,
                                      bool /*gives_only_rows*/, uint32_t& most, uint32_t& least) {
    most = least = msdump_sim::library::norm_scratch(shape.GetDim(1), element_bytes);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/, uint32_t element_bytes,
                              bool /*reuses_source*/, bool /*gives_rstd*/, Tiling& result) {
    using namespace msdump_sim::library;
    tiling::LayerNormSeparateTiling plain;
    plain.aLength = plain.meanVarSize = length_of(shape, 0);
    plain.rLength = length_of(shape, 1);
    plain.inputXSize = plain.aLength * in_whole_blocks(plain.rLength, element_bytes);
    plain.rValueBack = 1 / static_cast<float>(plain.rLength);
    assign(result, plain);
}

inline bool GetRmsNormMaxMinTmpSize(const TensorShape& shape, uint32_t element_bytes, uint32_t& most,
                                    uint32_t& least, bool /*is_basic_block*/ = false) {
    most = least = msdump_sim::library::norm_scratch(shape.GetDim(2), element_bytes);
    return shape.GetDimNum() == 3;
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& real, uint32_t scratch_bytes,
                          uint32_t element_bytes, Tiling& result, bool /*is_basic_block*/ = false) {
    using namespace msdump_sim::library;
    if (!fits_padded(shape, real, element_bytes) ||
        scratch_bytes < norm_scratch(length_of(shape, 2), element_bytes))
        return false;
    auto plain = row_tiling<tiling::RmsNormTiling>(shape, length_of(real, 2));
    plain.reciprocalOfHLength = 1 / static_cast<float>(plain.originalHLength);
    assign(result, plain);
    return true;
}

inline bool GetDeepNormMaxMinTmpSize(const TensorShape& shape, uint32_t element_bytes, bool /*reuses_source*/,
                                     bool /*is_basic_block*/, uint32_t& most, uint32_t& least) {
    return GetRmsNormMaxMinTmpSize(shape, element_bytes, most, least);
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& real, uint32_t scratch_bytes,
                           uint32_t element_bytes, bool /*reuses_source*/, bool /*is_basic_block*/,
                           Tiling& result) {
    using namespace msdump_sim::library;
    if (!fits_padded(shape, real, element_bytes) ||
        scratch_bytes < norm_scratch(length_of(shape, 2), element_bytes))
        return false;
    assign(result, layer_tiling<tiling::DeepNormTiling>(shape, length_of(real, 2)));
    return true;
}

inline bool GetBatchNormMaxMinTmpSize(const TensorShape& shape, const TensorShape& real,
                                      uint32_t element_bytes, bool /*reuses_source*/, uint32_t& most,
                                      uint32_t& least, bool /*is_basic_block*/ = false) {
    most = least = msdump_sim::library::norm_scratch(real.GetDim(0), element_bytes);
    return shape.GetDimNum() == 3 && real.GetDimNum() == 3;
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& real, uint32_t scratch_bytes,
                              uint32_t element_bytes, bool /*reuses_source*/, Tiling& result,
                              bool /*is_basic_block*/ = false) {
    using namespace msdump_sim::library;
    if (shape.GetDimNum() != 3 || real.GetDim(0) <= 0 ||
        scratch_bytes < norm_scratch(length_of(real, 0), element_bytes))
        return false;
    tiling::BatchNormTiling plain;
    plain.originalBLength = length_of(real, 0);
    plain.meanVarSize = length_of(shape, 1) * length_of(shape, 2);
    plain.firstDimValueBack = 1 / static_cast<float>(plain.originalBLength);
    assign(result, plain);
    return true;
}

inline void GetGroupNormMaxMinTmpSize(const TensorShape& shape, uint32_t element_bytes,
                                      bool /*reuses_source*/, uint32_t groups, uint32_t& most,
                                      uint32_t& least) {
    using namespace msdump_sim::library;
    const uint32_t channels = groups != 0 ? length_of(shape, 1) / groups : 0;
    most = least = norm_scratch(channels * in_whole_blocks(area_of(shape), element_bytes), element_bytes);
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/, uint32_t element_bytes,
                              bool /*reuses_source*/, uint32_t groups, Tiling& result) {
    using namespace msdump_sim::library;
    if (!has_rank("GetGroupNormNDTilingInfo", shape, 4)) return;
    tiling::GroupNormTiling plain;
    plain.n = length_of(shape, 0);
    plain.c = length_of(shape, 1);
    plain.hw = area_of(shape);
    plain.g = groups;
    plain.d = groups != 0 ? plain.c / groups : 0;
    plain.hwAlignSize = in_whole_blocks(plain.hw, element_bytes);
    plain.dhwAlignSize = plain.d * plain.hwAlignSize;
    plain.inputXSize = plain.n * plain.c * plain.hwAlignSize;
    plain.meanVarSize = plain.n * groups;
    plain.factor = 1 / static_cast<float>(plain.d * plain.hw);
    assign(result, plain);
}

inline void GetLayerNormGradMaxMinTmpSize(const TensorShape& shape, uint32_t /*element_bytes*/,
                                          bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
    most = least = msdump_sim::library::scratch_for(2 * shape.GetDim(2));
}

template <typename Tiling>
void GetLayerNormGradNDTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/,
                                  uint32_t /*element_bytes*/, bool /*reuses_source*/, Tiling& result) {
    using namespace msdump_sim::library;
    if (has_rank("GetLayerNormGradNDTilingInfo", shape, 4))
        assign(result, row_tiling<tiling::LayerNormGradTiling>(shape, length_of(shape, 3)));
}

inline void GetLayerNormGradBetaMaxMinTmpSize(const TensorShape& /*shape*/, uint32_t /*element_bytes*/,
                                              bool /*reuses_source*/, uint32_t& most, uint32_t& least) {
    most = least = msdump_sim::library::scratch_for();
}

template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/,
                                      uint32_t /*element_bytes*/, bool /*reuses_source*/, Tiling& result) {
    using namespace msdump_sim::library;
    if (!has_rank("GetLayerNormGradBetaNDTilingInfo", shape, 4)) return;
    auto plain = row_tiling<tiling::LayerNormGradBetaTiling>(shape, length_of(shape, 3));
    plain.bsLength = plain.bLength * plain.sLength;
    plain.bshLength = plain.bsLength * plain.hLength;
    assign(result, plain);
}

}  // namespace AscendC

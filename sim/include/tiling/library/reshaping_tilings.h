// The host functions of Pad, UnPad, Transpose and TopK. They fill the fields that give the shape, and leave
// the others at 0. `Tiling` is the kernel's struct or the one in optiling.
#pragma once

#include "structs.h"

namespace AscendC {

template <typename Tiling>
void PadTilingFunc(const TensorShape& shape, const TensorShape& real, uint32_t /*scratch_bytes*/,
                   uint32_t /*element_bytes*/, Tiling& result) {
    using namespace msdump_sim::library;
    if (has_rank("PadTilingFunc", shape, 2))
        assign(result, tiling::PadTiling{length_of(shape, 0), length_of(shape, 1), length_of(real, 1)});
}

template <typename Tiling>
void UnPadTilingFunc(const TensorShape& shape, uint32_t /*scratch_bytes*/, uint32_t /*element_bytes*/,
                     Tiling& result) {
    using namespace msdump_sim::library;
    if (has_rank("UnPadTilingFunc", shape, 2))
        assign(result, tiling::UnPadTiling{length_of(shape, 0), length_of(shape, 1)});
}

// `type` is the number of a TransposeType. The shape is H and W for type 7, and else B, N, S and H / N.
template <typename Tiling>
void GetTransposeTilingInfo(const TensorShape& shape, uint32_t /*scratch_bytes*/, uint32_t element_bytes,
                            uint32_t type, Tiling& result) {
    using namespace msdump_sim::library;
    constexpr uint32_t kLastSwap = 2, kSplitToFractals = 3, kPlain = 7;
    if (!has_rank("GetTransposeTilingInfo", shape, type == kPlain ? 2 : 4)) return;
    const auto padded = [&](size_t axis) { return in_whole_blocks(length_of(shape, axis), 2); };
    tiling::ConfusionTransposeTiling plain{element_bytes != 0 ? 32 / element_bytes : 0, length_of(shape, 0),
                                           length_of(shape, 1)};
    if (type <= kLastSwap) {
        plain.param3 = padded(3);
        plain.param4 = padded(2);
    } else if (type == kSplitToFractals) {
        plain.param3 = length_of(shape, 3);
        plain.param9 = padded(2);
    } else if (type != kPlain) {
        plain.param3 = length_of(shape, 3);
        plain.param6 = padded(2) / 16;
    }
    assign(result, plain);
}

template <typename Tiling>
void GetConfusionTransposeTilingInfo(const TensorShape& shape, uint32_t scratch_bytes, uint32_t element_bytes,
                                     uint32_t type, Tiling& result) {
    AscendC::GetTransposeTilingInfo(shape, scratch_bytes, element_bytes, type, result);
}

template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t scratch_bytes,
                                         uint32_t element_bytes, Tiling& result) {
    AscendC::GetTransposeTilingInfo(shape, scratch_bytes, element_bytes, 7, result);
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& /*platform*/, int32_t inner, int32_t outter,
                    int32_t k, uint32_t element_bytes, bool /*has_indices*/, TopKMode /*mode*/,
                    bool /*takes_largest*/, Tiling& result) {
    using namespace msdump_sim::library;
    if (element_bytes == 0) return false;
    tiling::TopkTiling plain;
    plain.tmpLocalSize = static_cast<int32_t>(scratch_for() / element_bytes);
    plain.allDataSize = inner * outter;
    plain.kAlignFourBytes = static_cast<int32_t>(in_whole_blocks(k, 4));
    plain.kAlignTwoBytes = static_cast<int32_t>(in_whole_blocks(k, 2));
    assign(result, plain);
    return true;
}

}  // namespace AscendC

// The shape that a tensor may carry, for DumpTensor and high-level calls. Host code includes this too.
#pragma once

#include <cstdint>

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

inline constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t* sizes, DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, sizes, rank, sizes, format) {}
    ShapeInfo(uint8_t rank, const uint32_t* sizes, uint8_t original_rank, const uint32_t* original_sizes,
              DataFormat format)
        : shapeDim(rank < K_MAX_DIM ? rank : K_MAX_DIM),
          originalShapeDim(original_rank < K_MAX_DIM ? original_rank : K_MAX_DIM),
          dataFormat(format) {
        for (uint8_t axis = 0; axis < shapeDim; ++axis) shape[axis] = sizes[axis];
        for (uint8_t axis = 0; axis < originalShapeDim; ++axis) originalShape[axis] = original_sizes[axis];
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (uint8_t axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

}  // namespace AscendC

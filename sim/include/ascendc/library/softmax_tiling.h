// Fills a softmax's tiling, in a kernel or on the host.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

namespace msdump_sim::library {

// The calls read only the shape from it. Kernels read the other fields, so those describe a true split of the
// rows into parts that fit `scratch_floats`.
template <typename Tiling = AscendC::tiling::SoftMaxTiling>
constexpr Tiling softmax_tiling(uint32_t rows, uint32_t columns, uint32_t statistic_bytes,
                                uint32_t scratch_floats) {
    constexpr uint32_t kRowsTogether = 8;
    const uint32_t width = statistic_bytes != 0 ? 32 / statistic_bytes : 0;
    uint32_t part = scratch_floats / (columns + 1);
    if (part >= rows) {
        part = rows;
    } else if (part > kRowsTogether) {
        part -= part % kRowsTogether;
    }
    if (part == 0) part = 1;
    const uint32_t tail = rows % part;
    return {rows,        columns, rows * columns, rows,        width, rows * width,
            part,        columns, part * columns, part,        width, part * width,
            rows / part, tail,    tail * columns, tail * width};
}

}  // namespace msdump_sim::library

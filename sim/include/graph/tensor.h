// The shape that the tiling functions of high-level calls take.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "error_codes.h"
#include "types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return has_unknown_rank() ? 0 : dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t axis, int64_t size) {
        if (axis >= dims_.size()) return GRAPH_FAILED;
        dims_[axis] = size;
        return GRAPH_SUCCESS;
    }

    // -1 if a size is unknown. It is 0 if there are no dimensions, or if the product overflows.
    int64_t GetShapeSize() const {
        int64_t count = dims_.empty() ? 0 : 1;
        for (const int64_t size : dims_) {
            if (size == UNKNOWN_DIM || size == UNKNOWN_DIM_NUM) return UNKNOWN_DIM;
            if (__builtin_mul_overflow(count, size, &count)) return 0;
        }
        return count;
    }

private:
    bool has_unknown_rank() const { return dims_.size() == 1 && dims_[0] == UNKNOWN_DIM_NUM; }

    std::vector<int64_t> dims_;
};

}  // namespace ge

// The shape of a tensor, as an operator's host functions see it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& sizes) {
        for (const int64_t size : sizes) AppendDim(size);
    }

    bool operator==(const Shape& other) const {
        return std::equal(sizes_, sizes_ + rank_, other.sizes_, other.sizes_ + other.rank_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }

    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? sizes_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return sizes_[axis]; }
    int64_t& operator[](size_t axis) { return sizes_[axis]; }

    // As in CANN, the rank grows only up to `axis`, so a new axis needs SetDimNum as well.
    void SetDim(size_t axis, int64_t size) {
        if (axis >= kMaxDimNum) return;
        sizes_[axis] = size;
        rank_ = std::max(rank_, axis);
    }

    Shape& AppendDim(int64_t size) {
        if (rank_ < kMaxDimNum) sizes_[rank_++] = size;
        return *this;
    }

    int64_t GetShapeSize() const {
        int64_t count = 1;
        for (size_t axis = 0; axis < rank_; ++axis)
            if (__builtin_mul_overflow(count, sizes_[axis], &count)) return kInvalidDimValue;
        return count;
    }

private:
    size_t rank_ = 0;
    int64_t sizes_[kMaxDimNum] = {};
};

}  // namespace gert

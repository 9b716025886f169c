// The bytes that a tiling function writes for its kernel.
#pragma once

#include <cstring>

#include "continuous_vector.h"

namespace gert {

class TilingData {
public:
    explicit TilingData(size_t capacity) : capacity_(capacity) {}
    TilingData(const TilingData&) = delete;
    TilingData& operator=(const TilingData&) = delete;

    static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity) {
        return msdump_sim::header_with_room<TilingData>(capacity, 1);
    }

    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    const void* GetData() const { return this + 1; }
    void* GetData() { return this + 1; }

    // The start of the added bytes, or null if they do not fit.
    void* Expand(size_t bytes) {
        if (size_ > capacity_ || bytes > capacity_ - size_) return nullptr;
        size_ += bytes;
        return static_cast<uint8_t*>(GetData()) + size_ - bytes;
    }

    template <typename T>
    ge::graphStatus Append(const T* values, size_t count) {
        void* end = count <= capacity_ / sizeof(T) ? Expand(count * sizeof(T)) : nullptr;
        if (end == nullptr) return ge::GRAPH_FAILED;
        std::memcpy(end, values, count * sizeof(T));
        return ge::GRAPH_SUCCESS;
    }

    template <typename T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

    template <typename T>
    TilingData& operator<<(const T& value) {
        Append(value);
        return *this;
    }

private:
    size_t capacity_;
    size_t size_ = 0;
};

}  // namespace gert

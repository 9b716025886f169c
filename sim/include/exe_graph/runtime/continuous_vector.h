// Lists whose elements follow their header in one block of memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "../../graph/error_codes.h"

namespace msdump_sim {

// A `Header` made from `capacity`, and then zeroed room for that many elements. Null if they cannot be had.
template <typename Header>
std::unique_ptr<uint8_t[]> header_with_room(size_t capacity, size_t element_bytes) {
    if (capacity > (PTRDIFF_MAX - sizeof(Header)) / element_bytes) return nullptr;
    std::unique_ptr<uint8_t[]> block(new (std::nothrow) uint8_t[sizeof(Header) + capacity * element_bytes]());
    if (block) new (block.get()) Header(capacity);
    return block;
}

}  // namespace msdump_sim

namespace gert {

class ContinuousVector {
public:
    explicit ContinuousVector(size_t capacity) : capacity_(capacity) {}
    ContinuousVector(const ContinuousVector&) = delete;
    ContinuousVector& operator=(const ContinuousVector&) = delete;

    template <typename T>
    static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
        return msdump_sim::header_with_room<ContinuousVector>(capacity, sizeof(T));
    }

    size_t GetCapacity() const { return capacity_; }
    size_t GetSize() const { return size_; }
    const void* GetData() const { return this + 1; }
    void* MutableData() { return this + 1; }

    ge::graphStatus SetSize(size_t size) {
        if (size > capacity_) return ge::GRAPH_FAILED;
        size_ = size;
        return ge::GRAPH_SUCCESS;
    }

private:
    size_t capacity_;
    size_t size_ = 0;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

}  // namespace gert

namespace msdump_sim {

template <typename T>
std::shared_ptr<gert::ContinuousVector> continuous_copy(const std::vector<T>& values) {
    const std::shared_ptr<uint8_t[]> block = gert::ContinuousVector::Create<T>(values.size());
    auto* list = reinterpret_cast<gert::ContinuousVector*>(block.get());
    list->SetSize(values.size());
    std::copy(values.begin(), values.end(), static_cast<T*>(list->MutableData()));
    return {block, list};
}

}  // namespace msdump_sim

namespace gert {

class ContinuousVectorVector {
public:
    template <typename T>
    explicit ContinuousVectorVector(const std::vector<std::vector<T>>& lists) {
        for (const auto& list : lists) lists_.push_back(msdump_sim::continuous_copy(list));
    }

    size_t GetSize() const { return lists_.size(); }
    const ContinuousVector* Get(size_t index) const {
        return index < lists_.size() ? lists_[index].get() : nullptr;
    }

private:
    std::vector<std::shared_ptr<ContinuousVector>> lists_;
};

}  // namespace gert

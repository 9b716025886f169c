// A list of tensors, as the operator framework passes it for a dynamic input or output.
//
// In 64-bit words: the offset of the pointers in bytes; a record for each tensor; the pointers. A record is a
// word with the rank in its low half, and then the sizes. The high half is the number of tensors in the first
// record, or else each record's index.
#pragma once

#include "tensor.h"

namespace AscendC {

template <typename Element>
class TensorDesc {
public:
    // Where GetDesc is to put the sizes.
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }

    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    Element* GetDataPtr() const { return data_; }

    uint64_t GetShape(uint32_t axis) const {
        if (axis >= rank_)
            msdump_sim::engine->report("assertion", "GetShape", "the tensor has no such axis", false);
        return shape_[axis];
    }

    GlobalTensor<Element> GetDataObj() const {
        uint64_t count = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) count *= shape_[axis];
        GlobalTensor<Element> tensor;
        // The device's library gives the size in bytes here.
        tensor.SetGlobalBuffer(data_, count * sizeof(Element));
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    Element* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* list, uint32_t /*bytes*/ = UINT32_MAX, uint32_t /*count*/ = UINT32_MAX) {
        Init(list);
    }

    void Init(void* list, uint32_t /*bytes*/ = UINT32_MAX, uint32_t /*count*/ = UINT32_MAX) {
        const auto* const words = static_cast<const uint64_t*>(list);
        records_ = words + 1;
        pointers_ = words + words[0] / sizeof(uint64_t);
        rank_ = static_cast<uint32_t>(records_[0]);
        count_ = records_[0] >> 32U;
        if (count_ == 0) count_ = (*(pointers_ - record_words()) >> 32U) + 1;
    }

    uint32_t GetSize() const { return count_; }

    template <typename Element>
    Element* GetDataPtr(uint32_t index) const {
        if (index >= count_)
            msdump_sim::engine->report("assertion", "GetDataPtr", "the list has no tensor of this index",
                                       false);
        return reinterpret_cast<Element*>(pointers_[index]);
    }

    template <typename Element>
    void GetDesc(TensorDesc<Element>& desc, uint32_t index) const {
        if (desc.shape_ == nullptr && rank_ != 0)
            msdump_sim::fault("GetDesc", "the TensorDesc has no room for a shape: call SetShapeAddr first");
        desc.rank_ = rank_;
        desc.index_ = index;
        desc.data_ = GetDataPtr<Element>(index);
        for (uint32_t axis = 0; axis < rank_; ++axis)
            desc.shape_[axis] = records_[index * record_words() + 1 + axis];
    }

private:
    // A list without shapes has one word in their place.
    uint64_t record_words() const { return rank_ == 0 ? 2 : 1 + rank_; }

    const uint64_t* records_ = nullptr;
    const uint64_t* pointers_ = nullptr;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC

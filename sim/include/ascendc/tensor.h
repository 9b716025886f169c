// GlobalTensor and LocalTensor: typed views of GM and UB.
#pragma once

#include "global_memory.h"
#include "local_memory.h"

namespace msdump_sim {

template <template <typename> class Tensor, typename Element, typename Address>
class TensorView {
public:
    using PrimType = Element;

    TensorView() = default;
    TensorView(const Address& address, uint64_t bytes) : address_(address), bytes_(bytes) {}

    // A view that starts `index` elements further on, not an element.
    Tensor<Element> operator[](uint64_t index) const {
        const uint64_t skipped = index * sizeof(Element);
        return {address_.advanced(skipped), skipped < bytes_ ? bytes_ - skipped : 0};
    }

    template <typename Other>
    Tensor<Other> ReinterpretCast() const {
        return {address_, bytes_};
    }

    Element GetValue(uint64_t index) const {
        Element value;
        element(index).read("GetValue", &value, sizeof value);
        return value;
    }

    template <typename Value = Element>
    void SetValue(uint64_t index, Value value) const {
        const auto converted = static_cast<Element>(value);
        __builtin_memcpy(element(index).writable("SetValue", sizeof converted), &converted, sizeof converted);
    }

    // The caller may assign to the reference, so it is checked as a write.
    Element& operator()(uint64_t index) const {
        return *reinterpret_cast<Element*>(element(index).writable("operator()", sizeof(Element)));
    }

    friend const Address& address_of(const TensorView& tensor) { return tensor.address_; }

protected:
    uint64_t element_count() const { return bytes_ / sizeof(Element); }

private:
    Address element(uint64_t index) const { return address_.advanced(index * sizeof(Element)); }

    Address address_;
    uint64_t bytes_ = 0;
};

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
class GlobalTensor : public msdump_sim::TensorView<GlobalTensor, Element, msdump_sim::GlobalAddress> {
public:
    using msdump_sim::TensorView<AscendC::GlobalTensor, Element, msdump_sim::GlobalAddress>::TensorView;

    // `count` only sets what GetSize returns. The bounds are those of the allocation.
    void SetGlobalBuffer(Element* buffer, uint64_t count = 0) {
        *this = {msdump_sim::GlobalAddress(buffer), count * sizeof(Element)};
    }

    uint64_t GetSize() const { return this->element_count(); }
};

template <typename Element>
class LocalTensor : public msdump_sim::TensorView<LocalTensor, Element, msdump_sim::LocalAddress> {
public:
    using msdump_sim::TensorView<AscendC::LocalTensor, Element, msdump_sim::LocalAddress>::TensorView;

    uint32_t GetSize() const { return this->element_count(); }
};

}  // namespace AscendC

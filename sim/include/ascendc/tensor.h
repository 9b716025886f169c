// GlobalTensor and LocalTensor: typed views of GM and UB.
#pragma once

#include "global_memory.h"
#include "local_memory.h"

namespace msdump_sim {

// What an operator on two tensors gives: a call that still lacks its destination.
template <typename Assign>
struct TensorExpression {
    Assign assign_to;
};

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
        return *reinterpret_cast<Element*>(element(index).referenced("operator()", sizeof(Element)));
    }

    friend const Address& address_of(const TensorView& tensor) { return tensor.address_; }

protected:
    uint64_t element_count() const { return bytes_ / sizeof(Element); }
    void set_byte_count(uint64_t bytes) { bytes_ = bytes; }

private:
    Address element(uint64_t index) const { return address_.advanced(index * sizeof(Element)); }

    Address address_;
    uint64_t bytes_ = 0;
};

}  // namespace msdump_sim

namespace AscendC {

// The cube unit's positions are left out, so that the compiler refuses them by name.
enum class TPosition { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };
using QuePosition = TPosition;
enum class Hardware { GM, UB };

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename Element>
using PrimT = Element;

template <typename Element>
class GlobalTensor : public msdump_sim::TensorView<GlobalTensor, Element, msdump_sim::GlobalAddress> {
public:
    using msdump_sim::TensorView<AscendC::GlobalTensor, Element, msdump_sim::GlobalAddress>::TensorView;

    // `count` only sets what GetSize returns. The bounds are those of the allocation.
    void SetGlobalBuffer(Element* buffer, uint64_t count = 0) {
        *this = {msdump_sim::GlobalAddress(buffer), count * sizeof(Element)};
    }

    uint64_t GetSize() const { return this->element_count(); }

    Element* GetPhyAddr(uint64_t index = 0) const {
        return reinterpret_cast<Element*>(address_of(*this).unchecked()) + index;
    }

    // No cache is simulated.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode /*mode*/) {}
};

template <typename Element>
class LocalTensor : public msdump_sim::TensorView<LocalTensor, Element, msdump_sim::LocalAddress> {
public:
    using msdump_sim::TensorView<AscendC::LocalTensor, Element, msdump_sim::LocalAddress>::TensorView;

    LocalTensor() = default;
    LocalTensor(TPosition /*position*/, uint32_t address, uint32_t count)
        : LocalTensor({msdump_sim::addressed_buffer("LocalTensor", address, count * sizeof(Element))},
                      count * sizeof(Element)) {}

    template <typename Assign>
    void operator=(const msdump_sim::TensorExpression<Assign>& expression) const {
        expression.assign_to(*this);
    }

    uint32_t GetSize() const { return this->element_count(); }
    uint32_t GetLength() const { return GetSize() * sizeof(Element); }
    void SetSize(uint32_t count) { this->set_byte_count(count * sizeof(Element)); }
    void SetBufferLen(uint32_t bytes) { this->set_byte_count(bytes); }

    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& source, uint32_t index) {
        *this = source[index].template ReinterpretCast<Element>();
    }

    // A pointer of this process, so that a kernel can cast it to `__ubuf__ T*`.
    uint64_t GetPhyAddr(uint32_t index = 0) const {
        return reinterpret_cast<uint64_t>(address_of(*this).unchecked()) + index * sizeof(Element);
    }
};

}  // namespace AscendC

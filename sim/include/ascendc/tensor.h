// GlobalTensor and LocalTensor: typed views of GM and of on-chip memory.
#pragma once

#include "positions.h"

namespace msdump_sim {

// What an operator on two tensors gives: a call that still lacks its destination.
template <typename Assign>
struct TensorExpression {
    Assign assign_to;
};

// The size of a GlobalTensor that was given none.
inline constexpr uint64_t kNoSize = ~0ULL;

MSDUMP_CALL Address placed_buffer(const char* call, uint32_t address, uint64_t bytes,
                                  Space space = Space::kUnified) {
    const uint64_t start = control(call, Control::kPlaceBuffer, address, bytes, space);
    const uint64_t size = (bytes + kDataBlockBytes - 1) / kDataBlockBytes * kDataBlockBytes;
    return {start, start, static_cast<uint32_t>(size), kAddressedBuffer, space};
}

// The fields go one by one, because the CPU stalls on copying a struct that was just put together.
MSDUMP_INLINE Address moved(const Address& address, uint64_t bytes = 0) {
    return {address.at + bytes, address.origin, address.size, address.buffer, address.space};
}

template <template <typename> class Tensor, typename Element, Space kSpace>
class TensorView {
public:
    using PrimType = Element;

    TensorView() = default;
    MSDUMP_INLINE TensorView(const Address& address, uint64_t bytes, uint64_t skipped = 0)
        : address_(moved(address, skipped)), bytes_(bytes) {}

    // A view that starts `index` elements further on, not an element.
    MSDUMP_CALL Tensor<Element> operator[](uint64_t index) const {
        const uint64_t skipped = index * sizeof(Element);
        return {address_, bytes_ == kNoSize ? kNoSize : skipped < bytes_ ? bytes_ - skipped : 0, skipped};
    }

    template <typename Other>
    MSDUMP_CALL Tensor<Other> ReinterpretCast() const {
        return {address_, bytes_};
    }

    MSDUMP_CALL Element GetValue(uint64_t index) const {
        std::remove_cv_t<Element> value;
        access("GetValue", Access::kLoad, index, &value);
        return value;
    }

    template <typename Value = Element>
    MSDUMP_CALL void SetValue(uint64_t index, Value value) const {
        auto converted = static_cast<Element>(value);
        access("SetValue", Access::kStore, index, &converted);
    }

    MSDUMP_CALL Element& operator()(uint64_t index) const {
        return *static_cast<Element*>(access("operator()", Access::kReference, index, nullptr));
    }

    [[gnu::always_inline]] friend const Address& address_of(const TensorView& tensor) {
        return tensor.address_;
    }

protected:
    MSDUMP_INLINE void* access(const char* call, Access how, uint64_t index, void* value) const {
        const Operand operand = element(index);
        return engine->access(call, how, &operand, sizeof(Element), value);
    }

    Address address_{0, 0, 0, 0, kSpace};
    uint64_t bytes_ = 0;

private:
    MSDUMP_INLINE Operand element(uint64_t index) const {
        return {moved(address_, index * sizeof(Element)), type_of<Element>};
    }
};

template <template <typename> class Tensor, typename Element, Space kSpace>
MSDUMP_INLINE Operand operand(const TensorView<Tensor, Element, kSpace>& tensor, Strides strides = {}) {
    return {moved(address_of(tensor)), type_of<Element>, strides};
}

// For a call that reads the tensor as another type.
template <typename Tensor>
MSDUMP_INLINE Operand operand_as(Type type, const Tensor& tensor, Strides strides = {}) {
    return {moved(address_of(tensor)), type, strides};
}

}  // namespace msdump_sim

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename Element>
using PrimT = Element;

template <typename Element>
class GlobalTensor : public msdump_sim::TensorView<GlobalTensor, Element, msdump_sim::Space::kGlobal> {
public:
    GlobalTensor() = default;
    MSDUMP_INLINE GlobalTensor(const msdump_sim::Address& address, uint64_t bytes, uint64_t skipped = 0)
        : GlobalTensor::TensorView(address, bytes, skipped) {}

    // `count` only sets what GetSize returns. The bounds are those of the allocation.
    MSDUMP_CALL void SetGlobalBuffer(Element* buffer, uint64_t count) {
        SetGlobalBuffer(buffer);
        this->bytes_ = count * sizeof(Element);
    }

    MSDUMP_CALL void SetGlobalBuffer(Element* buffer) {
        this->address_.at = this->address_.origin = reinterpret_cast<uint64_t>(buffer);
        this->bytes_ = msdump_sim::kNoSize;
        if (buffer != nullptr) this->access("SetGlobalBuffer", msdump_sim::Access::kBind, 0, nullptr);
    }

    MSDUMP_CALL uint64_t GetSize() const {
        if (this->bytes_ != msdump_sim::kNoSize) return this->bytes_ / sizeof(Element);
        msdump_sim::engine->report(
            "size-never-given", "GetSize",
            "the tensor has no size, so the result is 0: give SetGlobalBuffer the number of elements", false);
        return 0;
    }

    MSDUMP_CALL Element* GetPhyAddr(uint64_t index = 0) const {
        return reinterpret_cast<Element*>(this->address_.at) + index;
    }

    // The L2 cache is shared by all cores, so it changes no result.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode /*mode*/) {}
};

template <typename Element>
class LocalTensor : public msdump_sim::TensorView<LocalTensor, Element, msdump_sim::Space::kUnified> {
public:
    MSDUMP_INLINE LocalTensor(const msdump_sim::Address& address, uint64_t bytes, uint64_t skipped = 0)
        : LocalTensor::TensorView(address, bytes, skipped) {}
    LocalTensor() = default;
    MSDUMP_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t count)
        : LocalTensor(msdump_sim::placed_buffer("LocalTensor", address, count * sizeof(Element),
                                                msdump_sim::space_of(position)),
                      count * sizeof(Element)) {
        if (__builtin_constant_p(position) && position > TPosition::GM && position < TPosition::CO2)
            msdump_sim::mark_cube_unit();
    }

    template <typename Assign>
    void operator=(const msdump_sim::TensorExpression<Assign>& expression) const {
        expression.assign_to(*this);
    }

    uint32_t GetSize() const { return this->bytes_ / sizeof(Element); }
    uint32_t GetLength() const { return GetSize() * sizeof(Element); }
    void SetSize(uint32_t count) { this->bytes_ = count * sizeof(Element); }
    void SetBufferLen(uint32_t bytes) { this->bytes_ = bytes; }

    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& source, uint32_t index) {
        *this = source[index].template ReinterpretCast<Element>();
    }

    // A pointer of this process, so that a kernel can cast it to `__ubuf__ T*`.
    MSDUMP_CALL uint64_t GetPhyAddr(uint32_t index = 0) const {
        return reinterpret_cast<uint64_t>(
            this->access("GetPhyAddr", msdump_sim::Access::kExpose, index, nullptr));
    }
};

}  // namespace AscendC

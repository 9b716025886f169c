// GlobalTensor and LocalTensor: typed views of GM and of on-chip memory.
#pragma once

#include "layout.h"
#include "shape_info.h"
#include "tensor_address.h"

namespace msdump_sim {

// What an operator on two tensors gives: a call that still lacks its destination.
template <typename Assign>
struct TensorExpression {
    Assign assign_to;
};

// Few tensors have a shape, and the others should not pay for clearing or copying one.
struct OptionalShape {
    MSDUMP_INLINE OptionalShape() {}

    union {
        AscendC::ShapeInfo info;
    };
    bool is_set = false;
};

template <template <typename> class Tensor, typename Element, Space kSpace>
class TensorView : public std::conditional_t<kSpace == Space::kGlobal, GlobalAddress<Element>, LocalAddress> {
    static_assert(!AscendC::is_tensorTrait_v<Element>,
                  "a tensor of TensorTrait is not simulated: give the tensor its element type");

public:
    using PrimType = Element;

    MSDUMP_INLINE TensorView() {}
    MSDUMP_INLINE TensorView(const Address& address, uint64_t bytes, uint64_t skipped = 0) {
        this->point_at(moved(address, skipped), bytes);
    }

    // A view that starts `index` elements further on, not an element.
    MSDUMP_CALL Tensor<Element> operator[](uint64_t index) const {
        Tensor<Element> rest = view<Element>();
        rest.skip(bytes_for<Element>(index));
        return rest;
    }

    template <typename Other>
    MSDUMP_CALL Tensor<Other> ReinterpretCast() const {
        return view<Other>();
    }

    MSDUMP_CALL Element GetValue(uint64_t index) const {
        std::remove_cv_t<Element> value;
        access("GetValue", Access::kLoad, index, &value);
        if constexpr (type_of<Element> == Type::kInt4) value = value.storage >> index % 2 * 4;
        return value;
    }

    template <typename Value = Element>
    MSDUMP_CALL void SetValue(uint64_t index, Value value) const {
        auto converted = static_cast<Element>(value);
        if constexpr (type_of<Element> == Type::kInt4) {
            // The byte's other half is kept, whether or not it was ever written.
            uint8_t pair = 0;
            access("SetValue", Access::kPeek, index, &pair);
            const unsigned shift = index % 2 * 4;
            converted.storage = (pair & 0xf0U >> shift) | converted.storage << shift;
        }
        access("SetValue", Access::kStore, index, &converted);
    }

    MSDUMP_CALL Element& operator()(uint64_t index) const {
        return *static_cast<Element*>(access("operator()", Access::kReference, index, nullptr));
    }

    MSDUMP_CALL void SetShapeInfo(const AscendC::ShapeInfo& info) {
        shape_.info = info;
        shape_.is_set = true;
    }

    MSDUMP_CALL AscendC::ShapeInfo GetShapeInfo() const {
        return shape_.is_set ? shape_.info : AscendC::ShapeInfo();
    }

protected:
    MSDUMP_INLINE void* access(const char* call, Access how, uint64_t index, void* value) const {
        const Operand element{moved(address_of(*this), bytes_for<Element>(index)), type_of<Element>};
        return engine->access(call, how, &element, sizeof(Element), value);
    }

private:
    template <template <typename> class, typename, Space>
    friend class TensorView;

    template <typename Other>
    MSDUMP_INLINE Tensor<Other> view() const {
        Tensor<Other> other;
        other.copy_address(*this);
        if (shape_.is_set) other.SetShapeInfo(shape_.info);
        return other;
    }

    OptionalShape shape_;
};

template <template <typename> class Tensor, typename Element, Space kSpace>
MSDUMP_INLINE Operand operand(const TensorView<Tensor, Element, kSpace>& tensor, Strides strides = {}) {
    return {address_of(tensor), type_of<Element>, strides};
}

// For a call that reads the tensor as another type.
template <typename Tensor>
MSDUMP_INLINE Operand operand_as(Type type, const Tensor& tensor, Strides strides = {}) {
    return {address_of(tensor), type, strides};
}

}  // namespace msdump_sim

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

using TTagType = int32_t;

template <typename Element>
class GlobalTensor : public msdump_sim::TensorView<GlobalTensor, Element, msdump_sim::Space::kGlobal> {
public:
    MSDUMP_INLINE GlobalTensor() {}
    MSDUMP_INLINE GlobalTensor(const msdump_sim::Address& address, uint64_t bytes, uint64_t skipped = 0)
        : GlobalTensor::TensorView(address, bytes, skipped) {}

    // `count` only sets what GetSize returns. The bounds are those of the allocation.
    MSDUMP_CALL void SetGlobalBuffer(Element* buffer, uint64_t count) {
        bind_to(buffer, msdump_sim::bytes_for<Element>(count));
    }

    MSDUMP_CALL void SetGlobalBuffer(Element* buffer) { bind_to(buffer, msdump_sim::kNoSize); }

    // Moves the tensor on by `count` elements.
    MSDUMP_CALL void SetAddr(uint64_t count) { this->skip(msdump_sim::bytes_for<Element>(count)); }

    MSDUMP_CALL uint64_t GetSize() const {
        if (this->bytes_ != msdump_sim::kNoSize) return msdump_sim::elements_in<Element>(this->bytes_);
        msdump_sim::engine->report(
            "size-never-given", "GetSize",
            "the tensor has no size, so the result is 0: give SetGlobalBuffer the number of elements", false);
        return 0;
    }

    MSDUMP_CALL Element* GetPhyAddr(uint64_t index = 0) const {
        return reinterpret_cast<Element*>(reinterpret_cast<uint64_t>(this->address_) +
                                          msdump_sim::bytes_for<Element>(index));
    }

    // The L2 cache is shared by all cores, so it changes no result.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode /*mode*/) {}

private:
    MSDUMP_INLINE void bind_to(Element* buffer, uint64_t bytes) {
        const auto at = reinterpret_cast<uint64_t>(buffer);
        this->point_at({at, at}, bytes);
        if (buffer != nullptr) this->access("SetGlobalBuffer", msdump_sim::Access::kBind, 0, nullptr);
    }
};

template <typename Element>
class LocalTensor : public msdump_sim::TensorView<LocalTensor, Element, msdump_sim::Space::kUnified> {
public:
    MSDUMP_INLINE LocalTensor() {}
    MSDUMP_INLINE LocalTensor(const msdump_sim::Address& address, uint64_t bytes, uint64_t skipped = 0)
        : LocalTensor::TensorView(address, bytes, skipped) {}
    MSDUMP_INLINE explicit LocalTensor(const TBuffAddr& address) { SetAddr(address); }
    MSDUMP_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t count) {
        place("LocalTensor", position, address, count);
        if (__builtin_constant_p(position) && position > TPosition::GM && position < TPosition::CO2)
            msdump_sim::mark_cube_unit();
    }

    template <typename Assign>
    void operator=(const msdump_sim::TensorExpression<Assign>& expression) const {
        expression.assign_to(*this);
    }

    MSDUMP_CALL uint32_t GetSize() const { return msdump_sim::elements_in<Element>(this->address_.dataLen); }
    MSDUMP_CALL uint32_t GetLength() const { return msdump_sim::bytes_for<Element>(GetSize()); }
    MSDUMP_CALL void SetSize(uint32_t count) { SetBufferLen(msdump_sim::bytes_for<Element>(count)); }
    MSDUMP_CALL void SetBufferLen(uint32_t bytes) { this->address_.dataLen = bytes; }
    MSDUMP_CALL int32_t GetPosition() const { return this->address_.logicPos; }
    MSDUMP_CALL TBufHandle GetBufferHandle() const { return this->address_.bufferHandle; }

    MSDUMP_INLINE void SetAddr(const TBuffAddr& address) {
        this->address_.dataLen = address.dataLen;
        this->address_.bufferAddr = address.bufferAddr;
        this->address_.bufferHandle = address.bufferHandle;
        this->address_.logicPos = address.logicPos;
    }

    // The kernel sets `address_.logicPos` itself, before or after.
    MSDUMP_CALL void InitBuffer(uint32_t address, uint32_t count) {
        const bool has_position = GetPosition() < static_cast<int32_t>(TPosition::MAX);
        SetAddr({static_cast<uint32_t>(msdump_sim::bytes_for<Element>(count)), address, nullptr,
                 has_position ? this->address_.logicPos : static_cast<uint8_t>(TPosition::VECCALC)});
    }

    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& source, uint32_t index) {
        SetAddr(source[index].address_);
    }

    // A tag belongs to the buffer, so it passes through a queue.
    MSDUMP_CALL void SetUserTag(TTagType tag) {
        msdump_sim::control("SetUserTag", msdump_sim::Control::kSetTag, address_of(*this).buffer, tag);
    }

    MSDUMP_CALL TTagType GetUserTag() const {
        return static_cast<TTagType>(
            msdump_sim::control("GetUserTag", msdump_sim::Control::kTag, address_of(*this).buffer));
    }

    // A pointer of this process, so that a kernel can cast it to `__ubuf__ T*`.
    MSDUMP_CALL uint64_t GetPhyAddr(uint32_t index = 0) const {
        return reinterpret_cast<uint64_t>(
            this->access("GetPhyAddr", msdump_sim::Access::kExpose, index, nullptr));
    }

private:
    MSDUMP_CALL void place(const char* call, TPosition position, uint32_t address, uint32_t count) {
        const uint64_t bytes = msdump_sim::bytes_for<Element>(count);
        this->point_at(msdump_sim::placed_buffer(call, address, bytes, msdump_sim::space_of(position)),
                       bytes);
        if (GetPhyType(position) != Hardware::GM) this->address_.logicPos = static_cast<uint8_t>(position);
    }
};

}  // namespace AscendC

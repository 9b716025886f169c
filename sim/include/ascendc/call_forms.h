// Macros that give an operation on lanes its count form and its mask forms. They end with the allowed types.
#pragma once

#include "mask.h"
#include "repeat_params.h"
#include "tensor.h"

// Both expect the name of the call and the type to test.
#define MSDUMP_REQUIRE_TYPES(Name, Element, ...) \
    static_assert(msdump_sim::is_one_of<Element, __VA_ARGS__>, #Name " takes only " #__VA_ARGS__)
#define MSDUMP_REQUIRE_16_OR_32_BITS(Name, Element) \
    static_assert(sizeof(Element) == 2 || sizeof(Element) == 4, #Name " takes only 16-bit and 32-bit types")
// For the calls that the vendor's library compiles with any type. Kernels have those in branches that never
// run.
#define MSDUMP_EXPECT_16_OR_32_BITS(Name, Element)    \
    if (sizeof(Element) != 2 && sizeof(Element) != 4) \
    msdump_sim::fault(#Name, "it takes only 16-bit and 32-bit types")

namespace msdump_sim {

// Keeps a scalar operand out of deduction, so that `Adds(dst, src, 1.5, n)` takes its type from the tensors.
template <typename Element>
using Scalar = std::enable_if_t<true, Element>;

// Kernels pass calls as template arguments, which needs the vendor's exact parameter types. The overloads
// with this condition serve only that, because a call never deduces a reference.
template <typename Deduced, typename Referred>
using IfReferenceTo = std::enable_if_t<std::is_same_v<Deduced, const Referred&>, int>;

// The strides of a call's operands.
struct OperandStrides {
    MSDUMP_INLINE OperandStrides() {}
    MSDUMP_INLINE OperandStrides(Strides of_dst, Strides of_src0, Strides of_src1 = {})
        : dst(of_dst), src0(of_src0), src1(of_src1) {}
    MSDUMP_INLINE OperandStrides(const AscendC::UnaryRepeatParams& params)
        : dst{params.dstBlkStride, params.dstRepStride}, src0{params.srcBlkStride, params.srcRepStride} {}
    MSDUMP_INLINE OperandStrides(const AscendC::BinaryRepeatParams& params)
        : dst{params.dstBlkStride, params.dstRepStride},
          src0{params.src0BlkStride, params.src0RepStride},
          src1{params.src1BlkStride, params.src1RepStride} {}

    Strides dst, src0, src1;
};

// An element-wise instruction with up to two sources.
[[gnu::noinline]] MSDUMP_CALL void map_lanes(const char* call, Operation operation, const LaneChoice& lanes,
                                             const OperandStrides& strides, const Operand& dst,
                                             const Operand& src0, const Operand& src1 = {}, uint8_t mode = 0,
                                             uint8_t flags = 0) {
    issue({call,
           operation,
           lanes,
           {moved(dst.address), dst.type, strides.dst},
           {{moved(src0.address), src0.type, strides.src0}, {moved(src1.address), src1.type, strides.src1}},
           mode,
           flags});
}

// From what GetPhyAddr gave, or from the low half of that, or from a plain address.
MSDUMP_INLINE Address unified_address(uint64_t pointer) {
    const auto offset = static_cast<uint32_t>(pointer - reinterpret_cast<uint64_t>(unified_buffer));
    const bool is_cut = pointer >= kSpacePitch && pointer <= UINT32_MAX && offset < kSpacePitch;
    return address_in(Space::kUnified, reinterpret_cast<const void*>(is_cut ? offset : pointer));
}

template <typename Value>
MSDUMP_INLINE void store_register(const char* call, Register place, Value value) {
    const Operand element = register_operand(place, type_of<Value>);
    engine->access(call, Access::kStore, &element, sizeof value, &value);
}

// Fills what the device would use of a scratch tensor with NaN, so that the checks see its size and its use.
template <typename Element>
MSDUMP_INLINE void use_scratch(const char* call, const AscendC::LocalTensor<Element>& scratch,
                               uint64_t bytes) {
    issue({call,
           Operation::kFill,
           {},
           operand_as(Type::kUint8, scratch),
           {value_operand(uint8_t{0xff})},
           0,
           0,
           {bytes}});
}

}  // namespace msdump_sim

// These two are for use where `count`, or `mask` and `repeats`, and `kSetsMask` are in scope.
#define MSDUMP_COUNTED msdump_sim::counted(count, kSetsMask)
#define MSDUMP_MASKED msdump_sim::masked(mask, repeats, kSetsMask)
#define MSDUMP_MASK_PARAMETERS msdump_sim::MaskArgument mask, msdump_sim::Narrow8 repeats

#define MSDUMP_MAP(Name, operation, lanes, strides, ...)                                                     \
    msdump_sim::map_lanes(#Name, msdump_sim::Operation::operation, lanes, strides, msdump_sim::operand(dst), \
                          __VA_ARGS__)

// The count form has no second template parameter, because Exp<T, 0> is a high-level call.
#define MSDUMP_UNARY(Name, operation, ...)                                                                   \
    template <typename Element>                                                                              \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, int32_t count) { \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                    \
        MSDUMP_MAP(Name, operation, msdump_sim::counted(count), {}, msdump_sim::operand(src));               \
    }                                                                                                        \
    template <typename Element, bool kSetsMask = true>                                                       \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                  \
                          MSDUMP_MASK_PARAMETERS, const UnaryRepeatParams& params) {                         \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                    \
        MSDUMP_MAP(Name, operation, MSDUMP_MASKED, params, msdump_sim::operand(src));                        \
    }                                                                                                        \
    template <typename Element, typename Count, msdump_sim::IfReferenceTo<Count, int32_t> = 0>               \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, Count count) {               \
        Name<Element>(dst, src, count);                                                                      \
    }

#define MSDUMP_BINARY(Name, operation, ...)                                                      \
    template <typename Element, bool kSetsMask = true>                                           \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,     \
                          const LocalTensor<Element>& src1, int32_t count) {                     \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                        \
        MSDUMP_MAP(Name, operation, MSDUMP_COUNTED, {}, msdump_sim::operand(src0),               \
                   msdump_sim::operand(src1));                                                   \
    }                                                                                            \
    template <typename Element, bool kSetsMask = true>                                           \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,     \
                          const LocalTensor<Element>& src1, MSDUMP_MASK_PARAMETERS,              \
                          const BinaryRepeatParams& params) {                                    \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                        \
        MSDUMP_MAP(Name, operation, MSDUMP_MASKED, params, msdump_sim::operand(src0),            \
                   msdump_sim::operand(src1));                                                   \
    }                                                                                            \
    template <typename Element, typename Count, msdump_sim::IfReferenceTo<Count, int32_t> = 0>   \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                 \
              const LocalTensor<Element>& src1, Count count) {                                   \
        Name<Element>(dst, src0, src1, count);                                                   \
    }                                                                                            \
    template <typename Element, bool kSetsMask = true, typename Params,                          \
              msdump_sim::IfReferenceTo<Params, BinaryRepeatParams> = 0>                         \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                 \
              const LocalTensor<Element>& src1, uint64_t mask, uint8_t repeats, Params params) { \
        Name<Element, kSetsMask>(dst, src0, src1, mask, repeats, params);                        \
    }

// The third and fourth overloads are for kernels that also name the scalar's type: `Adds<half, half,
// false>(...)`.
#define MSDUMP_WITH_SCALAR(Name, operation, ...)                                                           \
    template <typename Element, bool kSetsMask = true>                                                     \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                \
                          msdump_sim::Scalar<Element> scalar, int32_t count) {                             \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        MSDUMP_MAP(Name, operation, MSDUMP_COUNTED, {}, msdump_sim::operand(src),                          \
                   msdump_sim::value_operand(scalar));                                                     \
    }                                                                                                      \
    template <typename Element, bool kSetsMask = true>                                                     \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                \
                          msdump_sim::Scalar<Element> scalar, MSDUMP_MASK_PARAMETERS,                      \
                          const UnaryRepeatParams& params) {                                               \
        MSDUMP_REQUIRE_TYPES(Name, Element, __VA_ARGS__);                                                  \
        MSDUMP_MAP(Name, operation, MSDUMP_MASKED, params, msdump_sim::operand(src),                       \
                   msdump_sim::value_operand(scalar));                                                     \
    }                                                                                                      \
    template <typename Element, typename Value, bool kSetsMask = true>                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              msdump_sim::Scalar<Value> scalar, int32_t count) {                                           \
        Name<Element, kSetsMask>(dst, src, scalar, count);                                                 \
    }                                                                                                      \
    template <typename Element, typename Value, bool kSetsMask = true>                                     \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                            \
              msdump_sim::Scalar<Value> scalar, MSDUMP_MASK_PARAMETERS, const UnaryRepeatParams& params) { \
        Name<Element, kSetsMask>(dst, src, scalar, mask, repeats, params);                                 \
    }                                                                                                      \
    template <typename Element, bool kSetsMask = true, typename Count,                                     \
              msdump_sim::IfReferenceTo<Count, int32_t> = 0>                                               \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src, const Element& scalar,     \
              Count count) {                                                                               \
        Name<Element, kSetsMask>(dst, src, scalar, count);                                                 \
    }

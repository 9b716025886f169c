// The built-ins that compare, select, gather, sort and transpose.
#pragma once

#include "../compare.h"
#include "../rearrangement/rearrangement.h"
#include "pointers.h"

namespace msdump_builtins {

// vcmp gives its bits to the compare register, and the other two give them to memory.
#define MSDUMP_RAW_COMPARE(suffix, mode)                                                                     \
    template <typename Element, typename... Numbers>                                                         \
    void vcmp_##suffix(const Element* src0, const Element* src1, Numbers... numbers) {                       \
        using namespace msdump_sim;                                                                          \
        const Repeats repeats = repeats_for<2>(numbers...);                                                  \
        compare_lanes("vcmp_" #suffix, repeats.lanes, repeats.strides, compare_register(),                   \
                      local_at<Element>(src0), local_at<Element>(src1), AscendC::CMPMODE::mode);             \
    }                                                                                                        \
    template <typename Element, typename... Numbers>                                                         \
    void vcmpv_##suffix(uint8_t* dst, const Element* src0, const Element* src1, Numbers... numbers) {        \
        using namespace msdump_sim;                                                                          \
        const Repeats repeats = repeats_for<2>(numbers...);                                                  \
        compare_lanes("vcmpv_" #suffix, repeats.lanes, repeats.strides, {pointed(dst).address, Type::kBit},  \
                      local_at<Element>(src0), local_at<Element>(src1), AscendC::CMPMODE::mode);             \
    }                                                                                                        \
    template <typename Element, typename... Numbers>                                                         \
    void vcmpvs_##suffix(uint8_t* dst, const Element* src, msdump_sim::Scalar<Element> scalar,               \
                         Numbers... numbers) {                                                               \
        using namespace msdump_sim;                                                                          \
        const Repeats repeats = repeats_for<1>(numbers...);                                                  \
        compare_lanes("vcmpvs_" #suffix, repeats.lanes, repeats.strides, {pointed(dst).address, Type::kBit}, \
                      local_at<Element>(src), scalar, AscendC::CMPMODE::mode);                               \
    }

MSDUMP_RAW_COMPARE(lt, LT)
MSDUMP_RAW_COMPARE(gt, GT)
MSDUMP_RAW_COMPARE(eq, EQ)
MSDUMP_RAW_COMPARE(le, LE)
MSDUMP_RAW_COMPARE(ge, GE)
MSDUMP_RAW_COMPARE(ne, NE)

#undef MSDUMP_RAW_COMPARE

template <typename Element>
void set_cmpmask(const Element* src) {
    AscendC::SetCmpMask(msdump_sim::local_at<uint8_t>(src));
}

template <typename Element>
void get_cmpmask(Element* dst) {
    AscendC::GetCmpMask(msdump_sim::local_at<uint8_t>(dst));
}

// The mode is a SELMODE. In VSEL_TENSOR_SCALAR_MODE, `src1` points at the bits.
template <typename Element>
void vsel(Element* dst, const Element* src0, const void* src1, msdump_sim::Narrow8 repeats,
          msdump_sim::Narrow8 dst_block, msdump_sim::Narrow8 src0_block, msdump_sim::Narrow8 src1_block,
          msdump_sim::Narrow8 dst_repeat, msdump_sim::Narrow8 src0_repeat, msdump_sim::Narrow8 src1_repeat,
          uint8_t mode = 0) {
    using namespace AscendC;
    using msdump_sim::local_at;
    const BinaryRepeatParams params(dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat);
    const auto result = local_at<Element>(dst), first = local_at<Element>(src0),
               second = local_at<Element>(src1);
    switch (static_cast<SELMODE>(mode)) {
        case SELMODE::VSEL_CMPMASK_SPR:
            return Select<Element, SELMODE::VSEL_CMPMASK_SPR>(result, first, second, repeats, params);
        case SELMODE::VSEL_TENSOR_SCALAR_MODE:
            return Select(result, local_at<uint8_t>(src1), first, repeats, params);
        case SELMODE::VSEL_TENSOR_TENSOR_MODE:
            return Select<Element, SELMODE::VSEL_TENSOR_TENSOR_MODE>(result, first, second, repeats, params);
    }
    msdump_sim::fault("vsel", "the mode is %d, not 0 to 2", mode);
}

// Pattern 0 takes its bits from `src1`. get_rsvd_cnt gives the number of results.
template <typename Element>
MSDUMP_CALL void vreducev2(Element* dst, const Element* src0, const void* src1, msdump_sim::Narrow16 repeats,
                           msdump_sim::Narrow8 src0_block, uint8_t pattern, msdump_sim::Narrow16 src0_repeat,
                           msdump_sim::Narrow8 src1_repeat) {
    MSDUMP_REQUIRE_16_OR_32_BITS(vreducev2, Element);
    using namespace msdump_sim;
    const Operand bits = pattern == 0 ? operand_as(Type::kBit, local_at<uint8_t>(src1), {1, src1_repeat})
                                      : fixed_pattern("vreducev2", pattern);
    issue({"vreducev2",
           Operation::kPack,
           {LaneChoice::Form::kWholeRepeats, repeats},
           pointed(dst),
           {pointed(src0, {src0_block, src0_repeat}), bits},
           kCountsAsRegisterSays});
}

template <typename Element>
MSDUMP_CALL void vbrcb(Element* dst, const Element* src, msdump_sim::Narrow16 block_stride,
                       msdump_sim::Narrow16 repeat_stride, msdump_sim::Narrow8 repeats) {
    MSDUMP_REQUIRE_16_OR_32_BITS(vbrcb, Element);
    using namespace msdump_sim;
    issue({"vbrcb",
           Operation::kFillBlocks,
           {LaneChoice::Form::kWholeRepeats, repeats},
           pointed(dst, {block_stride, repeat_stride}),
           {pointed(src)}});
}

// In these two the offsets count from the address `base`.
template <typename Element>
MSDUMP_CALL void vgather(Element* dst, const uint32_t* offsets, uint32_t base,
                         msdump_sim::Narrow16 repeat_stride, msdump_sim::Narrow8 repeats) {
    MSDUMP_REQUIRE_16_OR_32_BITS(vgather, Element);
    using namespace msdump_sim;
    issue({"vgather",
           Operation::kGather,
           {LaneChoice::Form::kRegister, repeats},
           pointed(dst, {1, repeat_stride}),
           {{unified_address(0), type_of<Element>}, pointed(offsets)},
           0,
           0,
           {unified_address(base).at}});
}

template <typename Element>
MSDUMP_CALL void vgatherb(Element* dst, const uint32_t* offsets, uint32_t base,
                          msdump_sim::Narrow16 repeat_stride, msdump_sim::Narrow8 block_stride,
                          msdump_sim::Narrow8 repeats) {
    using namespace msdump_sim;
    issue({"vgatherb",
           kGatherBlocks,
           {LaneChoice::Form::kWholeRepeats, repeats},
           pointed(dst, {block_stride, repeat_stride}),
           {{unified_address(base), type_of<Element>}, pointed(offsets)}});
}

template <typename Element>
void vbitsort(Element* dst, const Element* scores, const uint32_t* indices, msdump_sim::Narrow8 repeats) {
    MSDUMP_REQUIRE_TYPES(vbitsort, Element, half, float);
    using namespace msdump_sim;
    sort_records("vbitsort", pointed(dst), pointed(scores), pointed(indices), repeats);
}

// `options` has the repeat count in bits 0 to 7, the valid lists in 8 to 11, and whether to stop early in 12.
template <typename Element>
void vmrgsort4(Element* dst, Element* const* lists, uint64_t lengths, uint64_t options) {
    MSDUMP_REQUIRE_TYPES(vmrgsort4, Element, half, float);
    using namespace msdump_sim;
    Address addresses[kMergedLists];
    uint16_t counts[kMergedLists];
    for (size_t list = 0; list < kMergedLists; ++list) {
        addresses[list] = pointed(lists[list]).address;
        counts[list] = static_cast<uint16_t>(lengths >> 16 * list);
    }
    merge_records(
        "vmrgsort4", pointed(dst), addresses,
        {counts, (options >> 12U & 1U) != 0, static_cast<uint16_t>(options >> 8U & 0xfU), options & 0xffU});
}

template <typename Element>
void vtranspose(Element* dst, const Element* src) {
    using namespace msdump_sim;
    transpose_square<Element>("vtranspose", pointed(dst).address, pointed(src).address);
}

}  // namespace msdump_builtins

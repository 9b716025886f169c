// The operands of built-ins: raw pointers, and strides that come one by one.
#pragma once

#include "../call_forms.h"

namespace msdump_sim {

template <typename Element>
MSDUMP_INLINE Operand pointed(const Element* pointer, Strides strides = {}) {
    return {unified_address(reinterpret_cast<uint64_t>(pointer)), type_of<Element>, strides};
}

template <typename Element>
MSDUMP_INLINE AscendC::LocalTensor<Element> local_at(const void* pointer) {
    return {unified_address(reinterpret_cast<uint64_t>(pointer)), kNoSize};
}

template <typename Element>
MSDUMP_INLINE AscendC::GlobalTensor<Element> global_at(const void* pointer) {
    return {address_in(Space::kGlobal, pointer), kNoSize};
}

// A built-in takes its lanes from the mask register.
struct Repeats {
    MSDUMP_INLINE Repeats(Narrow8 count, Narrow16 dst_block, Narrow16 src_block, Narrow16 dst_repeat,
                          Narrow16 src_repeat)
        : lanes{LaneChoice::Form::kRegister, count},
          strides({dst_block, dst_repeat}, {src_block, src_repeat}) {}
    MSDUMP_INLINE Repeats(Narrow8 count, Narrow8 dst_block, Narrow8 src0_block, Narrow8 src1_block,
                          Narrow8 dst_repeat, Narrow8 src0_repeat, Narrow8 src1_repeat)
        : lanes{LaneChoice::Form::kRegister, count},
          strides({dst_block, dst_repeat}, {src0_block, src0_repeat}, {src1_block, src1_repeat}) {}

    LaneChoice lanes;
    OperandStrides strides;
};

template <size_t kSources, typename... Numbers>
MSDUMP_INLINE Repeats repeats_for(Numbers... numbers) {
    static_assert(sizeof...(Numbers) == 3 + 2 * kSources,
                  "after its operands, this built-in takes a repeat count and two strides for each pointer");
    return {numbers...};
}

MSDUMP_INLINE void map_repeats(const char* call, Operation operation, const Repeats& repeats,
                               const Operand& dst, const Operand& src0, const Operand& src1 = {},
                               uint8_t mode = 0, uint8_t flags = 0) {
    map_lanes(call, operation, repeats.lanes, repeats.strides, dst, src0, src1, mode, flags);
}

}  // namespace msdump_sim

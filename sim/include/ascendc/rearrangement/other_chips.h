// Calls of other chips. The vendor's library compiles them for an Atlas A2 too, where they must never run.
#pragma once

#include "sort.h"

namespace AscendC {

#define MSDUMP_OF_OTHER_CHIPS(Name, ...)                                        \
    template <typename Element, bool kSetsMask = true>                          \
    MSDUMP_CALL void Name(const LocalTensor<Element>& /*dst*/, __VA_ARGS__) {   \
        msdump_sim::fault(#Name, "an Atlas A2 does not have this instruction"); \
    }

MSDUMP_OF_OTHER_CHIPS(Scatter, const LocalTensor<Element>&, const LocalTensor<uint32_t>&, uint32_t, uint32_t)
MSDUMP_OF_OTHER_CHIPS(Scatter, const LocalTensor<Element>&, const LocalTensor<uint32_t>&, uint32_t,
                      msdump_sim::MaskArgument, uint8_t, uint8_t)
MSDUMP_OF_OTHER_CHIPS(MrgSort4, const MrgSortSrcList<Element>&, const MrgSort4Info&)
MSDUMP_OF_OTHER_CHIPS(RpSort16, const LocalTensor<Element>&, int32_t)
MSDUMP_OF_OTHER_CHIPS(ProposalConcat, const LocalTensor<Element>&, int32_t, int32_t)
MSDUMP_OF_OTHER_CHIPS(ProposalExtract, const LocalTensor<Element>&, int32_t, int32_t)
MSDUMP_OF_OTHER_CHIPS(VectorPadding, const LocalTensor<Element>&, uint8_t, bool, uint32_t)
MSDUMP_OF_OTHER_CHIPS(VectorPadding, const LocalTensor<Element>&, uint8_t, bool, msdump_sim::MaskArgument,
                      uint8_t, const UnaryRepeatParams&)

#undef MSDUMP_OF_OTHER_CHIPS

}  // namespace AscendC

// The mode in which a copy into GM combines with what is already there.
#pragma once

#include "door.h"

namespace AscendC {

#define MSDUMP_SET_ATOMIC(Name, operation)                                                                  \
    template <typename Element>                                                                             \
    MSDUMP_CALL void Name() {                                                                               \
        msdump_sim::control("SetAtomic", msdump_sim::Control::kSetAtomic, msdump_sim::Operation::operation, \
                            msdump_sim::type_of<Element>);                                                  \
    }

MSDUMP_SET_ATOMIC(SetAtomicAdd, kAdd)
MSDUMP_SET_ATOMIC(SetAtomicMax, kMaximum)
MSDUMP_SET_ATOMIC(SetAtomicMin, kMinimum)

#undef MSDUMP_SET_ATOMIC

template <typename Element>
MSDUMP_CALL void SetAtomicType() {
    msdump_sim::control("SetAtomicType", msdump_sim::Control::kSetAtomicType, msdump_sim::type_of<Element>);
}

MSDUMP_CALL void SetAtomicNone() { msdump_sim::control("SetAtomicNone", msdump_sim::Control::kClearAtomic); }

inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC

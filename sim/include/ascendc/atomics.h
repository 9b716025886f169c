// The mode in which a copy into GM combines with what is already there.
#pragma once

#include <type_traits>

#include "core.h"

namespace msdump_sim {

template <typename Element>
void combine_elements(AtomicOperation operation, uint8_t* target, const uint8_t* source, uint64_t bytes) {
    for (uint64_t offset = 0; offset + sizeof(Element) <= bytes; offset += sizeof(Element)) {
        Element held;
        Element given;
        __builtin_memcpy(&held, target + offset, sizeof held);
        __builtin_memcpy(&given, source + offset, sizeof given);
        if (operation == AtomicOperation::kAdd) {
            if constexpr (std::is_integral_v<Element>) {
                __builtin_add_overflow(held, given, &held);
            } else {
                held = held + given;
            }
        } else if (operation == AtomicOperation::kMax ? given > held : given < held) {
            held = given;
        }
        __builtin_memcpy(target + offset, &held, sizeof held);
    }
}

template <typename Element>
[[gnu::always_inline]] inline void set_atomic(AtomicOperation operation) {
    core().atomic = {operation, combine_elements<Element>, here()};
}

inline void require_atomics_off() {
    const AtomicMode& atomic = core().atomic;
    if (atomic.operation != AtomicOperation::kNone) {
        warn_at(atomic.set_at, kAtomicLeftOn, "SetAtomic",
                "the mode is still on when the block ends: a SetAtomicNone is missing");
    }
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
[[gnu::always_inline]] inline void SetAtomicAdd() {
    msdump_sim::set_atomic<Element>(msdump_sim::AtomicOperation::kAdd);
}

template <typename Element>
[[gnu::always_inline]] inline void SetAtomicMax() {
    msdump_sim::set_atomic<Element>(msdump_sim::AtomicOperation::kMax);
}

template <typename Element>
[[gnu::always_inline]] inline void SetAtomicMin() {
    msdump_sim::set_atomic<Element>(msdump_sim::AtomicOperation::kMin);
}

template <typename Element>
void SetAtomicType() {
    msdump_sim::core().atomic.combine = msdump_sim::combine_elements<Element>;
}

inline void SetAtomicNone() { msdump_sim::core().atomic = {}; }

inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC

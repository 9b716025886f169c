// Where a buffer lies: the logical positions of Ascend C, and the memories that they stand for on an Atlas
// A2.
#pragma once

#include "door.h"

namespace AscendC {

enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
    switch (position) {
        case TPosition::GM:
        case TPosition::CO2:
            return Hardware::GM;
        case TPosition::A1:
        case TPosition::B1:
        case TPosition::C1:
        case TPosition::SPM:
        case TPosition::TSCM:
            return Hardware::L1;
        case TPosition::A2:
            return Hardware::L0A;
        case TPosition::B2:
            return Hardware::L0B;
        case TPosition::CO1:
            return Hardware::L0C;
        case TPosition::C2:
            return Hardware::BIAS;
        case TPosition::C2PIPE2GM:
            return Hardware::FIXBUF;
        default:
            return Hardware::UB;
    }
}

constexpr TPosition GetDefaultPosition(Hardware memory) {
    constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC,   TPosition::A1,
                                        TPosition::A2, TPosition::B2,        TPosition::CO1,
                                        TPosition::C2, TPosition::C2PIPE2GM, TPosition::MAX};
    return kPositions[static_cast<int>(memory)];
}

}  // namespace AscendC

namespace msdump_sim {

using AscendC::TPosition;

MSDUMP_INLINE constexpr Space space_of(AscendC::Hardware memory) {
    using AscendC::Hardware;
    if (memory == Hardware::GM) return Space::kGlobal;
    if (memory == Hardware::UB) return Space::kUnified;
    return static_cast<Space>(static_cast<int>(memory) - static_cast<int>(Hardware::L1) +
                              static_cast<int>(Space::kL1));
}

constexpr Space space_of(TPosition position) { return space_of(AscendC::GetPhyType(position)); }

MSDUMP_INLINE constexpr TPosition position_in(Space space) {
    if (space < Space::kL1) return TPosition::VECCALC;
    return AscendC::GetDefaultPosition(static_cast<AscendC::Hardware>(
        static_cast<int>(space) - static_cast<int>(Space::kL1) + static_cast<int>(AscendC::Hardware::L1)));
}

template <Space kSpace>
MSDUMP_INLINE void mark_unit_of() {
    if constexpr (kSpace == Space::kUnified) {
        mark_vector_unit();
    } else {
        mark_cube_unit();
    }
}

}  // namespace msdump_sim

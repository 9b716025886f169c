// Small names that the vendor's Matmul headers define for themselves, and that kernels have come to use.
#pragma once

#include "job.h"

namespace AscendC {

namespace Impl {
inline constexpr int32_t QUEUE_DEPTH = 1;
}  // namespace Impl

template <typename Element>
struct GetMmDstType {
    using Type = msdump_sim::matmul::SumOf<Element>;
};

template <typename Element>
constexpr int32_t GetC0Size() {
    return msdump_sim::kDataBlockBytes / sizeof(Element);
}

constexpr bool PhyPosIsGM(TPosition position) { return position == TPosition::GM; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return position == TPosition::CO1; }

template <typename Number>
constexpr Number Ceil(Number value, Number step) {
    return (value + step - 1) / step;
}

template <typename Number>
constexpr Number CeilAlign(Number value, Number step) {
    return Ceil(value, step) * step;
}

template <typename Number>
constexpr Number Align(Number value, Number step) {
    return step == 0 ? 0 : CeilAlign(value, step);
}

template <typename Number>
constexpr Number AlignDown(Number value, Number step) {
    return step == 0 ? 0 : value / step * step;
}

// Arguments of two different types end up here, and are cut to 16 bits as on the device.
constexpr uint16_t CeilDiv(uint16_t value, uint16_t step) { return Ceil<int32_t>(value, step); }
constexpr uint16_t CeilAlign(uint16_t value, uint16_t step) { return CeilDiv(value, step) * step; }

}  // namespace AscendC

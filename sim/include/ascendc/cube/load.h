// Loads of whole fractals into L1, L0A and L0B, and fills of those memories.
#pragma once

#include "instruction.h"

namespace AscendC {

struct LoadData2DParams {
    constexpr LoadData2DParams() = default;
    constexpr LoadData2DParams(msdump_sim::Narrow16 first, msdump_sim::Narrow8 count,
                               msdump_sim::Narrow16 source_stride, msdump_sim::Narrow8 id,
                               msdump_sim::Narrow16 result_gap, bool transposes,
                               msdump_sim::Narrow8 goes_backwards)
        : startIndex(first),
          dstGap(result_gap),
          srcStride(source_stride),
          ifTranspose(transposes),
          repeatTimes(count),
          sid(id),
          addrMode(goes_backwards) {}

    uint16_t startIndex = 0;
    uint16_t dstGap = 0;
    uint16_t srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0;
    uint8_t sid = 0;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
    constexpr LoadData2dTransposeParams() = default;
    constexpr LoadData2dTransposeParams(msdump_sim::Narrow16 first, msdump_sim::Narrow8 count,
                                        msdump_sim::Narrow16 source_stride, msdump_sim::Narrow16 result_gap,
                                        msdump_sim::Narrow16 inner_gap,
                                        msdump_sim::Narrow8 goes_backwards = 0)
        : startIndex(first),
          repeatTimes(count),
          srcStride(source_stride),
          dstGap(result_gap),
          dstFracGap(inner_gap),
          addrMode(goes_backwards) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint8_t addrMode = 0;
};

template <typename Element>
struct InitConstValueParams {
    constexpr InitConstValueParams() = default;
    constexpr InitConstValueParams(msdump_sim::Narrow16 count, msdump_sim::Narrow16 length,
                                   msdump_sim::Narrow16 gap, Element value)
        : repeatTimes(count), blockNum(length), dstGap(gap), initValue(value) {}
    constexpr InitConstValueParams(msdump_sim::Narrow16 count, Element value)
        : repeatTimes(count), initValue(value) {}

    uint16_t repeatTimes = 0;
    uint16_t blockNum = 0;
    uint16_t dstGap = 0;
    Element initValue{};
};

}  // namespace AscendC

namespace msdump_sim::cube {

MSDUMP_INLINE void load_fractals(const Operand& dst, const Operand& src,
                                 const AscendC::LoadData2DParams& how) {
    // The library passes the direction on only for a load into L1.
    const bool goes_backwards = how.addrMode != 0 && dst.address.space == Space::kL1;
    issue_cube(instruction("LoadData", kLoadFractals,
                           Fractals{how.startIndex, how.repeatTimes, how.srcStride, how.dstGap, 0,
                                    how.ifTranspose, goes_backwards},
                           dst, src));
}

template <typename Element>
MSDUMP_INLINE void fill(const char* call, const Operand& dst,
                        const AscendC::InitConstValueParams<Element>& how) {
    issue_cube(instruction(call, kFill, Bursts{how.repeatTimes, how.blockNum, 0, how.dstGap}, dst, {},
                           value_operand(how.initValue)));
}

}  // namespace msdump_sim::cube

namespace AscendC {

template <typename Element>
MSDUMP_CALL void LoadData(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                          const LoadData2DParams& how) {
    msdump_sim::cube::load_fractals(msdump_sim::operand(dst), msdump_sim::operand(src), how);
}

template <typename Element>
MSDUMP_CALL void LoadData(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                          const LoadData2DParams& how) {
    msdump_sim::cube::load_fractals(msdump_sim::operand(dst), msdump_sim::operand(src), how);
}

template <typename Element>
MSDUMP_CALL void LoadDataWithTranspose(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                                       const LoadData2dTransposeParams& how) {
    using namespace msdump_sim;
    issue_cube(cube::instruction("LoadDataWithTranspose", cube::kLoadSquares,
                                 cube::Fractals{how.startIndex, how.repeatTimes, how.srcStride, how.dstGap,
                                                how.dstFracGap, true, how.addrMode != 0},
                                 operand(dst), operand(src)));
}

template <typename Element = int8_t, typename Index = uint8_t>
MSDUMP_CALL void LoadDataWithSparse(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                                    const LocalTensor<Index>& idx, const LoadData2DParams& how) {
    using namespace msdump_sim;
    static_assert(std::is_same_v<PrimT<Element>, int8_t> && std::is_same_v<PrimT<Index>, uint8_t>,
                  "LoadDataWithSparse takes int8_t weights and uint8_t indices");
    issue_cube(cube::instruction("LoadDataWithSparse", cube::kLoadSparse,
                                 cube::Fractals{how.startIndex, how.repeatTimes, 1, 0, 0, false, false},
                                 operand(dst), operand(src), {}, operand(idx)));
}

template <typename Element, typename Value = PrimT<Element>>
MSDUMP_CALL void Fill(const LocalTensor<Element>& dst, const InitConstValueParams<Value>& how) {
    msdump_sim::cube::fill("Fill", msdump_sim::operand(dst), how);
}

template <typename Element, typename Value = PrimT<Element>>
MSDUMP_CALL void InitConstValue(const LocalTensor<Element>& dst, const InitConstValueParams<Value>& how) {
    msdump_sim::cube::fill("InitConstValue", msdump_sim::operand(dst), how);
}

}  // namespace AscendC

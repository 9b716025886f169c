// Forms that only other chips have. Sources that serve several chips name them in functions that an Atlas A2
// never calls, so they compile, and fail if they run.
#pragma once

#include "instruction.h"

namespace AscendC {

struct LoadData2DParamsV2 {
    constexpr LoadData2DParamsV2() = default;
    constexpr LoadData2DParamsV2(msdump_sim::Narrow32 m_start, msdump_sim::Narrow32 k_start,
                                 msdump_sim::Narrow16 m_count, msdump_sim::Narrow16 k_count,
                                 msdump_sim::Narrow<int32_t> source_stride,
                                 msdump_sim::Narrow16 result_stride, bool transposes, uint8_t id)
        : mStartPosition(m_start),
          kStartPosition(k_start),
          mStep(m_count),
          kStep(k_count),
          srcStride(source_stride),
          dstStride(result_stride),
          ifTranspose(transposes),
          sid(id) {}

    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct LoadData2dTransposeParamsV2 {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint16_t srcFracGap = 0;
    uint8_t addrMode = 0;
};

// `How` is never deduced from a list in braces, which so stays with the forms of the Atlas A2.
template <typename Element, template <typename> class Source, typename How,
          std::enable_if_t<std::is_same_v<How, LoadData2DParamsV2>, int> = 0>
MSDUMP_CALL void LoadData(const LocalTensor<Element>& /*dst*/, const Source<Element>& /*src*/,
                          const How& /*how*/) {
    msdump_sim::fault("LoadData", "an Atlas A2 has no load with LoadData2DParamsV2: use LoadData2DParams");
}

template <typename Element, typename How,
          std::enable_if_t<std::is_same_v<How, LoadData2dTransposeParamsV2>, int> = 0>
MSDUMP_CALL void LoadDataWithTranspose(const LocalTensor<Element>& /*dst*/,
                                       const LocalTensor<Element>& /*src*/, const How& /*how*/) {
    msdump_sim::fault(
        "LoadDataWithTranspose",
        "an Atlas A2 has no load with LoadData2dTransposeParamsV2: use LoadData2dTransposeParams");
}

}  // namespace AscendC

// The sizes of an Atlas A2 vector core, by the names that kernels use.
#pragma once

#include "door.h"

namespace AscendC {

inline constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint16_t ONE_BLK_SIZE = msdump_sim::kDataBlockBytes;
inline constexpr int32_t DEFAULT_C0_SIZE = ONE_BLK_SIZE;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = DEFAULT_BLK_NUM * ONE_BLK_SIZE;
inline constexpr uint16_t DEFAULT_BLOCK_SIZE = ONE_REPEAT_BYTE_SIZE;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr uint8_t B8_BYTE_SIZE = 1;
inline constexpr uint8_t B16_BYTE_SIZE = 2;
inline constexpr uint8_t B32_BYTE_SIZE = 4;
inline constexpr uint8_t B64_BYTE_SIZE = 8;
inline constexpr int32_t B16_DATA_NUM_PER_BLOCK = ONE_BLK_SIZE / B16_BYTE_SIZE;
inline constexpr int32_t B32_DATA_NUM_PER_BLOCK = ONE_BLK_SIZE / B32_BYTE_SIZE;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = ONE_REPEAT_BYTE_SIZE / B16_BYTE_SIZE;
inline constexpr int32_t B32_DATA_NUM_PER_REPEAT = ONE_REPEAT_BYTE_SIZE / B32_BYTE_SIZE;

inline constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
inline constexpr uint64_t RESERVED_WORKSPACE = 16ULL * 1024 * 1024;

constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

}  // namespace AscendC

// The host's versions of the tiling structs, and what the host functions share.
#pragma once

#include <cstdio>

#include "../../ascendc/library/shared_names.h"
#include "../../register/tilingdata_base.h"
#include "../platform/platform_ascendc.h"
#include "../tensor_types.h"
#include "kernel_tiling/kernel_tiling.h"

// A host function fills the kernel's struct, and `assign` hands that to a struct of either kind.
#define MSDUMP_UNSIGNED_FIELD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define MSDUMP_ASSIGN(name) target.set_##name(source.name);
#define MSDUMP_ASSIGN_TYPED(Type, name) MSDUMP_ASSIGN(name)
// clang-format off
#define MSDUMP_HOST_STRUCT(Name, FIELDS)                                                                   \
    namespace optiling {                                                                                   \
    BEGIN_TILING_DATA_DEF(Name) FIELDS(MSDUMP_UNSIGNED_FIELD, TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF   \
    }                                                                                                      \
    namespace msdump_sim::library {                                                                        \
    inline void assign(AscendC::tiling::Name& target, const AscendC::tiling::Name& source) {               \
        target = source;                                                                                   \
    }                                                                                                      \
    inline void assign(optiling::Name& target, const AscendC::tiling::Name& source) {                      \
        FIELDS(MSDUMP_ASSIGN, MSDUMP_ASSIGN_TYPED)                                                         \
    }                                                                                                      \
    }
// clang-format on
MSDUMP_LIBRARY_TILINGS(MSDUMP_HOST_STRUCT)
#undef MSDUMP_HOST_STRUCT
#undef MSDUMP_ASSIGN_TYPED
#undef MSDUMP_ASSIGN
#undef MSDUMP_UNSIGNED_FIELD

namespace optiling {
using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2HcommCfg;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::Mc2ServerCfg;
}  // namespace optiling

namespace msdump_sim::library {

using AscendC::TensorShape;

inline uint32_t length_of(const TensorShape& shape, size_t axis) {
    return static_cast<uint32_t>(shape.GetDim(axis));
}

inline uint32_t columns_of(const TensorShape& shape) { return length_of(shape, shape.GetDimNum() - 1); }

inline uint32_t rows_of(const TensorShape& shape) {
    uint32_t rows = 1;
    for (size_t axis = 0; axis + 1 < shape.GetDimNum(); ++axis) rows *= length_of(shape, axis);
    return rows;
}

inline uint32_t in_whole_blocks(uint32_t count, uint32_t element_bytes) {
    return element_bytes == 0 ? count : (count * element_bytes + 31) / 32 * 32 / element_bytes;
}

// The bytes for a call that keeps this many floats of one row. More scratch would not make it faster.
inline uint32_t scratch_for(uint32_t floats = 0) {
    const uint32_t bytes = in_whole_blocks(floats + kMaxNumbersPerRow, sizeof(float)) * sizeof(float);
    return bytes > kUsualScratchBytes ? bytes : kUsualScratchBytes;
}

// Most of the vendor's functions give no status, so the mistake is printed too.
inline bool has_rank(const char* function, const TensorShape& shape, size_t rank) {
    if (shape.GetDimNum() == rank) return true;
    std::fprintf(stderr, "%s: the shape has %zu dimensions and needs %zu\n", function, shape.GetDimNum(),
                 rank);
    return false;
}

}  // namespace msdump_sim::library

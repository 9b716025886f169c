#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(RowSplit)
TILING_DATA_FIELD_DEF(uint16_t, rowsPerBlock);
TILING_DATA_FIELD_DEF_ARR(uint32_t, 2, sizes);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ScaleRowsTiling)
TILING_DATA_FIELD_DEF(float, factor);
TILING_DATA_FIELD_DEF_STRUCT(RowSplit, split);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(ScaleRows, ScaleRowsTiling)

}  // namespace optiling

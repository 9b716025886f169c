#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(ScaleRows, ASCENDC_TPL_BOOL_DECL(kHasBias, 0, 1),
                      ASCENDC_TPL_UINT_DECL(kTile, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 8, 9, 64, 256));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(kHasBias, 0, 1),
                                     ASCENDC_TPL_UINT_SEL(kTile, ASCENDC_TPL_UI_LIST, 64, 256)));

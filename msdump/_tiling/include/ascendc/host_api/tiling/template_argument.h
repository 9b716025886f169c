// A header may declare an operator's template arguments beside its tiling struct. They do not affect its
// layout.
#pragma once

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

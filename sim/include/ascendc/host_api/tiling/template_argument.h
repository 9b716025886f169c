// A kernel's template arguments are declared once, in a header that the kernel and the host both include.
#ifdef __global__
#include_next <ascendc/host_api/tiling/template_argument.h>
#else
#include "../../../tiling/template_keys.h"
#endif

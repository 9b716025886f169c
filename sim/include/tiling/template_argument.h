// Another of the paths by which operators include it.
#ifdef __global__
#include_next <tiling/template_argument.h>
#else
#include "template_keys.h"
#endif

// Another of the paths by which kernels include it.
#pragma once

#include "../ascendc/host_api/tiling/template_argument.h"

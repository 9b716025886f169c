// Another of the paths by which host code includes it.
#pragma once

#include "../tiling/platform/platform_ascendc.h"

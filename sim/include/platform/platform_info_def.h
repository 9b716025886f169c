// Another of the paths by which host code includes it.
#pragma once

#include "platform_infos_def.h"

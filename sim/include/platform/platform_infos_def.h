// fe::PlatFormInfos, with the standard names that operators get from CANN's header of this name.
#pragma once

#include "chip_description.h"

using std::map;
using std::string;
using std::vector;

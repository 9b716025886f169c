// Programs written for CANN include this name.
#pragma once

#include "dev.h"

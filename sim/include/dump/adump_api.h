// Programs written for CANN include this name.
#pragma once

#include "adump_pub.h"

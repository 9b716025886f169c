// Programs written for CANN include this name for graph capture.
#pragma once

#include "acl_rt.h"

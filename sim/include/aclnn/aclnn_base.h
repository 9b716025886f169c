// Programs written for CANN include this name.
#pragma once

#include "acl_meta.h"

// The calls that sort, transpose and gather whole data blocks.
#pragma once

#include "gather_blocks.h"
#include "other_chips.h"
#include "sort.h"
#include "transpose.h"

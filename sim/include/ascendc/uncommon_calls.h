// The calls that simple vector kernels do without. A build leaves them out if it can, as it does
// rare_calls.h.
#pragma once

#include "compound.h"
#include "cube/cube.h"
#include "gather.h"
#include "maths.h"
